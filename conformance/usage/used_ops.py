"""Which ops of a run a project uses, and which of its APIs the run says nothing about."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from conformance.record import saved_models
from conformance.record.schema import Run
from conformance.usage.scan import Scan, Use

_SYNONYMS = (
    (re.compile(r"^paddle\.tensor\.(\w+\.)?"), "paddle."),
    (re.compile(r"^paddle\.Tensor\.__[ri](?=\w+__$)"), "paddle.Tensor.__"),
)


class UsedOps:
    """Maps the APIs of a scan to the ops of a run. Only `ops` count as covered."""

    def __init__(self, scan: Scan, run: Run, ops: Collection[str]) -> None:
        self.notes = scan.notes()
        if not any(certain for _, certain in scan.uses):
            self.notes.append("Nothing that was read names a Paddle API.")
        self.from_tracer = scan.from_tracer
        self.uses: dict[str, list[Use]] = defaultdict(list)  # by op
        self.uncovered: list[Use] = []  # the first use of each API
        op_of_api = _ops_by_api(run)
        for (api, certain), uses in sorted(scan.uses.items()):
            spellings = [api, *(pattern.sub(plain, api) for pattern, plain in _SYNONYMS)]
            op = next((op_of_api[spelling] for spelling in spellings if spelling in op_of_api), None)
            if op is not None and op in ops:
                self.uses[op] += uses
            elif certain:
                self.uncovered.append(uses[0])

    def of(self, ops: Iterable[str]) -> list[Use]:
        """Returns the uses of these ops, the certain ones first."""
        uses = (use for op in sorted(ops) for use in self.uses.get(op, ()))
        return sorted(uses, key=lambda use: not use.certain)


def _ops_by_api(run: Run) -> dict[str, str]:
    """Scenarios also touch APIs on their way, so an API belongs to the op that has the most cases."""
    smallest_first = sorted(run.coverage, key=lambda op: run.coverage[op].size)
    op_of_api = {api: op for op in smallest_first for api in run.coverage[op].exercised}
    if run.saved_models:
        op_of_api |= {api: saved_models.OP for apis in saved_models.APIS.values() for api in apis}
    return op_of_api | {op: op for op in run.ops}
