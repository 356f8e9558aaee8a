"""What a job process does with the calls of a trace."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from conformance.check.call import call_result
from conformance.check.mistyped import mistyped_api_message
from conformance.check.prepare import Skipped, Uncovered, prepare
from conformance.check.results import CallResult, TraceLine
from conformance.check.trace.store import open_store
from conformance.errors import ConformanceError
from conformance.judge.compare import count_elements
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.record.store import OpResults
from conformance.reference.backend import NumPy
from conformance.run.op_run import run_op
from conformance.run.runner import OpRunner
from conformance.run.session import ReleaseSession

_MAX_BATCH_CALLS = 1000
_MAX_BATCH_SIZE = 2_000_000  # elements of tensors, and characters of lines
_MAX_EXAMINED = 12  # failing calls for each op and symptom
_MAX_KEPT = 50
_MAX_KEPT_ELEMENTS = 30_000


class Task(NamedTuple):
    """Some ops of a trace, to take through one or both of the steps of `TraceChecker`."""

    store_path: Path
    ops: Sequence[str]
    judge: bool
    examine: bool


class OpFailures(NamedTuple):
    """What examining the failing calls of one op gave, on one batch of releases."""

    op: str
    op_results: OpResults
    line_numbers: list[int]  # of the cases in `op_results`


class _PreparedLine(NamedTuple):
    line: TraceLine
    prepared: Expected | CallResult


class _FailingCall(NamedTuple):
    """These sort from the smallest to the largest."""

    elements: int
    line_number: int
    text: str


def run_task(runner: OpRunner, task: Task) -> list[OpFailures]:
    failed: dict[str, Expected] = {}  # Their error bounds were dear, so a few are kept for examining.
    with open_store(task.store_path) as store:
        if task.judge:
            for batch in judge_in_batches(store.calls(task.ops), runner, failed):
                store.save_results(batch)
        if not task.examine:
            return []
        failing = {op: _smallest_failures(store.calls([op]), runner.backend, failed) for op in task.ops}
    sessions = runner.sessions() if any(failing.values()) else {}
    return [_examine(op, cases, sessions, runner) for op, cases in failing.items() if cases and sessions]


def judge_in_batches(
    lines: Iterable[TraceLine], runner: OpRunner, failed: dict[str, Expected] | None = None
) -> Iterator[list[TraceLine]]:
    """Yields the lines in batches, each line with its results on the runner's releases added.

    The first small cases that fail go into `failed`, by their text.
    """
    failed = {} if failed is None else failed
    batch: list[_PreparedLine] = []
    size = 0
    for line in lines:
        prepared = _prepare_line(line.text, runner.backend, runner)
        batch.append(_PreparedLine(line, prepared))
        size += len(line.text)
        if isinstance(prepared, Expected):
            size += count_elements(prepared)
        if len(batch) == _MAX_BATCH_CALLS or size > _MAX_BATCH_SIZE:
            yield _judge_batch(batch, runner, failed)
            batch, size = [], 0
    yield _judge_batch(batch, runner, failed)


def _prepare_line(text: str, backend: NumPy, runner: OpRunner | None = None) -> Expected | CallResult:
    """Returns a result in place of a case if the call gets the same one on every release without being run.

    The releases of `runner` are asked about an API that may be mistyped.
    """
    try:
        expected = prepare(text, backend)
    except Uncovered as uncovered:
        message = mistyped_api_message(uncovered.api, runner) if runner and uncovered.by_hand else ""
        return CallResult(Verdict.ERROR, message) if message else CallResult(Verdict.SKIPPED, str(uncovered))
    except Skipped as skipped:
        return CallResult(Verdict.SKIPPED, str(skipped))
    except ConformanceError as error:
        return CallResult(Verdict.ERROR, str(error))
    except Exception as error:  # A fault of ours must not cost the other lines.
        return CallResult(Verdict.ERROR, f"making a case of it failed: {error!r}")
    return CallResult(Verdict.ERROR, expected.reference_error) if expected.reference_error else expected


def _judge_batch(
    batch: Sequence[_PreparedLine], runner: OpRunner, failed: dict[str, Expected]
) -> list[TraceLine]:
    results = _run_cases([prepared for _, prepared in batch if isinstance(prepared, Expected)], runner)
    judged = []
    for line, prepared in batch:
        added = (
            results[prepared] if isinstance(prepared, Expected) else dict.fromkeys(runner.pythons, prepared)
        )
        judged.append(line._replace(results={**line.results, **added}))
        is_kept = judged[-1].worst_verdict.is_symptom and len(failed) < _MAX_KEPT
        if is_kept and isinstance(prepared, Expected) and count_elements(prepared) <= _MAX_KEPT_ELEMENTS:
            failed[line.text] = prepared
    return judged


def _run_cases(cases: Sequence[Expected], runner: OpRunner) -> dict[Expected, dict[str, CallResult]]:
    """Returns the result of each case on each release."""
    sessions = runner.sessions() if cases else {}
    not_started = {release: CallResult(Verdict.ERROR, reason) for release, reason in runner.lost.items()}
    results = {case: dict(not_started) for case in cases}
    for release, session in sessions.items():
        try:
            on_release = list(map(call_result, session.run_batch(cases)))
        except ConformanceError as error:
            on_release = [CallResult(Verdict.ERROR, str(error))] * len(cases)
        for case, result in zip(cases, on_release, strict=True):
            results[case][release] = result
    return results


def _smallest_failures(
    lines: Iterable[TraceLine], backend: NumPy, failed: Mapping[str, Expected]
) -> dict[int, Expected]:
    """Returns cases by line number. Among calls that have the same traits and verdicts, the smallest is kept."""
    by_symptom: dict[Verdict, dict[object, _FailingCall]] = defaultdict(dict)
    for line in lines:
        if not line.worst_verdict.is_symptom:
            continue
        expected = failed.get(line.text) or _prepare_line(line.text, backend)
        if not isinstance(expected, Expected):
            continue
        smallest = by_symptom[line.worst_verdict]
        key = expected.traits, *(result.verdict for _, result in sorted(line.results.items()))
        call = _FailingCall(count_elements(expected), line.number, line.text)
        smallest[key] = min(smallest.get(key, call), call)
        if len(smallest) > _MAX_EXAMINED:
            del smallest[max(smallest, key=smallest.__getitem__)]
    chosen = sorted(call for smallest in by_symptom.values() for call in smallest.values())
    return {call.line_number: failed.get(call.text) or prepare(call.text, backend) for call in chosen}


def _examine(
    op: str, cases: Mapping[int, Expected], sessions: Mapping[str, ReleaseSession], runner: OpRunner
) -> OpFailures:
    return OpFailures(op, run_op(op, list(cases.values()), sessions, runner.backend), list(cases))
