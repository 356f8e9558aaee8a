"""What one job process does."""

from collections.abc import Sequence
from typing import NamedTuple

from conformance.errors import ConformanceError
from conformance.generate import catalogue
from conformance.generate.case import Case
from conformance.generate.draw import DOMAINS
from conformance.judge.expected import Expected
from conformance.record.schema import Settings
from conformance.record.store import OpResults
from conformance.reference import registry
from conformance.reference.backend import NumPy, Torch
from conformance.releases.launch import Interpreter
from conformance.run.client import Worker
from conformance.run.op_run import CaseLayout, run_op
from conformance.run.session import ReleaseSession

_EXAMPLES = 50
_FEWEST_CASES = 300


class OpCases(NamedTuple):
    cases: list[Case]
    layout: CaseLayout


class OpRunner:
    """Keeps a worker for each of some releases, and runs one op at a time on them all.

    `witnesses` are the calls in the case files. They are run as cases of their ops.
    """

    def __init__(
        self, pythons: Sequence[Interpreter], settings: Settings, witnesses: Sequence[Case] = ()
    ) -> None:
        self.pythons = {python.name: python for python in pythons}
        self.settings = settings
        self.witnesses = witnesses
        self.backend = Torch("cuda") if settings.device == "cuda" else NumPy()
        self.lost: dict[str, str] = {}  # why a release does not start
        self._sessions: dict[str, ReleaseSession] = {}

    def run(self, op: str, releases: Sequence[str] = ()) -> OpResults:
        """Runs an op on the releases that are named, or else on all."""
        releases = releases or list(self.pythons)
        registry.called_ops.clear()
        cases, layout = self.cases(op)
        answers = [Expected(case, self.backend) for case in cases]
        results = run_op(op, answers, self.sessions(releases), self.backend, layout)
        results.called_ops = sorted(registry.called_ops)
        results.problems |= {release: [why] for release, why in self.lost.items() if release in releases}
        return results

    def cases(self, op: str) -> OpCases:
        by_key = {case.key: case for case in catalogue.fixed_cases(op)}
        witnesses = {}
        if not self.settings.generated_only:
            by_key |= {case.key: case for case in catalogue.written_cases(op)}
            witnesses = {case.key: case for case in self.witnesses if case.op == op}
        fixed = len(by_key)
        by_key |= witnesses
        plain = len(by_key)
        explored = catalogue.explored_cases(op, self.settings.seed, self._examples(op, fixed))
        by_key |= {case.key: case for case in explored}
        return OpCases(list(by_key.values()), CaseLayout(fixed, plain, frozenset(witnesses)))

    def sessions(self, releases: Sequence[str] = ()) -> dict[str, ReleaseSession]:
        """A release that does not start is `lost`, and must not cost the results of the others."""
        sessions = {}
        for release in releases or self.pythons:
            try:
                sessions[release] = self.session(release)
            except ConformanceError as error:
                self.lost[release] = str(error)
        return sessions

    def session(self, release: str) -> ReleaseSession:
        """A worker that has stopped is replaced."""
        if release in self.lost:
            raise ConformanceError(self.lost[release])
        if release in self._sessions and self._sessions[release].worker.has_stopped:
            self._sessions.pop(release).worker.close()
        if release not in self._sessions:
            worker = Worker(self.pythons[release], self.settings.device, self.settings.env)
            self._sessions[release] = ReleaseSession(worker)
        return self._sessions[release]

    def close(self) -> None:
        for session in self._sessions.values():
            session.worker.close()

    def _examples(self, op: str, fixed: int) -> int:
        if self.settings.examples is not None:
            return self.settings.examples
        if op not in DOMAINS:
            return _EXAMPLES
        return max(_EXAMPLES, (_FEWEST_CASES - fixed) * 3 // 2)  # Some will only repeat the grid.
