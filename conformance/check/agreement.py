"""Tells whether two releases agree on a script, apart from chance, the clock and NumPy."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from conformance.check.printout import Printout, steady_parts, without_paddles_words
from conformance.check.runner import Ending
from conformance.check.source import asserts_something
from conformance.check.stand_in import precision
from conformance.worker.script import ARRAYS, CLOCK, PLAIN

_MOST_RUNS = 5  # on each side; a coin repeats on both, and differs between them, once in 500 checks
_PATIENCE = 120  # seconds that the runs of one side may take before a further one is given up


class Side:
    """The runs of the script on one release, or on the reference. All but the first have a distorted clock."""

    def __init__(self, name: str, run: Callable[[str], Ending]) -> None:
        self.name = name
        self._run = run
        self._seconds = 0.0
        self.first = run(PLAIN)
        self.runs = [self.first]

    @property
    def printouts(self) -> list[Printout]:
        return [run.printout for run in self.runs]

    @property
    def ends_alike(self) -> bool:
        return all(bool(run.kind) == bool(self.first.kind) for run in self.runs)

    @property
    def may_rerun(self) -> bool:
        return len(self.runs) < _MOST_RUNS and self._seconds < _PATIENCE

    def rerun(self) -> None:
        started = time.monotonic()
        self.runs.append(self._run(CLOCK))
        self._seconds += time.monotonic() - started

    def second(self) -> Ending:
        if len(self.runs) == 1:
            self.rerun()
        return self.runs[1]

    @cached_property
    def arrays(self) -> dict[str, str]:
        """These take a run of their own, so that the wrappers that note them cannot change a verdict."""
        return dict(self._run(ARRAYS).arrays)


class Comparison(NamedTuple):
    """The sides agree if there is neither a difference nor an obstacle."""

    difference: str = ""
    obstacle: str = ""  # why they cannot be compared
    note: str = ""  # what was left out


def compare(one: Side, other: Side, source: str) -> Comparison:
    """A difference stands only if it outlasts further runs of both, and NumPy does not explain it."""
    found = compare_runs(one, other, source)
    while found.difference and (rerunnable := [side for side in (one, other) if side.may_rerun]):
        min(rerunnable, key=lambda side: len(side.runs)).rerun()
        found = compare_runs(one, other, source)
    if found.difference and (note := numpy_difference(one, other)):
        found = compare_runs(one, other, source, dtypes=False)._replace(note=note)
        if found.difference:
            return Comparison(obstacle="NumPy gives the releases different inputs", note=note)
    return found


def compare_runs(one: Side, other: Side, source: str, dtypes: bool = True) -> Comparison:
    """Goes by the runs that were made so far."""
    if bool(one.first.kind) != bool(other.first.kind):
        if not (one.ends_alike and other.ends_alike):
            return Comparison(obstacle="whether the script finishes varies from run to run")
        fails, finishes = (one, other) if one.first.kind else (other, one)
        return Comparison(f"the script finishes on {finishes.name} and not on {fails.name}")
    mine, theirs = without_paddles_words(*steady_parts(one.printouts, other.printouts), source)
    note = left_out(mine) or left_out(theirs)
    if not dtypes:
        mine, theirs = mine.without_dtypes(), theirs.without_dtypes()
    if tokens := mine.first_difference(theirs, precision(source)):
        return Comparison(f"{one.name} prints {tokens[0]} where {other.name} prints {tokens[1]}", note=note)
    return Comparison(obstacle=emptiness(mine, source), note=note)


def emptiness(printout: Printout, source: str) -> str:
    """Why it proves nothing that another printout is like this one, if it proves nothing."""
    if printout.has_results or asserts_something(source):
        return ""
    if printout.gaps:
        return "no result that the script prints is steady"
    return "the script prints no result and asserts nothing"


def left_out(printout: Printout) -> str:
    if not printout.gaps:
        return ""
    rows = {row for row, _ in printout.gaps}
    return (
        f"Not compared, on {len(rows):,} of {len(printout.lines):,} printed lines:"
        " what depends on chance, on the clock or on Paddle's wording."
    )


def numpy_difference(one: Side, other: Side) -> str:
    """Describes an array that the script hands to Paddle in two dtypes because NumPy 2 promotes otherwise."""
    if len({side.first.numpy.partition(".")[0] for side in (one, other)} - {""}) < 2:
        return ""
    for event, dtype in one.arrays.items():
        if other.arrays.get(event, dtype) == dtype:
            continue
        direction, _, place = event.partition(" ")
        if direction == "out":  # Paddle made the first difference, and later ones may follow from it.
            return ""
        return (
            f"{place} hands Paddle {dtype} under NumPy {one.first.numpy} ({one.name}) and"
            f" {other.arrays[event]} under NumPy {other.first.numpy} ({other.name})."
            " That is NumPy's doing, so dtypes are not compared. Name the dtype there."
        )
    return ""
