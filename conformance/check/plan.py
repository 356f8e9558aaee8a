"""What the checks of a call and of a trace have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from conformance.errors import ConformanceError
from conformance.record.schema import Settings
from conformance.record.store import OpResults
from conformance.releases.launch import Interpreter
from conformance.releases.select import Release, acquire
from conformance.run.runner import OpRunner
from conformance.triage.known_issues import KnownIssue
from conformance.triage.summary import Triaged, triage


@dataclass
class CheckPlan:
    """The releases to check calls on, how to run them, and the known issues that may explain a failure."""

    releases: Sequence[Release]
    settings: Settings
    known: Sequence[KnownIssue]
    jobs: int = 1

    @contextmanager
    def acquire(self) -> Iterator[tuple[list[Interpreter], list[str]]]:
        """Yields the interpreters of the releases that can be installed, and why the others cannot."""
        unavailable: dict[str, str] = {}
        with acquire(self.releases, unavailable) as pythons:
            if not pythons:
                raise ConformanceError("\n".join(unavailable.values()))
            yield pythons, list(unavailable.values())

    def runner_factory(self, pythons: Sequence[Interpreter]) -> Callable[[], OpRunner]:
        """Returns a function that can be sent to a job process, to make its runner there."""
        return partial(OpRunner, pythons, self.settings)

    def triage(self, parts: Sequence[OpResults], releases: Sequence[str]) -> Triaged:
        ran = [name for name in releases if any(name in part.environments for part in parts)]
        return triage(parts, ran, self.known)
