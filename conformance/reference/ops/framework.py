"""What sets how ops run, and computes nothing itself."""

from conformance.reference import autograd, places
from conformance.reference.registry import publish

publish("paddle.no_grad", autograd.no_grad)


for _name in ("CPUPlace", "CUDAPlace", "CUDAPinnedPlace", "set_device", "get_device"):
    publish(f"paddle.{_name}", getattr(places, _name))
