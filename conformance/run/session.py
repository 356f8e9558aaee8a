"""Tries cases on one release."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from conformance.judge.compare import Capabilities, judge
from conformance.judge.expected import Expected
from conformance.judge.signature import signature_of
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict
from conformance.run.client import Worker
from conformance.worker.execute import Report

_TRIES = 3


class ReleaseSession:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.capabilities = Capabilities(worker.fingerprint["dtypes"], worker.fingerprint["processor"])

    def run_batch(self, cases: Sequence[Expected]) -> list[Judgement]:
        """Invalid input is what corrupts heaps, so it goes last."""
        batch = sorted(
            cases, key=lambda it: (bool(it.invalid_reason or it.reading.unspecified), it.case.job.static)
        )
        reports = dict(zip(batch, self.worker.run([it.case.job for it in batch]), strict=True))
        return [self._judge(it, reports[it]) for it in cases]

    def first_failing(
        self, cases: Sequence[Expected], sought: Failure, is_alike: Callable[[Expected, Failure], bool]
    ) -> Expected | None:
        # A crash costs a fork, so when one is sought the cases go one by one and the rest are spared.
        size = 1 if sought.symptom is Verdict.CRASH else 8
        for start in range(0, len(cases), size):
            batch = cases[start : start + size]
            for expected, report in zip(
                batch, self.worker.run_unconfirmed([it.case.job for it in batch]), strict=True
            ):
                failure = self._judge(expected, report).failure(sought.facet)
                if failure and is_alike(expected, failure):
                    return expected
        return None

    def confirm(self, expected: Expected, facet: Facet) -> Judgement:
        """In a fresh child. A failure gets a few chances to show, and is marked if it needed them."""
        for attempt in range(_TRIES):
            judgement = self.run_once(expected, poison_memory=attempt > 0)
            if judgement.failure(facet):
                return replace(judgement, intermittent=judgement.intermittent or attempt > 0)
        return judgement

    def run_once(self, expected: Expected, poison_memory: bool = False) -> Judgement:
        return self._judge(expected, self.worker.run_isolated(expected.case.job, poison_memory))

    def _judge(self, expected: Expected, report: Report) -> Judgement:
        """Neighbouring releases mostly report the very same bytes, which need no second judgement."""
        evidence = report, self.capabilities
        if not expected.last_judged or expected.last_judged[0] != evidence:
            expected.last_judged = evidence, self._judge_afresh(expected, report)
        return expected.last_judged[1]

    def _judge_afresh(self, expected: Expected, report: Report) -> Judgement:
        try:
            judgement = judge(expected, report, self.capabilities)
            by_chance = "death" in report and report.get("stage") == "free"  # as a corrupted heap kills
            return replace(judgement, intermittent=by_chance, signature=signature_of(expected, report))
        except Exception as error:  # a fault of ours, which must neither end the run nor be blamed on Paddle
            return Judgement(Verdict.ERROR, note=f"judging `{expected.case.job.code}` failed: {error!r}")
