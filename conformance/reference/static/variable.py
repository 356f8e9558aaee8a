"""A program's tensors, which have a shape and a dtype but no value yet, and the calls that connect them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from conformance.nested import instances_in, map_instances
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
        variables = instances_in([*self.args, *self.kwargs.values()], Variable)
        return list({id(x): x for x in variables}.values())

    def on(self, values: Mapping[int, Tensor]) -> Any:
        """Makes the call. Values are held under the `id` of their variable, since `==` is an op."""

        def value(x: Variable) -> Tensor:
            return values[id(x)]

        kwargs = {name: map_instances(argument, Variable, value) for name, argument in self.kwargs.items()}
        return self.function(*map_instances(self.args, Variable, value), **kwargs)
