"""Runs the program of an `ObjectCase` on torch, with the oracles in the place of Paddle's classes and functions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf, nan
from typing import Any

import numpy as np

from conformance.generate.objects import ObjectCase
from conformance.reference.classes import CLASS_OF_API
from conformance.selfcheck.adapters import Oracle


@dataclass(frozen=True)
class _Name:
    """Stands for `paddle`, or for a name in it. A call goes to the oracle of that name."""

    api: str
    oracle_of: Callable[[str], Oracle | None]

    def __getattr__(self, name: str) -> "_Name":
        return _Name(f"{self.api}.{name}", self.oracle_of)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not (oracle := self.oracle_of(self.api)):
            raise LookupError(f"there is no oracle for {self.api}")
        return oracle(*args, **kwargs)


def result_on_torch(
    case: ObjectCase, tensors: dict[str, Any], oracle_of: Callable[[str], Oracle | None]
) -> Any:
    """Returns `out`. The object's oracle gets its optional arguments by keyword, however the case writes them."""
    aliases = CLASS_OF_API[case.op].aliases
    arguments = {aliases.get(name, name): value for name, value in case.constructor.arguments.items()}
    constructor = replace(case.constructor, arguments=arguments).by_position(case.constructor.required)
    scope = {"paddle": _Name("paddle", oracle_of), "np": np, "nan": nan, "inf": inf, **tensors}
    exec("\n".join([*case.setup, f"{case.variable} = {constructor!r}"]), scope)
    if case.state:
        scope[case.variable].state.update({key: tensors[name] for key, name in case.state.items()})
    exec("\n".join(replace(case, constructor=constructor).use), scope)
    return scope["out"]
