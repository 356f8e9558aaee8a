"""A program's tensors, which have a shape and a dtype but no value yet, and the calls that connect them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from conformance.reference.backend import Array
from conformance.reference.contract import InvalidArgument
from conformance.reference.dtypes import DType
from conformance.reference.tensor import Tensor

UNKNOWN = -1  # a length that is left to the feed


class Variable(Tensor):
    """A Tensor so that it has every method and operator."""

    stop_gradient = True  # a plain flag, which is read when the program runs

    def __init__(self, shape: Sequence[int], dtype: DType, stop_gradient: bool = True) -> None:
        self.lengths = list(shape)
        self.dtype = dtype
        self.stop_gradient = stop_gradient
        self.persistable = False
        self.name = ""  # given by the program
        self.operands: Sequence[Variable] = ()
        self.constant: Tensor | None = None  # its value, if that depends on no feed

    @property  # type: ignore[misc]
    def array(self) -> Array:
        raise InvalidArgument("value of a variable outside a run")

    @property
    def shape(self) -> list[int]:
        return list(self.lengths)

    @property
    def ndim(self) -> int:
        return len(self.lengths)

    def fits(self, value: Tensor) -> bool:
        pairs = zip(self.lengths, value.shape, strict=False)
        return value.ndim == self.ndim and all(told in (UNKNOWN, length) for told, length in pairs)

    def __repr__(self) -> str:
        return f"Variable({self.name}, shape={self.shape}, dtype={self.dtype})"


@dataclass(frozen=True, eq=False)
class RecordedCall:
    """A call of an op that a program has recorded. Its arguments hold variables in place of tensors."""

    function: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]

    @property
    def operands(self) -> list[Variable]:
        found: dict[int, Tensor] = {}
        replaced([*self.args, *self.kwargs.values()], lambda x: found.setdefault(id(x), x))
        return [x for x in found.values() if isinstance(x, Variable)]

    def on(self, values: Mapping[int, Tensor]) -> Any:
        """Makes the call. Values are held under the `id` of their variable, since `==` is an op."""

        def value(x: Tensor) -> Tensor:
            return values[id(x)] if isinstance(x, Variable) else x

        kwargs = {name: replaced(argument, value) for name, argument in self.kwargs.items()}
        return self.function(*replaced(self.args, value), **kwargs)


def replaced(value: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """A copy of an argument or a result, with each tensor in it changed."""
    if isinstance(value, list | tuple):
        items = [replaced(item, change) for item in value]
        return getattr(value, "_make", type(value))(items)  # a named tuple is made in its own way
    if isinstance(value, slice):
        return slice(*replaced([value.start, value.stop, value.step], change))
    return change(value) if isinstance(value, Tensor) else value
