"""The case that is a generated program."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

from conformance.generate.case import Case
from conformance.generate.inputs import Input
from conformance.generate.programs.steps import Step, steps_in

# Results are filed under these as they are under ops.
CHAINS = "programs.chains"
CONV_FUSION = "programs.conv_fusion"
MATMUL_FUSION = "programs.matmul_fusion"
WRITES = "programs.writes"
CONTROL_FLOW = "programs.control_flow"
TOPICS = (CHAINS, CONV_FUSION, MATMUL_FUSION, WRITES, CONTROL_FLOW)


@dataclass(frozen=True, eq=False)
class Program(Case):
    """A case of several steps. Its script is all that there is to it, so shrinking and traits read the script."""

    is_chain = True

    topic: str
    script: str  # It assigns to no input, and its last line assigns `out`.
    tensors: Mapping[str, Input] = field(default_factory=dict)  # Those that no line names are ignored.

    @property
    def op(self) -> str:
        return self.topic

    @property
    def apis(self) -> tuple[str, ...]:
        return (self.topic,)

    @cached_property
    def inputs(self) -> dict[str, Input]:
        named = set(re.findall(r"\w+", self.script))
        return {name: x for name, x in self.tensors.items() if name in named}

    @property
    def code(self) -> str:
        return self.script

    @property
    def tree(self) -> ast.Module:
        """A fresh tree, which the caller may change."""
        return ast.parse(self.script)

    @property
    def steps(self) -> Sequence[Step]:
        return _steps(self.script)

    @property
    def telling_steps(self) -> list[Step]:
        """Those that are more than filler. To a fusion pass, a product with a number is an op like any other."""
        is_fusion = self.topic in (CONV_FUSION, MATMUL_FUSION)
        return [step for step in self.steps if is_fusion or not step.is_filler]

    @property
    def writes_in_place(self) -> bool:
        return any(step.writes_in_place for step in self.steps)

    @cached_property
    def is_sound(self) -> bool:
        from conformance.generate.programs.soundness import is_sound  # It imports this module.

        return is_sound(self)

    def declared(self, x: Input) -> Input:
        """A value of one of the steps, with the unknown lengths that it has as an input."""
        unknown = [other for other in self.inputs.values() if other.unknown_dims]
        if x.is_parameter or not unknown:
            return x
        return replace(x, unknown_dims=True, batch_only=unknown[0].batch_only)

    def with_inputs(self, change: Callable[[Input], Input]) -> Self:
        return replace(self, tensors={name: change(x) for name, x in self.inputs.items()})


@lru_cache(maxsize=1024)
def _steps(script: str) -> Sequence[Step]:
    return steps_in(ast.parse(script))
