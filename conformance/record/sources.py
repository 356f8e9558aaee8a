"""The runs that can answer a question, and the choice among them."""

import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from conformance import shipped
from conformance.errors import ConformanceError, suggestion
from conformance.globs import select_ops
from conformance.record import lazy, schema
from conformance.releases.table import RECIPES, matching
from conformance.report.matrix import ranges
from conformance.report.tables import counted

LAST_RUN = Path("reports", "latest")
RECORDED = Path("recorded")  # what to give to --run for it

T = TypeVar("T")


class Lacking(ConformanceError):
    """A run does not hold what was asked for. Another may."""


@dataclass(frozen=True)
class Source:
    """A stored run that a command may answer from. It is read only when it is first needed."""

    path: Path
    label: str

    @cached_property
    def _stored(self) -> lazy.StoredRun:
        return lazy.read(self.path)

    @property
    def without_findings(self) -> schema.Run:
        return self._stored.rest

    @cached_property
    def run(self) -> schema.Run:
        """It is for queries. Its coverage may be a mere view of the file, which cannot be written out."""
        return self.run_with(lambda _: True)

    def run_with(self, may_be_wanted: Callable[[lazy.Outline | schema.Finding], bool]) -> schema.Run:
        """The run with only the causes of some findings, which spares work on the others."""
        rest, outlines, finding = self._stored
        causes = {outline.cause for outline in outlines if may_be_wanted(outline)}
        findings = [finding(position) for position, outline in enumerate(outlines) if outline.cause in causes]
        return schema.brought_up_to_date(rest.model_copy(update={"findings": findings}))

    def run_on(self, releases: Collection[str]) -> schema.Run:
        """The run for one who needs the coverage of every op, but only on these releases."""
        coverage: object = self.without_findings.coverage
        if isinstance(coverage, lazy.LazyCoverage):
            return self.run.model_copy(update={"coverage": coverage.only(releases)})
        return self.run

    @property
    def is_recorded(self) -> bool:
        return self.path == shipped.recorded()

    def announce(self, purpose: str = "") -> None:
        size = f"{counted(len(self.without_findings.release_names), 'release')}, {counted(len(self.without_findings.ops), 'op')}"
        hint = ""
        if self == last() and recorded():
            hint = f" `--run {RECORDED}` reads the one that comes with conformance."
        print(
            f"Reading {self.label}{purpose} ({self.without_findings.date[:10]}, {size}).{hint}",
            file=sys.stderr,
        )

    def releases(self, words: Sequence[str]) -> list[str]:
        """Returns the run's releases that these values of --paddle stand for, or all if there are none."""
        names = self.without_findings.release_names
        chosen = set() if words else set(names)
        for word in map(_release_name, words):
            if not (found := matching(word, names)):
                hint = suggestion(word, [*names, "latest", "all"])
                if matching(word, RECIPES):
                    hint = f" Measure it with `conformance run --paddle '{word}'`."
                raise Lacking(
                    f"There is no release {word} in {self.label}, which has {_abridged(names)}.{hint}"
                )
            chosen.update(found)
        return [name for name in names if name in chosen]

    def unmeasured(self, words: Sequence[str]) -> set[str]:
        """Returns the published releases that the words stand for, and that this run lacks."""
        names = self.without_findings.release_names
        return {name for word in words for name in matching(_release_name(word), {*RECIPES, *names})} - set(
            names
        )

    def caveats(self, words: Sequence[str]) -> list[str]:
        """Returns what keeps the run from being a whole answer about these releases."""
        chosen = self.releases(words)
        notes = [
            f"The run is not complete on {release.name}: {release.problems[0].splitlines()[0]}"
            for release in self.without_findings.releases
            if release.problems and (release.name in chosen or not words)
        ]
        if unmeasured := ranges(sorted(self.unmeasured(words)), list(RECIPES)):
            notes.append(f"Not in this run, so nothing is said of {unmeasured}.")
        return notes

    @cached_property
    def spellings(self) -> dict[str, Collection[str]]:
        """By op, the APIs that its cases call."""
        spellings: dict[str, Collection[str]] = dict.fromkeys(self.without_findings.ops, ())
        coverage: object = self.without_findings.coverage
        if isinstance(coverage, lazy.LazyCoverage):
            return spellings | coverage.spellings()
        return spellings | {op: matrix.exercised for op, matrix in self.without_findings.coverage.items()}

    def ops(self, globs: Sequence[str], with_steps: bool = False) -> list[str]:
        """`with_steps` also matches the ops that only the failing programs of the run call."""
        named = (
            [op for outline in self._stored.outlines for op in outline.ops] if with_steps and globs else []
        )
        try:
            return (
                select_ops(globs, dict.fromkeys(named, ()) | self.spellings)
                if globs
                else sorted(self.without_findings.ops)
            )
        except ConformanceError as error:
            raise Lacking(f"In {self.label}: {error}") from None

    def ids(self) -> list[str]:
        return [outline.id for outline in self._stored.outlines]

    def findings(self, name: str) -> list[schema.Finding]:
        """Returns the finding that has this id, or those that replace it."""
        name = name.strip()
        names = {name, name.partition(".")[0]}
        run = self.run_with(
            lambda outline: not names.isdisjoint([outline.id, outline.cause, *outline.replaces])
        )
        if found := run.findings_named(name):
            return found
        ids = self.ids()
        longer = next((f" Did you mean {other}?" for other in ids if name in other), "")
        raise Lacking(f"There is no finding {name} in {self.label}.{suggestion(name, ids, 0.75) or longer}")


def last() -> Source:
    return Source(LAST_RUN, f"the last run in {LAST_RUN}")


def recorded() -> list[Source]:
    """Returns the recorded run, or nothing in a checkout that has none."""
    return [Source(path, "the recorded run")] if (path := shipped.recorded()).exists() else []


def candidates(given: Path | None) -> list[Source]:
    """Returns what `--run` names, or else the last local run and then the recorded one."""
    if given == RECORDED and not given.exists() and recorded():
        return recorded()
    if given:
        return [Source(given, f"the run in {given}")]
    if (LAST_RUN / schema.FILE).exists():
        return [last(), *recorded()]
    return recorded() or [last()]


def choose(among: Iterable[T], shortfall: Callable[[T], int]) -> T:
    """Returns the first that has all that was asked for, or else the one that comes closest.

    `shortfall` counts what one misses, and raises `Lacking` if it cannot answer at all.
    """
    incomplete, reasons = [], []
    for option in among:
        try:
            missed = shortfall(option)
        except Lacking as lack:
            reasons.append(str(lack))
            continue
        if not missed:
            return option
        incomplete.append((missed, option))
    if not incomplete:
        raise ConformanceError("\n".join(dict.fromkeys(reasons)))
    _, closest = min(incomplete, key=itemgetter(0))
    return closest


def _release_name(word: str) -> str:
    """`mine=PATH`, as it was given to `run`, stands for `mine`."""
    return word.strip().partition("=")[0] if word.strip()[:1].isalpha() else word.strip()


def _abridged(names: Sequence[str]) -> str:
    if len(names) > 8:
        return f"{len(names)} from {names[0]} to {names[-1]}"
    return ", ".join(names) or "none"
