"""The runs that can answer a question, and the choice among them."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from conformance import shipped
from conformance.errors import ConformanceError, suggestion
from conformance.globs import select_ops
from conformance.record import schema
from conformance.releases.select import matching
from conformance.releases.table import RECIPES
from conformance.report.matrix import ranges
from conformance.report.tables import counted

LAST_RUN = Path("reports", "latest")
RECORDED = Path("recorded")  # what to give to --run for it

T = TypeVar("T")


class Lacking(ConformanceError):
    """A run does not hold what was asked for. Another may."""


@dataclass(frozen=True)
class Source:
    path: Path
    label: str

    @cached_property
    def run(self) -> schema.Run:
        return schema.read(self.path)

    @property
    def is_recorded(self) -> bool:
        return self.path == shipped.recorded()

    def announce(self, purpose: str = "") -> None:
        size = f"{counted(len(self.run.release_names), 'release')}, {counted(len(self.run.ops), 'op')}"
        hint = (
            f" `--run {RECORDED}` reads the one that comes with conformance."
            if self == last() and recorded()
            else ""
        )
        print(f"Reading {self.label}{purpose} ({self.run.date[:10]}, {size}).{hint}", file=sys.stderr)

    def releases(self, words: Sequence[str]) -> list[str]:
        """Those that the words stand for here. No words stand for all."""
        names = self.run.release_names
        chosen = set() if words else set(names)
        for word in map(_name, words):
            if not (found := matching(word, names)):
                hint = suggestion(word, [*names, "latest", "all"])
                if matching(word, RECIPES):
                    hint = f" Measure it with `conformance run --paddle '{word}'`."
                raise Lacking(f"There is no release {word} in {self.label}, which has {_some(names)}.{hint}")
            chosen.update(found)
        return [name for name in names if name in chosen]

    def unmeasured(self, words: Sequence[str]) -> set[str]:
        """The published releases that the words stand for, and that this run lacks."""
        names = self.run.release_names
        return {name for word in words for name in matching(_name(word), {*RECIPES, *names})} - set(names)

    def caveats(self, words: Sequence[str]) -> list[str]:
        """What keeps the run from being a whole answer about these releases."""
        chosen = self.releases(words)
        notes = [
            f"The run is not complete on {it.name}: {it.problems[0].splitlines()[0]}"
            for it in self.run.releases
            if it.problems and (it.name in chosen or not words)
        ]
        unmeasured = ranges(sorted(self.unmeasured(words)), list(RECIPES))
        return notes + [f"Not in this run, so nothing is said of {unmeasured}."] * bool(unmeasured)

    def ops(self, globs: Sequence[str]) -> list[str]:
        spellings = dict.fromkeys(self.run.ops, ()) | {
            op: it.exercised for op, it in self.run.coverage.items()
        }
        try:
            return select_ops(globs, spellings)
        except ConformanceError as error:
            raise Lacking(f"In {self.label}: {error}") from None

    def finding(self, name: str) -> schema.Finding:
        findings = {it.id: it for it in self.run.findings}
        if (name := name.strip()) not in findings:
            longer = next((f" Did you mean {it}?" for it in findings if name in it), "")
            hint = suggestion(name, findings) or longer
            raise Lacking(f"There is no finding {name} in {self.label}.{hint}")
        return findings[name]


def last() -> Source:
    return Source(LAST_RUN, f"the last run in {LAST_RUN}")


def recorded() -> list[Source]:
    """Empty in a checkout that has none."""
    return [Source(path, "the recorded run")] if (path := shipped.recorded()).exists() else []


def candidates(given: Path | None) -> list[Source]:
    """What `--run` names, or else the last local run and then the recorded one."""
    if given == RECORDED and not given.exists() and recorded():
        return recorded()
    if given:
        return [Source(given, f"the run in {given}")]
    return [last()] * (LAST_RUN / schema.FILE).exists() + recorded() or [last()]


def choose(among: Iterable[T], shortfall: Callable[[T], int]) -> T:
    """The first that has all that was asked for, or else the one that comes closest.

    `shortfall` counts what one misses, and raises `Lacking` if it cannot answer at all.
    """
    partial, reasons = [], []
    for it in among:
        try:
            if not (missed := shortfall(it)):
                return it
            partial.append((missed, it))
        except Lacking as lack:
            reasons.append(str(lack))
    if not partial:
        raise ConformanceError("\n".join(dict.fromkeys(reasons)))
    return min(partial, key=lambda pair: pair[0])[1]


def _name(word: str) -> str:
    """`mine=PATH`, as it was given to `run`, stands for `mine`."""
    return word.strip().partition("=")[0] if word.strip()[:1].isalpha() else word.strip()


def _some(names: Sequence[str]) -> str:
    if len(names) > 8:
        return f"{len(names)} from {names[0]} to {names[-1]}"
    return ", ".join(names) or "none"
