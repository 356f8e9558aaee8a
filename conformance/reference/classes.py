"""`@layer` and `@api_class` give a class its place in Paddle's API."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from conformance.reference.modules import publish

C = TypeVar("C", bound=type)


def api_class(*, module: str, also: Sequence[str] = ()) -> Callable[[C], C]:
    """Registers a class under its own name in `module`, and under the names in `also`."""

    def register(definition: C) -> C:
        for name in (definition.__name__, *also):
            publish(name if "." in name else f"{module}.{name}", definition)
        return definition

    return register


layer = partial(api_class, module="paddle.nn")
