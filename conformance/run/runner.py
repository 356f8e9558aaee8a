"""What one job process does. It keeps a worker for each release, and takes one op at a time to them all."""

from collections.abc import Sequence

from conformance.errors import ConformanceError
from conformance.generate import catalogue
from conformance.generate.case import Case
from conformance.generate.draw import DOMAINS
from conformance.judge.expected import Expected
from conformance.record.schema import Settings
from conformance.record.store import OpResults
from conformance.reference.backend import NumPy, Torch
from conformance.releases.launch import Interpreter
from conformance.run.client import Worker
from conformance.run.op_run import examine
from conformance.run.session import ReleaseSession
from conformance.triage.known_issues import KnownIssue

_EXAMPLES = 50
_FEWEST_CASES = 300


class OpRunner:
    def __init__(
        self, pythons: Sequence[Interpreter], settings: Settings, known: Sequence[KnownIssue]
    ) -> None:
        self.pythons = {python.name: python for python in pythons}
        self.settings = settings
        self.known = known
        self.backend = Torch("cuda") if settings.device == "cuda" else NumPy()
        self._sessions: dict[str, ReleaseSession] = {}
        self.lost: dict[str, str] = {}  # why a release does not start

    def examine(self, op: str) -> OpResults:
        cases, fixed, settled = self.cases(op)
        part = examine(
            op,
            [Expected(case, self.backend) for case in cases],
            self.sessions(),
            self.known,
            settled={case.key for case in cases[:settled]},
            fixed=fixed,
            backend=self.backend,
        )
        part.problems |= {release: [why] for release, why in self.lost.items()}
        return part

    def cases(self, op: str) -> tuple[list[Case], int, int]:
        """In their order, with how many of them are fixed, and how many do not come from exploration."""
        by_key = {case.key: case for case in catalogue.fixed_cases(op)}
        if not self.settings.generated_only:
            by_key |= {case.key: case for case in catalogue.written_cases(op)}
        fixed = len(by_key)
        if not self.settings.generated_only:
            by_key |= {it.call.key: it.call for it in self.known if it.call and it.call.op == op}
        settled = len(by_key)
        if (examples := self.settings.examples) is None:  # with some to spare, since a few repeat the grid
            examples = max(_EXAMPLES, (_FEWEST_CASES - fixed) * 3 // 2 if op in DOMAINS else 0)
        by_key |= {it.key: it for it in catalogue.explored_cases(op, self.settings.seed, examples)}
        return list(by_key.values()), fixed, settled

    def sessions(self) -> dict[str, ReleaseSession]:
        """A release that does not start is `lost`, and must not cost the results of the others."""
        sessions = {}
        for release in self.pythons:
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
