"""Places. Here they are labels on tensors: every array lies where the active backend keeps it."""

import re
from dataclasses import dataclass

from conformance.reference.backend import xp
from conformance.reference.contract import InvalidArgument, raise_unspecified, require, unspecified


@dataclass(frozen=True)
class Place:
    """The device that a tensor is said to lie on."""

    device: str  # cpu, gpu:N or gpu_pinned

    def is_cpu_place(self) -> bool:
        return self.device == "cpu"

    def is_gpu_place(self) -> bool:
        return self.device.startswith("gpu:")

    def is_cuda_pinned_place(self) -> bool:
        return self.device == "gpu_pinned"

    def __repr__(self) -> str:
        return f"Place({self.device})"


_CPU, _FIRST_GPU = Place("cpu"), Place("gpu:0")
_chosen: dict[str, Place] = {}  # by the device of the backend, since each starts on its own


def CPUPlace() -> Place:
    return _CPU


def CUDAPlace(index: int) -> Place:
    _need_gpu()
    require(index >= 0, "negative device number")
    if index:
        unspecified("device that the machine may lack")
    return Place(f"gpu:{index}")


def CUDAPinnedPlace() -> Place:
    _need_gpu()
    return Place("gpu_pinned")


def as_place(place: Place | str | None) -> Place:
    """None stands for the current device."""
    if place is None:
        return _chosen.get(xp.device, _CPU if xp.device == "cpu" else _FIRST_GPU)
    if isinstance(place, Place):
        return place
    if gpu := re.fullmatch(r"(?:gpu|cuda)(?::(\d+))?", str(place)):
        return CUDAPlace(int(gpu[1] or 0))
    if place == "gpu_pinned":
        return CUDAPinnedPlace()
    if place != "cpu":
        unspecified("device other than a CPU or a GPU")
        raise InvalidArgument("unknown device")
    return _CPU


def set_device(device: Place | str) -> Place:
    _chosen[xp.device] = as_place(device)
    return _chosen[xp.device]


def get_device() -> str:
    return as_place(None).device


def _need_gpu() -> None:
    if xp.device == "cpu":
        raise_unspecified("CUDA place while the reference runs on the CPU")
