"""Runs cases on one release, and judges what it reports."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, islice

from conformance.judge.compare import Capabilities, judge
from conformance.judge.expected import Expected
from conformance.judge.signature import message_of, signature_of
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict
from conformance.reference.dtypes import FULL_REALS
from conformance.run.client import Worker
from conformance.worker.protocol import Report, Stage

_ATTEMPTS_TO_CONFIRM = 3
_SEARCH_BATCH_SIZE = 8
_MOST_KEPT_BYTES = 200_000
_CASES_PER_PROGRAM = 10  # More save little, and more are lost when one of them raises.

# Judgements by how a case was run, and by its key.
History = dict[tuple[str, str], Judgement]


class ReleaseSession:
    """Joins the worker of one release to the judge: cases go in, and judgements come out."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.capabilities = Capabilities(worker.fingerprint.dtypes, worker.fingerprint.processor)
        self._digest = hashlib.blake2b(repr(self.capabilities).encode(), digest_size=16)

    def run_batch(self, cases: Sequence[Expected]) -> list[Judgement]:
        """Runs many cases in one child, and returns their judgements in the same order.

        Programs slow a child down, so they go late. Invalid input is what corrupts heaps, so it goes last.
        """
        ordered = sorted(cases, key=_batch_order)
        eager = [expected for expected in ordered if not any(_batch_order(expected))]
        judgements = self._run_each(eager, fresh_child=True)
        judgements |= self._passes_together([expected for expected in ordered if _can_share(expected)])
        rest = [expected for expected in ordered if expected not in judgements]
        judgements |= self._run_each(rest, fresh_child=not eager)
        return [judgements[expected] for expected in cases]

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
        self, cases: Iterable[Expected], sought: Failure, is_alike: Callable[[Expected, Failure], bool]
    ) -> Expected | None:
        """The first case that fails in the facet of `sought`, in a way that `is_alike` accepts. It is unconfirmed."""
        # A crash costs a fork, so when one is sought the cases go one by one and the rest are spared.
        for batch in _search_batches(cases, 1 if sought.symptom is Verdict.CRASH else _SEARCH_BATCH_SIZE):
            for expected, judgement in zip(batch, self.search(batch), strict=True):
                failure = judgement.failure(sought.facet)
                if failure and is_alike(expected, failure):
                    return expected
        return None

    def search(self, cases: Sequence[Expected]) -> Iterable[Judgement]:
        """Judging is dear, so each case is judged only when its turn comes."""
        return map(self._judge, cases, self.worker.run_unconfirmed([expected.case.job for expected in cases]))

    def _run_each(self, cases: Sequence[Expected], fresh_child: bool) -> dict[Expected, Judgement]:
        reports = self.worker.run([expected.case.job for expected in cases], fresh_child)
        return dict(zip(cases, map(self._judge, cases, reports), strict=True))

    def _passes_together(self, cases: Sequence[Expected]) -> dict[Expected, Judgement]:
        """Runs several cases in each program. Only a right result counts, since anything else may come from a neighbour."""
        groups = []
        for _, alike in groupby(sorted(cases, key=_program_kind), key=_program_kind):
            while group := list(islice(alike, _CASES_PER_PROGRAM)):
                if len(group) > 1:
                    groups.append(group)
        replies = self.worker.run_together([[expected.case.job for expected in group] for group in groups])
        return {
            expected: judgement
            for group, reports in zip(groups, replies, strict=True)
            for expected, report in zip(group, reports, strict=False)
            if _is_right(judgement := self._judge(expected, report), report)
        }

    def _judge(self, expected: Expected, report: Report) -> Judgement:
        """Builds mostly report the very same bytes, and those are judged only once."""
        digest = self._digest.copy()
        digest.update(pickle.dumps(report))
        key = digest.digest()
        judgement = expected.judgements.get(key) or self._judge_afresh(expected, report)
        if _is_worth_keeping(judgement):
            expected.judgements[key] = judgement
        return judgement

    def _judge_afresh(self, expected: Expected, report: Report) -> Judgement:
        try:
            judgement = judge(expected, report, self.capabilities)
            # A death after all results are in comes from a corrupted heap, which kills by chance.
            intermittent = bool(report.death) and report.stage is Stage.CLEANUP
            signature = str(signature_of(expected, report))
            judgement = replace(
                judgement, intermittent=intermittent, signature=signature, message=message_of(report)
            )
            return replace(judgement, report=report) if judgement.failures else _shared(judgement)
        except Exception as error:  # A fault of ours must neither end the run nor be blamed on Paddle.
            return Judgement(Verdict.ERROR, note=f"judging `{expected.case.code}` failed: {error!r}")


