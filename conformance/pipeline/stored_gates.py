"""Works a stored run's gates out again, since the ids and titles in them change with the case files."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from conformance.compare import gate as gates
from conformance.compare.baseline import Baseline, ReleaseBaseline
from conformance.compare.sides import BaselineSide, RunSide
from conformance.record.schema import Gate, Run
from conformance.record.store import StoredGate
from conformance.releases.table import is_numbered


def stored_gate(gate: Gate, run: Run, baseline: Baseline) -> StoredGate:
    accepted = None if gate.baseline_in_run else baseline.releases[gate.baseline].model_dump(mode="json")
    return StoredGate(gate=gate, ops=run.ops, accepted=accepted)


def rebuilt_gates(stored: Sequence[StoredGate], run: Run) -> list[Gate]:
    """No replay is repeated. The gates of shards become one, if they had the same baseline."""
    of_format_1 = [_retitled(entry.gate, run) for entry in stored if not entry.ops]
    by_baseline = defaultdict(list)
    for entry in stored:
        if entry.ops:
            by_baseline[entry.gate.release, entry.gate.baseline, repr(entry.accepted)].append(entry)
    return of_format_1 + [_rebuilt(shards, run) for shards in by_baseline.values()]


def _rebuilt(shards: Sequence[StoredGate], run: Run) -> Gate:
    first = shards[0]
    old_name, new_name = first.gate.baseline, first.gate.release
    run = _with_only(run, {op for shard in shards for op in shard.ops})
    replays = [replay for shard in shards for replay in shard.gate.replays]
    if first.accepted is None:
        return gates.build(RunSide(run, old_name), RunSide(run, new_name), replays, can_run_old=True)
    old = BaselineSide(ReleaseBaseline.model_validate(first.accepted).renamed(run.findings), old_name)
    could_run_old = old_name != new_name and is_numbered(old_name)
    return gates.build(old, RunSide(run, new_name), replays, could_run_old)


def _with_only(run: Run, ops: Collection[str]) -> Run:
    """In a merged run, some shards may not have been gated."""
    return run.model_copy(
        update={
            "ops": [op for op in run.ops if op in ops],
            "coverage": {op: matrix for op, matrix in run.coverage.items() if op in ops},
            "findings": [finding for finding in run.findings if any(op in ops for op in finding.ops)],
        }
    )


def _retitled(gate: Gate, run: Run) -> Gate:
    """Format 1 kept neither the replays nor the baseline, so only the titles can follow the case files."""
    titles = {finding.id: finding.title for finding in run.findings}
    gate = gate.model_copy(deep=True)
    for change in [*gate.regressions, *gate.discovered, *gate.fixed, *gate.environment]:
        change.title = titles.get(change.finding, change.title)
    return gate
