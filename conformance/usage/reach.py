"""Which ops of a run a project reaches, and which of its APIs the run says nothing about."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from conformance.record.schema import Run
from conformance.usage.survey import Survey, Use

_SYNONYMS = (
    (re.compile(r"^paddle\.tensor\.(\w+\.)?"), "paddle."),
    (re.compile(r"^paddle\.Tensor\.__[ri](?=\w+__$)"), "paddle.Tensor.__"),
)


class Reach:
    def __init__(self, survey: Survey, run: Run, ops: Collection[str]) -> None:
        """Of the run, only `ops` count as covered."""
        # Scenarios also touch APIs on their way, so an API belongs to the op that tries it most.
        by_size = sorted(run.coverage.items(), key=lambda it: it[1].size)
        op_of = {api: op for op, it in by_size for api in it.exercised} | {op: op for op in run.ops}
        names_paddle = any(certain for _, certain in survey.uses)
        self.notes = survey.notes()
        if not names_paddle:
            self.notes.append("Nothing that was read names a Paddle API.")
        self.from_tracer = survey.from_tracer
        self.uses: dict[str, list[Use]] = defaultdict(list)  # by op
        self.uncovered: list[Use] = []  # the first use of each API
        for (api, certain), uses in sorted(survey.uses.items()):
            spellings = [api, *(pattern.sub(plain, api) for pattern, plain in _SYNONYMS)]
            op = next((op_of[it] for it in spellings if it in op_of), None)
            if op is not None and op in ops:
                self.uses[op] += uses
            elif certain:
                self.uncovered.append(uses[0])

    def of(self, ops: Iterable[str]) -> list[Use]:
        """The certain ones first."""
        uses = (use for op in sorted(ops) for use in self.uses.get(op, ()))
        return sorted(uses, key=lambda it: not it.certain)
