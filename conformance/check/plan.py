"""What the checks of a call and of a trace have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from conformance.errors import ConformanceError
from conformance.record.schema import Settings
from conformance.record.store import OpResults
from conformance.releases.launch import Interpreter
from conformance.releases.select import Release, acquire
from conformance.run.runner import OpRunner
from conformance.triage import known_issues
from conformance.triage.summary import Triaged, triage


@dataclass
class CheckPlan:
    """The releases to check calls on, how to run them, and the known issues that may explain a failure."""

    releases: Sequence[Release]
    settings: Settings
    case_folders: Sequence[Path] = ()  # those of the user's own known issues
    jobs: int = 1

    def __post_init__(self) -> None:
        if self.case_folders:  # A fault in them is told before the work begins.
            _ = self.known

    @cached_property
    def known(self) -> Sequence[known_issues.KnownIssue]:
        """They take a second to read, and a script without a wrong call has no use for them."""
        return known_issues.load(self.case_folders)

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