class RememberingSession(ReleaseSession):
    """A session that does not repeat what the same build has done in an `earlier` run.

    `history` has all that it was asked, for the next run.
    """

    def __init__(self, worker: Worker, earlier: Mapping[tuple[str, str], Judgement]) -> None:
        super().__init__(worker)
        self.history: History = {}
        self._earlier = earlier

    def run_batch(self, cases: Sequence[Expected]) -> list[Judgement]:
        return list(self._recall("batch", cases, super().run_batch))

    def confirm(self, expected: Expected, facet: Facet) -> Judgement:
        confirm = super().confirm
        [judgement] = self._recall(f"confirm {facet}", [expected], lambda _: [confirm(expected, facet)])
        return judgement

    def search(self, cases: Sequence[Expected]) -> Iterable[Judgement]:
        return self._recall(f"search {cases[0].max_samples}", cases, super().search)

    def _recall(
        self, how: str, cases: Sequence[Expected], run: Callable[[Sequence[Expected]], Iterable[Judgement]]
    ) -> Iterator[Judgement]:
        fresh = None
        for expected in cases:
            key = how, expected.case.key
            judgement = self._earlier.get(key)
            if judgement is None:
                fresh = fresh or iter(
                    run([case for case in cases if (how, case.case.key) not in self._earlier])
                )
                judgement = next(fresh)
            if _is_worth_keeping(judgement):
                self.history[key] = judgement
            yield judgement


@lru_cache(maxsize=4096)
def _shared(judgement: Judgement) -> Judgement:
    """Most judgements are alike, and one object for them all is much quicker to store and to load."""
    return judgement


def _is_worth_keeping(judgement: Judgement) -> bool:
    """An error may not come again, and a failure holds all the tensors that were reported."""
    if report := judgement.report:
        tensors = filter(None, [*(report.outputs or ()), *(report.grads or ()), *(report.second_grads or ())])
        return sum(len(packed.data) for packed in tensors) <= _MOST_KEPT_BYTES
    return judgement.verdict is not Verdict.ERROR


def _search_batches(cases: Iterable[Expected], size: int) -> Iterator[list[Expected]]:
    """A case that is slow to run ends its batch, so that at most one of them is run in vain."""
    batch = []
    for expected in cases:
        batch.append(expected)
        if len(batch) == size or expected.case.mode.executor.traces or expected.case.job.is_slow:
            yield batch
            batch = []
    if batch:
        yield batch


def _is_right(judgement: Judgement, report: Report) -> bool:
    """A result that did not come from its mode is no pass, but it would be none alone either."""
    return judgement.verdict is (Verdict.UNSUPPORTED if report.fallback else Verdict.PASS)


def _program_kind(expected: Expected) -> tuple[str, list[str]]:
    """The mode and the rare dtypes. A release may lack the kernel for these, and one missing kernel spoils a whole program."""
    dtypes = {x.dtype for x in expected.case.inputs.values()}
    return expected.case.mode, sorted(dtypes - FULL_REALS)


def _batch_order(expected: Expected) -> tuple[bool, bool]:
    may_be_invalid = bool(expected.invalid_reason or expected.summary.unspecified)
    return may_be_invalid, expected.case.mode.executor.traces


def _can_share(expected: Expected) -> bool:
    """A script may have effects beyond its result, and a call that may be refused would spoil its program."""
    case = expected.case
    is_plain_call = case.is_single_call and not case.job.is_summed
    return bool(case.mode.executor.run_together) and is_plain_call and expected.is_specified
