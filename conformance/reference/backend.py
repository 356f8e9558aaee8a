"""The array library under the ops. `xp` is the Array API namespace of the active one, with a few additions."""

import importlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from typing import Any

import array_api_compat.numpy
import numpy as np
from numpy.typing import NDArray

Array = Any  # float64, complex128, int64 or bool, in the active backend


class NumPy:
    """The default backend. It passes every name that it does not define on to the Array API namespace."""

    device = "cpu"
    namespace: Any = array_api_compat.numpy

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(self.namespace, name)  # A failed lookup is slow.
        return found

    @property
    def special(self) -> Any:
        return importlib.import_module("scipy.special")  # slow to import

    def from_host(self, values: NDArray[Any]) -> Array:
        return np.array(values)

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def is_complex(self, array: Array) -> bool:
        """`isdtype` tells this too, at ten times the cost."""
        return bool(array.dtype.kind == "c")

    def scatter_add(self, size: int, positions: Array, values: Array) -> Array:
        """A vector of `size` zeros, with each of `values` added at its position."""
        total = np.zeros(size, values.dtype)
        np.add.at(total, positions, values)
        return total

    def settings(self) -> AbstractContextManager[None]:
        return np.errstate(all="ignore")


class Torch(NumPy):
    """The backend that runs the same ops on torch, on the CPU or on a GPU."""

    def __init__(self, device: str) -> None:
        self.torch = importlib.import_module("torch")
        self.namespace = importlib.import_module("array_api_compat.torch")
        self.device = device

    @property
    def special(self) -> Any:
        return self.torch.special

    def from_host(self, values: NDArray[Any]) -> Array:
        return self.torch.from_numpy(np.array(values, order="C")).to(self.device)

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.resolve_conj().resolve_neg().cpu())

    def is_complex(self, array: Array) -> bool:
        return bool(array.is_complex())

    def scatter_add(self, size: int, positions: Array, values: Array) -> Array:
        return self.torch.zeros(size, dtype=values.dtype).index_add(0, positions, values)

    @contextmanager
    def settings(self) -> Iterator[None]:
        # With float64 as the default no product is in float32, so TF32 never applies.
        before = self.torch.get_default_dtype()
        self.torch.set_default_dtype(self.torch.float64)
        try:
            with self.torch.device(self.device), super().settings():
                yield
        finally:
            self.torch.set_default_dtype(before)


def cuda_lack() -> str | None:
    """What keeps the reference from running on a GPU, if anything."""
    if not find_spec("torch"):
        return "the reference needs torch for that. Install it with `pip install torch`."
    return None if importlib.import_module("torch").cuda.is_available() else "torch finds no usable GPU."


_backends = [NumPy()]


class _Active:
    """Stands for whichever backend is in use, so that `xp` can be imported once."""

    def __getattribute__(self, name: str) -> Any:
        return getattr(_backends[-1], name)


xp = _Active()


@contextmanager
def using(backend: NumPy) -> Iterator[None]:
    """Tensors made inside belong to `backend`, and are of no use outside."""
    _backends.append(backend)
    try:
        yield
    finally:
        _backends.pop()
