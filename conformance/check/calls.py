"""What a job process does with the calls of a trace."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from conformance.check import ledger
from conformance.check.ledger import Entry, Result
from conformance.check.mistyped import complaint
from conformance.check.prepare import Skipped, Uncovered, elements, prepare
from conformance.errors import ConformanceError
from conformance.judge.expected import Expected
from conformance.judge.verdicts import SYMPTOMS, Judgement, Verdict
from conformance.record.store import OpResults
from conformance.reference.backend import NumPy
from conformance.run.op_run import examine
from conformance.run.runner import OpRunner
from conformance.run.session import ReleaseSession

_BATCH_CALLS = 1000
_BATCH_ELEMENTS = 2_000_000
_QUICK_ELEMENTS = 100_000  # past this, honest work may outlast the time limit
_EXAMINED = 12  # failing calls for each op and symptom


@dataclass(frozen=True)
class Visit:
    """Of some ops to the releases of one bench."""

    ledger: Path
    ops: Sequence[str]
    judges: bool
    examines: bool  # only when every release has judged, since all must examine the same calls


@dataclass
class Examined:
    part: OpResults
    lines: dict[str, set[int]] = field(default_factory=dict)  # by cause


def visit(runner: OpRunner, order: Visit) -> list[Examined]:
    with ledger.opened(order.ledger) as book:
        if order.judges:
            for batch in judged(book.calls(order.ops), runner):
                book.record(batch)
        failing = {
            op: _smallest_failures(book.calls([op]), runner.backend) for op in order.ops if order.examines
        }
    sessions = runner.sessions() if any(failing.values()) else {}
    return [_examined(op, cases, sessions, runner) for op, cases in failing.items() if cases and sessions]


def judged(entries: Iterable[Entry], runner: OpRunner) -> Iterator[list[Entry]]:
    """The entries in batches, each with its results on the bench's releases added."""
    batch: list[tuple[Entry, Expected | Result]] = []
    held = 0
    for entry in entries:
        prepared = attempt(entry.text, runner.backend, runner)
        batch.append((entry, prepared))
        held += len(entry.text) + (elements(prepared) if isinstance(prepared, Expected) else 0)
        if len(batch) == _BATCH_CALLS or held > _BATCH_ELEMENTS:
            yield _tried(batch, runner)
            batch, held = [], 0
    yield _tried(batch, runner)


def attempt(text: str, backend: NumPy, runner: OpRunner | None = None) -> Expected | Result:
    """A result, if the call gets the same one on every release without being run.

    The releases of `bench` are asked about an API that may be mistyped.
    """
    try:
        expected = prepare(text, backend)
    except Uncovered as skipped:
        message = complaint(skipped.api, runner) if runner and skipped.by_hand else ""
        return Result(Verdict.ERROR, message) if message else Result(Verdict.SKIPPED, str(skipped))
    except Skipped as skipped:
        return Result(Verdict.SKIPPED, str(skipped))
    except ConformanceError as error:
        return Result(Verdict.ERROR, str(error))
    except Exception as error:  # a fault of ours must not cost the other lines
        return Result(Verdict.ERROR, f"making a case of it failed: {error!r}")
    return Result(Verdict.ERROR, expected.reference_error) if expected.reference_error else expected


def result_of(expected: Expected, judgement: Judgement) -> Result:
    if judgement.verdict is Verdict.HANG and elements(expected) > _QUICK_ELEMENTS:
        return Result(Verdict.SKIPPED, "it takes too long, at a size where that need not be a hang")
    observed = "; ".join(failure.observed for failure in judgement.failures)
    return Result(judgement.verdict, observed or judgement.note)


def _tried(batch: Sequence[tuple[Entry, Expected | Result]], runner: OpRunner) -> list[Entry]:
    cases = [prepared for _, prepared in batch if isinstance(prepared, Expected)]
    sessions = runner.sessions() if cases else {}
    lost = {release: Result(Verdict.ERROR, why) for release, why in runner.lost.items()}
    results: dict[Expected, dict[str, Result]] = {case: dict(lost) for case in cases}
    for release, session in sessions.items():
        try:
            found = list(map(result_of, cases, session.run_batch(cases)))
        except ConformanceError as error:
            found = [Result(Verdict.ERROR, str(error))] * len(cases)
        for case, result in zip(cases, found, strict=True):
            results[case][release] = result
    return [
        entry._replace(
            results={
                **entry.results,
                **(
                    results[prepared]
                    if isinstance(prepared, Expected)
                    else dict.fromkeys(runner.pythons, prepared)
                ),
            }
        )
        for entry, prepared in batch
    ]


def _smallest_failures(entries: Iterable[Entry], backend: NumPy) -> dict[int, Expected]:
    """By line. Of the calls that have the same traits and fail alike, the smallest stands for all."""
    kept: dict[Verdict, dict[object, tuple[int, int, str]]] = defaultdict(dict)
    for entry in entries:
        if entry.worst in SYMPTOMS and isinstance(expected := attempt(entry.text, backend), Expected):
            alike = kept[entry.worst]
            key = expected.traits, *(result.verdict for _, result in sorted(entry.results.items()))
            candidate = elements(expected), entry.line, entry.text
            alike[key] = min(alike.get(key, candidate), candidate)
            if len(alike) > _EXAMINED:
                del alike[max(alike, key=alike.__getitem__)]
    chosen = sorted(candidate for alike in kept.values() for candidate in alike.values())
    return {line: prepare(text, backend) for _, line, text in chosen}


def _examined(
    op: str, cases: Mapping[int, Expected], sessions: Mapping[str, ReleaseSession], runner: OpRunner
) -> Examined:
    found = Examined(examine(op, list(cases.values()), sessions, runner.known, backend=runner.backend))
    coverage = found.part.coverage
    for release in coverage.results:
        for position, line in enumerate(cases):
            for blame in coverage.at(release, position).blames:
                found.lines.setdefault(blame.cause, set()).add(line)
    return found
