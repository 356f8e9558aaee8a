"""What the options of a pytest session stand for."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

import pytest

from conformance.errors import ConformanceError
from conformance.record import sources
from conformance.record.ranges import range_in
from conformance.record.schema import Finding, Settings
from conformance.releases import home
from conformance.releases.select import Release, select
from conformance.releases.table import is_numbered
from conformance.report.matrix import range_text
from conformance.system import can_run_paddle, require_linux

if TYPE_CHECKING:
    from conformance.testing.release import PaddleRelease

_KEY = pytest.StashKey["Session"]()


@contextmanager
def as_failure() -> Iterator[None]:
    """Fails the test on an error of ours, whose message needs no traceback."""
    try:
        yield
    except ConformanceError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@contextmanager
def as_collection_error() -> Iterator[None]:
    try:
        yield
    except (ConformanceError, OSError) as error:
        raise pytest.Collector.CollectError(str(error)) from None


class Session:
    """The releases, the settings and the run that the --paddle options name. Each is worked out on first use."""

    def __init__(self, config: pytest.Config) -> None:
        self.option = config.option

    @classmethod
    def of(cls, config: pytest.Config) -> "Session":
        return config.stash.setdefault(_KEY, cls(config))

    @cached_property
    def releases(self) -> list[Release]:
        """Nothing is downloaded unless --paddle asks for it."""
        specifiers = self.option.conformance_paddle
        if not specifiers and can_run_paddle():
            specifiers = [f"current={sys.executable}"] if find_spec("paddle") else home.installed_versions()
        if not specifiers:
            return []
        with as_collection_error():
            require_linux("--paddle")
            return select(specifiers)

    @cached_property
    def settings(self) -> Settings:
        given = {"seed": self.option.paddle_seed, "examples": self.option.paddle_examples}
        if any(value and value < 0 for value in given.values()):
            raise ConformanceError("--paddle-seed and --paddle-examples must be at least 0.")
        return Settings(**{name: value for name, value in given.items() if value is not None})

    @cached_property
    def source(self) -> sources.Source | None:
        """This is never the last local run, which would make a suite depend on what was tried before."""
        given = self.option.paddle_run
        return next(iter(sources.candidates(given) if given else sources.recorded()), None)

    def measured(self, release: "PaddleRelease") -> list[Finding]:
        """Returns the findings that the run saw on this release."""
        if not self.source:
            return []
        name = self._name_in_the_run(release)
        return [finding for finding in self.source.run.findings if name in finding.affected]

    def expectation(self, release: "PaddleRelease", marker: pytest.Mark) -> pytest.MarkDecorator | None:
        """Turns a `paddle_bug` marker into an `xfail` one, if its finding was seen on this release."""
        if len(marker.args) != 1 or not isinstance(marker.args[0], str) or set(marker.kwargs) - {"raises"}:
            raise ConformanceError("paddle_bug takes the id of one finding, and perhaps raises=.")
        if not self.source:
            raise ConformanceError("paddle_bug needs a run, and there is no recorded one. Give --paddle-run.")
        name = self._name_in_the_run(release)
        findings = [finding for finding in self.source.findings(marker.args[0]) if name in finding.affected]
        if not findings:
            return None
        return pytest.mark.xfail(
            reason="; ".join(self.described(finding.id, finding.title) for finding in findings),
            raises=marker.kwargs.get("raises", AssertionError),
            strict=not any(finding.intermittent for finding in findings),
        )

    def described(self, name: str, title: str, op: str = "") -> str:
        """Names a finding with the releases on which the run saw it, in `op` if one is given."""
        if self.source:
            run = self.source.run
            for finding in run.findings_named(name):
                if not op or op in finding.ops:
                    where = f"in {op}: " if op else ""
                    return f"{name}: {title} ({where}{range_text(range_in(finding, run, [op]))})"
        return f"{name}: {title}"

    def _name_in_the_run(self, release: "PaddleRelease") -> str:
        """A Python of the user's may hold the very build that was measured under its number."""
        records = self.source.run.releases if self.source else []
        builds = {(env.paddle, env.commit): record.name for record in records if (env := record.environment)}
        if is_numbered(release.name):
            return release.name
        return builds.get((release.environment.paddle, release.environment.commit), release.name)
