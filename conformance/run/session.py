"""Runs cases on one release, and judges what it reports."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

from conformance.judge.compare import Capabilities, judge
from conformance.judge.expected import Expected
from conformance.judge.signature import message_of, signature_of
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict
from conformance.run.client import Worker
from conformance.worker.protocol import Report, Stage

_ATTEMPTS_TO_CONFIRM = 3
_SEARCH_BATCH_SIZE = 8


class _Judged(NamedTuple):
    report: Report
    capabilities: Capabilities
    judgement: Judgement


class ReleaseSession:
    """Joins the worker of one release to the judge: cases go in, and judgements come out."""

    # Neighbouring releases mostly report the very same bytes, so all sessions share a case's last judgement.
    _last_judged: ClassVar[WeakKeyDictionary[Expected, _Judged]] = WeakKeyDictionary()

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.capabilities = Capabilities(worker.fingerprint.dtypes, worker.fingerprint.processor)

    def run_batch(self, cases: Sequence[Expected]) -> list[Judgement]:
        """Runs many cases in one child, and returns their judgements in the same order."""
        batch = sorted(cases, key=_batch_order)
        reports = dict(zip(batch, self.worker.run([expected.case.job for expected in batch]), strict=True))
        return [self._judge(expected, reports[expected]) for expected in cases]

    def run_once(self, expected: Expected, poison_memory: bool = False) -> Judgement:
        """Runs one case in a fresh child."""
        return self._judge(expected, self.worker.run_isolated(expected.case.job, poison_memory))

    def confirm(self, expected: Expected, facet: Facet) -> Judgement:
        """Gives a failure a few chances to show in a fresh child, and marks it as intermittent if it needs them."""
        for attempt in range(_ATTEMPTS_TO_CONFIRM):
            judgement = self.run_once(expected, poison_memory=attempt > 0)
            if judgement.failure(facet):
                return replace(judgement, intermittent=judgement.intermittent or attempt > 0)
        return judgement

    def first_failing(
        self, cases: Sequence[Expected], sought: Failure, is_alike: Callable[[Expected, Failure], bool]
    ) -> Expected | None:
        """The first case that fails in the facet of `sought`, in a way that `is_alike` accepts. It is unconfirmed."""
        # A crash costs a fork, so when one is sought the cases go one by one and the rest are spared.
        size = 1 if sought.symptom is Verdict.CRASH else _SEARCH_BATCH_SIZE
        for start in range(0, len(cases), size):
            batch = cases[start : start + size]
            reports = self.worker.run_unconfirmed([expected.case.job for expected in batch])
            for expected, report in zip(batch, reports, strict=True):
                failure = self._judge(expected, report).failure(sought.facet)
                if failure and is_alike(expected, failure):
                    return expected
        return None

    def _judge(self, expected: Expected, report: Report) -> Judgement:
        last = self._last_judged.get(expected)
        if last and last.report == report and last.capabilities == self.capabilities:
            return last.judgement
        judgement = self._judge_afresh(expected, report)
        self._last_judged[expected] = _Judged(report, self.capabilities, judgement)
        return judgement

    def _judge_afresh(self, expected: Expected, report: Report) -> Judgement:
        try:
            judgement = judge(expected, report, self.capabilities)
            # A death after all results are in comes from a corrupted heap, which kills by chance.
            intermittent = bool(report.death) and report.stage is Stage.CLEANUP
            judgement = replace(judgement, report=report)
            return replace(
                judgement,
                intermittent=intermittent,
                signature=str(signature_of(expected, report)),
                message=message_of(report),
            )
        except Exception as error:  # A fault of ours must neither end the run nor be blamed on Paddle.
            return Judgement(Verdict.ERROR, note=f"judging `{expected.case.code}` failed: {error!r}")


def _batch_order(expected: Expected) -> tuple[bool, bool]:
    """Invalid input is what corrupts heaps, so it goes last. Programs slow a child down, so they go late."""
    may_be_invalid = bool(expected.invalid_reason or expected.interpretation.unspecified)
    return may_be_invalid, expected.case.mode.executor.builds_program
