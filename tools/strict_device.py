"""Runs the reference on a torch device that is as strict as CUDA, and needs no GPU.

    python -m tools.strict_device [--op GLOB]... [--cases N]

The device is torch's PrivateUse1, with tensors that keep their elements in a tensor on the CPU. Setting it up
cannot be undone, so it gets a process of its own.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from conformance.generate import catalogue, notation
from conformance.generate.draw import CLASS_DOMAINS, DOMAINS
from conformance.globs import select_ops
from conformance.judge.expected import Expected
from conformance.nested import leaves
from conformance.reference.backend import Torch
from conformance.selfcheck.audit import cases_of
from conformance.selfcheck.checks import across_backends

DEVICE = "privateuseone"

_NEED_A_GPU = ("paddle.Tensor.cuda", "paddle.Tensor.pin_memory")  # NumPy has no answer to compare with.
_PRODUCTS = {"mm", "bmm", "mv", "dot", "vdot", "addmm", "addmv", "addbmm", "baddbmm", "convolution"}
_INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
_TAKE_A_HOST_NUMBER = {"fill_", "masked_fill", "masked_fill_", *_INDEXING}


class DeviceError(RuntimeError):
    """CUDA would not do this. Each one is also logged, since the reference may catch it."""

    log: list[str] = []  # noqa: RUF012

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.log.append(message)


class DeviceTensor(torch.Tensor):
    """A tensor on the strict device."""

    elements: torch.Tensor

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, elements: torch.Tensor) -> "DeviceTensor":
        tensor = torch.Tensor._make_wrapper_subclass(
            cls,
            elements.shape,
            elements.stride(),
            elements.storage_offset(),
            dtype=elements.dtype,
            device=f"{DEVICE}:0",
        )
        tensor.elements = elements.resolve_conj().resolve_neg()
        return tensor

    @classmethod
    def __torch_dispatch__(cls, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _run(op, args, kwargs or {})

    def numpy(self, *, force: bool = False) -> Any:
        raise DeviceError("implicit conversion to NumPy")

    def tolist(self) -> Any:
        return self.elements.tolist()

    def __repr__(self) -> str:
        return f"DeviceTensor({self.elements})"


def _elements(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_elements, value))
    return value.elements if isinstance(value, DeviceTensor) else value


def _on_device(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_on_device, value))
    return DeviceTensor(value) if isinstance(value, torch.Tensor) else value


def _is_device(device: Any) -> bool:
    return device is not None and torch.device(device).type == DEVICE


def _run(op: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Runs an operator of ATen on the elements, if CUDA would take its operands."""
    name = op.overloadpacket.__name__
    tensors = [leaf for leaf in leaves([*args, *kwargs.values()]) if isinstance(leaf, torch.Tensor)]
    on_device = [tensor for tensor in tensors if isinstance(tensor, DeviceTensor)]
    if on_device and name != "copy_":
        _refuse_mixed_devices(op, name, args, tensors)
    if name in _PRODUCTS and on_device and not (args[0].is_floating_point() or args[0].is_complex()):
        raise DeviceError(f"{name} of integers")

    target = kwargs.get("device")
    if target is not None:
        kwargs = kwargs | {"device": torch.device("cpu")}
    try:
        result = op(*_elements(args), **{key: _elements(value) for key, value in kwargs.items()})
    except (IndexError, RuntimeError) as error:
        if "out of bounds" in str(error) or "index out of range" in str(error):
            raise DeviceError(f"{name} with an index out of range, which is a device assert") from error
        raise
    if op._schema.is_mutable:
        return kwargs.get("out", args[0])
    stays = _is_device(target) if target is not None else bool(on_device)
    return _on_device(result) if stays else result


def _refuse_mixed_devices(op: Any, name: str, args: Any, tensors: Sequence[torch.Tensor]) -> None:
    """CUDA takes a 0-dim tensor of the host where a number would do, and indices of the host."""
    takes_numbers = torch.Tag.pointwise in op.tags or name in _TAKE_A_HOST_NUMBER
    indices = args[1] if name in _INDEXING else ()
    for tensor in tensors:
        if isinstance(tensor, DeviceTensor) or any(tensor is index for index in indices):
            continue
        is_target = tensor is args[0] and (op._schema.is_mutable or name in _INDEXING)
        if is_target or not (takes_numbers and tensor.ndim == 0):
            raise DeviceError(f"{name} of tensors on two devices")


class _Factories(TorchDispatchMode):
    """Catches the operators that make a tensor on the device from none that is there."""

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _run(op, args, kwargs or {})


class _Constructors(TorchFunctionMode):
    """Torch copies Python's data to a device below the reach of `_Factories`, so this makes the copy itself."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function in (torch.tensor, torch.asarray, torch.as_tensor) and _is_device(kwargs.get("device")):
            if not isinstance(args[0], torch.Tensor):
                data = _elements(args[0])
                return DeviceTensor(function(data, *args[1:], **kwargs | {"device": "cpu"}).clone())
        elif function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__):
            args = (args[0], _host_indices(args[1]), *map(_host_number, args[2:]))
        return function(*args, **kwargs)


def _host_indices(index: Any) -> Any:
    if isinstance(index, tuple):
        return tuple(map(_host_indices, index))
    if isinstance(index, list | range | np.ndarray):
        return torch.from_numpy(np.array(index, None if len(index) else np.int64))
    return index


def _host_number(value: Any) -> Any:
    return torch.from_numpy(np.array(value)) if isinstance(value, int | float | complex) else value


class StrictBackend(Torch):
    """The reference's torch backend, on the strict device."""

    def __init__(self) -> None:
        _setup_privateuseone_for_python_backend()
        super().__init__(DEVICE)

    @contextmanager
    def active(self) -> Iterator[None]:
        with _Factories(), _Constructors():
            yield


def problems(op: str, backend: StrictBackend, most_cases: int | None) -> Iterator[str]:
    """Yields where the op's cases break a rule of the device, or end otherwise than on NumPy."""
    generated = cases_of(op) if op in DOMAINS or op in CLASS_DOMAINS else catalogue.fixed_cases(op)
    for case in [*islice(generated, most_cases), *catalogue.written_cases(op)]:
        DeviceError.log.clear()
        with backend.active(), np.errstate(all="ignore"):
            problem = across_backends(Expected(case), Expected(case, backend))
        if problem := next(iter(DeviceError.log), problem):
            yield f"{op}: {problem}\n  {notation.write(case)[:300]}"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--op", action="append", default=[], metavar="GLOB")
    parser.add_argument(
        "--cases", type=int, metavar="N", help="for each op; by default all that selfcheck has"
    )
    options = parser.parse_args(arguments)
    ops = [op for op in select_ops(options.op, catalogue.spellings()) if op not in _NEED_A_GPU]
    backend = StrictBackend()
    failed = 0
    for op in ops:
        if problem := next(problems(op, backend, options.cases), None):
            failed += 1
            print(problem, flush=True)
    print(f"{failed} of {len(ops)} ops, classes and topics fail on the strict device.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
