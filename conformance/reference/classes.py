"""`@layer` and `@api_class` give a class its place in Paddle's API, and make its one record."""

import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, TypeVar

from conformance.reference.dtypes import FULL_FLOATS, DType
from conformance.reference.modules import publish
from conformance.reference.registry import Api, called_ops, importing_module

C = TypeVar("C", bound=Callable[..., Any])


@dataclass(frozen=True)
class ApiClass(Api):
    """The record of a class. Its signature is that of the constructor."""

    definition: Callable[..., Any]


CLASSES: dict[str, ApiClass] = {}
CLASS_OF_API: dict[str, ApiClass] = {}


def api_class(
    dtypes: Collection[DType] = FULL_FLOATS, *, module: str, also: Sequence[str] = ()
) -> Callable[[C], C]:
    """Registers a class, or a function that works on objects, as `weight_norm` does.

    Args:
        dtypes: The dtypes in which its domain tries it.
        module: The module that has it.
        also: Its other names, in full if they are in another module.
    """

    def register(definition: Any) -> Any:
        apis = [name if "." in name else f"{module}.{name}" for name in (definition.__name__, *also)]
        signature = inspect.signature(definition)
        if isinstance(definition, type):
            definition.__init__ = _noting_use(apis[0], definition.__init__)  # type: ignore[misc]
        else:
            definition = _noting_use(apis[0], definition)
        CLASSES[apis[0]] = ApiClass(signature, apis, dtypes, importing_module(), definition)
        for api in apis:
            CLASS_OF_API[api] = CLASSES[apis[0]]
            publish(api, definition)
        return definition

    return register


layer = partial(api_class, module="paddle.nn")


def _noting_use(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Stored results go stale with the source of each class that their cases use."""

    @wraps(function)
    def noted(*args: Any, **kwargs: Any) -> Any:
        called_ops.add(name)
        return function(*args, **kwargs)

    return noted
