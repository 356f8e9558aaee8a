"""What one job process does."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from conformance.errors import ConformanceError
from conformance.generate import catalogue
from conformance.generate.case import Case
from conformance.generate.draw import DOMAINS
from conformance.record.schema import Settings
from conformance.record.store import OpResults
from conformance.reference import registry
from conformance.reference.backend import NumPy, Torch
from conformance.releases.launch import Interpreter
from conformance.run import provenance
from conformance.run.answers import Answers
from conformance.run.cache import NO_CACHE, Cache
from conformance.run.client import Worker
from conformance.run.op_run import CaseLayout, run_op
from conformance.run.session import ReleaseSession, RememberingSession
from conformance.worker.modes import Mode

_EXAMPLES = 50
_FEWEST_CASES = 300


class OpCases(NamedTuple):
    cases: list[Case]
    layout: CaseLayout


class OpRunner:
    """Keeps a worker for each of some releases, and runs one op at a time on them all.

    `witnesses` are the calls in the case files. They are run as cases of their ops. `builds` has a digest for each
    release whose results may be taken from the `cache`.
    """

    def __init__(
        self,
        pythons: Sequence[Interpreter],
        settings: Settings,
        witnesses: Sequence[Case] = (),
        cache: Cache = NO_CACHE,
        builds: Mapping[str, str] = {},
    ) -> None:
        self.pythons = {python.name: python for python in pythons}
        self.settings = settings
        self.witnesses = witnesses
        self.cache = cache
        self.builds = builds
        self.backend = Torch("cuda") if settings.device == "cuda" else NumPy()
        self.lost: dict[str, str] = {}  # why a release does not start
        self._workers: dict[str, Worker] = {}

    def run(self, op: str, releases: Sequence[str] = ()) -> OpResults:
        """Runs an op on the releases that are named, or else on all."""
        releases = releases or list(self.pythons)
        self.start(releases)
        registry.called_ops.clear()
        cases, layout = self.cases(op)
        key = provenance.answers_digest(op, self.settings)
        learned, called_before = self._recalled(("answers", key)) or (None, ())
        answers = Answers(self.backend, learned)
        expected = [answers.expect(case) for case in cases]

        sessions = self.sessions(releases)
        histories = {
            release: ("history", key, self.builds[release]) for release in sessions.keys() & self.builds
        }
        remembering = {
            release: RememberingSession(sessions[release].worker, self._recalled(history) or {})
            for release, history in histories.items()
        }
        results = run_op(op, expected, sessions | remembering, self.backend, layout, answers)
        results.called_ops = sorted({*registry.called_ops, *called_before})
        results.problems |= {release: [why] for release, why in self.lost.items() if release in releases}

        self._remember(("answers", key), (answers.learned(), results.called_ops))
        for release in histories.keys() - results.problems.keys():
            self._remember(histories[release], remembering[release].history)
        return results

    def cases(self, op: str) -> OpCases:
        settings = self.settings
        modes = set(map(Mode, settings.modes or Mode))
        fixed, witnesses, explored = {}, {}, {}
        if not settings.generated_only:
            fixed = {case.key: case for case in catalogue.written_cases(op)}
            witnesses = {case.key: case for case in self.witnesses if case.op == op}
        if modes & catalogue.modes_of(op):
            fixed = self._generated(catalogue.fixed_cases, op) | fixed
            explored = self._generated(
                catalogue.explored_cases, op, settings.seed, self._examples(op, len(fixed))
            )
        fixed |= self._generated(catalogue.fixed_mode_cases, op)
        examples = _EXAMPLES if settings.examples is None else settings.examples
        explored = explored | self._generated(catalogue.explored_mode_cases, op, settings.seed, examples)

        fixed, witnesses, explored = (
            {key: case for mode in Mode if mode in modes for key, case in cases.items() if case.mode is mode}
            for cases in (fixed, witnesses, explored)
        )
        layout = CaseLayout(len(fixed), len(fixed | witnesses), frozenset(witnesses))
        return OpCases(list((fixed | witnesses | explored).values()), layout)

    def start(self, releases: Sequence[str] = ()) -> None:
        """Has the releases import Paddle, without waiting for them."""
        for release in releases or self.pythons:
            with suppress(ConformanceError):  # `session` will raise it again.
                self._worker(release)

    def sessions(self, releases: Sequence[str] = ()) -> dict[str, ReleaseSession]:
        """A release that does not start is `lost`, and must not cost the results of the others."""
        self.start(releases)
        sessions = {}
        for release in releases or self.pythons:
            try:
                sessions[release] = self.session(release)
            except ConformanceError as error:
                self.lost[release] = str(error)
        return sessions

    def session(self, release: str) -> ReleaseSession:
        return ReleaseSession(self._worker(release))

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _worker(self, release: str) -> Worker:
        """A worker that has stopped is replaced."""
        if release in self.lost:
            raise ConformanceError(self.lost[release])
        if release in self._workers and self._workers[release].has_stopped:
            self._workers.pop(release).close()
        if release not in self._workers:
            self._workers[release] = Worker(self.pythons[release], self.settings.device, self.settings.env)
        return self._workers[release]

    def _remember(self, key: object, work: object) -> None:
        """An entry holds only what its run has used, so a run of some modes must not replace that of all."""
        self.cache.put((key, self.settings.modes), work)

    def _recalled(self, key: object) -> Any:
        """A run of some modes can start from the work of a run of all."""
        return self.cache.get((key, self.settings.modes)) or self.cache.get((key, Settings().modes))

    def _generated(self, generate: Callable[..., list[Case]], *arguments: object) -> dict[str, Case]:
        """Returns the cases by their keys."""
        key = generate.__name__, *arguments, provenance.code_digest()
        return self.cache.get_or_make(key, lambda: {case.key: case for case in generate(*arguments)})

    def _examples(self, op: str, fixed: int) -> int:
        if self.settings.examples is not None:
            return self.settings.examples
        if op not in DOMAINS:
            return _EXAMPLES
        return max(_EXAMPLES, (_FEWEST_CASES - fixed) * 3 // 2)  # Some will only repeat the grid.
