"""`@layer` and `@api_class` give a class its place in Paddle's API, and make its one record."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import Any, TypeVar

from conformance.reference.dtypes import FULL_FLOATS, DType
from conformance.reference.modules import publish
from conformance.reference.registry import OPS, Api, Op, called_ops, importing_module

C = TypeVar("C", bound=Callable[..., Any])


@dataclass(frozen=True)
class ApiClass(Api):
    """The record of a class. Its signature is that of the constructor."""

    definition: Callable[..., Any]
    aliases: Mapping[str, str]
    gradient_is_slope: bool

    @cached_property
    def inner_op(self) -> Op | None:
        """The functional op that a layer is a few lines over, which it holds as `op`."""
        function = getattr(self.definition, "op", None)
        return next((op for op in OPS.values() if op.function is function), None)


CLASSES: dict[str, ApiClass] = {}
CLASS_OF_API: dict[str, ApiClass] = {}


def api_class(
    dtypes: Collection[DType] = FULL_FLOATS,
    *,
    module: str,
    also: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    gradient_is_slope: bool = True,
    is_random: bool = False,
) -> Callable[[C], C]:
    """Registers a class, or a function that works on objects, as `weight_norm` does.

    Args:
        dtypes: The dtypes in which its domain tries it.
        module: The module that has it.
        also: Its other names, in full if they are in another module.
        aliases: Maps the other keywords that its docstring gives the constructor to their parameters.
        gradient_is_slope: False if it treats as a constant something that it computes from its input.
        is_random: Whether its result may be random, which it tells by `note_draw`.
    """

    def register(definition: Any) -> Any:
        apis = [name if "." in name else f"{module}.{name}" for name in (definition.__name__, *also)]
        signature = inspect.signature(definition)
        if isinstance(definition, type):
            definition.__init__ = _noting_use(apis[0], definition.__init__, aliases or {})  # type: ignore[misc]
        else:
            definition = _noting_use(apis[0], definition, aliases or {})
        CLASSES[apis[0]] = ApiClass(
            signature,
            apis,
            dtypes,
            importing_module(),
            is_random,
            definition,
            aliases or {},
            gradient_is_slope,
        )
        for api in apis:
            CLASS_OF_API[api] = CLASSES[apis[0]]
            publish(api, definition)
        return definition

    return register


layer = partial(api_class, module="paddle.nn")


def _noting_use(name: str, function: Callable[..., Any], aliases: Mapping[str, str]) -> Callable[..., Any]:
    """Stored results go stale with the source of each class that their cases use."""

    @wraps(function)
    def noted(*args: Any, **kwargs: Any) -> Any:
        called_ops.add(name)
        return function(*args, **{aliases.get(keyword, keyword): value for keyword, value in kwargs.items()})

    return noted
