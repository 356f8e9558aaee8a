"""What sets how ops run, and computes nothing itself."""

from conformance.reference import autograd, dtypes, places, rng
from conformance.reference.modules import publish

publish("paddle.no_grad", autograd.no_grad)
publish("paddle.seed", rng.seed)
publish("paddle.set_default_dtype", dtypes.set_default_dtype)
publish("paddle.get_default_dtype", lambda: dtypes.default_dtype().value)


for _name in ("CPUPlace", "CUDAPlace", "CUDAPinnedPlace", "set_device", "get_device"):
    publish(f"paddle.{_name}", getattr(places, _name))
