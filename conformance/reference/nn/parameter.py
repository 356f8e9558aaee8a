"""Parameters, and the attributes from which a layer makes them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.reference.arguments import integers
from conformance.reference.backend import xp
from conformance.reference.classes import api_class
from conformance.reference.contract import may_refuse, require, require_room
from conformance.reference.dtypes import as_dtype, default_dtype
from conformance.reference.modules import publish
from conformance.reference.nn.initializer import Constant, Initializer, XavierUniform, global_initializer
from conformance.reference.tensor import Tensor

_uses_of_prefix: Counter[str] = Counter()


def unique_name(prefix: str) -> str:
    _uses_of_prefix[prefix] += 1
    return f"{prefix}_{_uses_of_prefix[prefix] - 1}"


@contextmanager
def guard(new_generator: object = None) -> Iterator[None]:
    """Inside, names are numbered from 0 again, as in a new process."""
    before = _uses_of_prefix.copy()
    _uses_of_prefix.clear()
    try:
        yield
    finally:
        _uses_of_prefix.clear()
        _uses_of_prefix.update(before)


@api_class(module="paddle")
@dataclass
class ParamAttr:
    """How a parameter is named, initialized and trained."""

    name: str | None = None
    initializer: Initializer | None = None
    learning_rate: float = 1.0
    regularizer: Any = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True

    def __post_init__(self) -> None:
        require(self.name != "", "empty name")
        require(isinstance(self.initializer, Initializer | None), "initializer of another type")


@api_class(module="paddle.nn")
class Parameter(Tensor):
    """A tensor that a layer owns and an optimizer changes."""

    def __init__(self, data: Tensor, requires_grad: bool = True) -> None:
        super().__init__(data.array, data.dtype)
        self.storage.is_drawn = data.storage.is_drawn
        self.name = unique_name("_eager_param_base")
        self.stop_gradient = not requires_grad
        self.persistable = True
        self.optimize_attr = {"learning_rate": 1.0}
        self.regularizer: Any = None
        self.need_clip = True

    @property
    def trainable(self) -> bool:
        return not self.stop_gradient

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self.stop_gradient = not trainable


def create_parameter(
    shape: Sequence[int],
    dtype: Any,
    name: str | None = None,
    attr: Any = None,
    is_bias: bool = False,
    default_initializer: Initializer | None = None,
) -> Any:
    """Returns a new parameter, or None if `attr` is False."""
    if attr is False:
        return None
    attr = _as_attr(attr)
    lengths = integers(shape)
    require(all(length >= 0 for length in lengths), "negative length")
    if not lengths or 0 in lengths:
        may_refuse("parameter that is 0-dim or empty")
    require_room(*lengths)
    dtype = as_dtype(dtype or default_dtype())
    parameter = Parameter(Tensor(xp.from_host(np.zeros(lengths, dtype.wide)), dtype), attr.trainable)
    prefix = name or unique_name("create_parameter")
    parameter.name = attr.name or unique_name(f"{prefix}.{'b' if is_bias else 'w'}")
    parameter.optimize_attr = {"learning_rate": attr.learning_rate}
    parameter.regularizer, parameter.need_clip = attr.regularizer, attr.need_clip
    usual = Constant() if is_bias else XavierUniform()
    initialize = attr.initializer or global_initializer(is_bias) or default_initializer or usual
    initialize(parameter)
    return parameter


def _as_attr(attr: Any) -> ParamAttr:
    """A name, an initializer or a regularizer stands for the attributes that have only that."""
    if isinstance(attr, ParamAttr):
        return attr
    if attr is None or attr is True or attr == "":
        return ParamAttr()
    if isinstance(attr, str):
        return ParamAttr(name=attr)
    if isinstance(attr, Initializer):
        return ParamAttr(initializer=attr)
    require(not isinstance(attr, int | float | list | tuple | Tensor), "attribute of another type")
    return ParamAttr(regularizer=attr)


publish("paddle.utils.unique_name.generate", unique_name)
publish("paddle.utils.unique_name.guard", guard)
publish("paddle.framework.ParamAttr", ParamAttr)
publish("paddle.create_parameter", create_parameter)
