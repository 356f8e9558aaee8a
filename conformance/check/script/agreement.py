"""Tells whether two releases agree on a script, apart from chance, the clock and NumPy."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from conformance.check.script.result import ScriptResult
from conformance.check.script.source import asserts_something
from conformance.check.script.stdout import Stdout, steady_parts, without_paddles_wording
from conformance.judge.tolerance import coarsest_float
from conformance.reference.dtypes import ALL, DType
from conformance.worker.script import ARRAYS, CLOCK, PLAIN

_MAX_RUNS = 5  # A coin repeats so often on two releases, and differs between them, once in 500 checks.
_MAX_RERUN_SECONDS = 120  # Past this, a release is not run again.


class ScriptRuns:
    """The runs of the script on one release, or on the reference. All but the first have a distorted clock."""

    def __init__(
        self, name: str, run_variant: Callable[[str], ScriptResult], first: ScriptResult | None = None
    ) -> None:
        self.name = name
        self._run_variant = run_variant
        self._rerun_seconds = 0.0
        self.first = first or run_variant(PLAIN)
        self.results = [self.first]

    @property
    def stdouts(self) -> list[Stdout]:
        return [result.stdout for result in self.results]

    @property
    def ends_alike(self) -> bool:
        """Whether the script finished in all the runs so far, or in none."""
        return all(result.finished == self.first.finished for result in self.results)

    @property
    def may_rerun(self) -> bool:
        return len(self.results) < _MAX_RUNS and self._rerun_seconds < _MAX_RERUN_SECONDS

    def rerun(self) -> None:
        started = time.monotonic()
        self.results.append(self._run_variant(CLOCK))
        self._rerun_seconds += time.monotonic() - started

    def second(self) -> ScriptResult:
        """Returns the second run, and makes it if need be."""
        if len(self.results) == 1:
            self.rerun()
        return self.results[1]

    @cached_property
    def with_arrays(self) -> ScriptResult:
        """A run that logs NumPy arrays. It is kept apart, so that the logging cannot change a verdict."""
        return self._run_variant(ARRAYS)


class Agreement(NamedTuple):
    """Two releases agree if there is neither a difference nor an obstacle."""

    difference: str = ""
    obstacle: str = ""  # why they cannot be compared
    note: str = ""  # what was left out
    is_silent: bool = False  # whether the obstacle is only that there is nothing to compare


def compare(one: ScriptRuns, other: ScriptRuns, source: str, precision: DType) -> Agreement:
    """A difference stands only if it outlasts further runs of both, and NumPy does not explain it."""
    compared = compare_so_far(one, other, source, precision)
    while compared.difference and (rerunnable := [runs for runs in (one, other) if runs.may_rerun]):
        min(rerunnable, key=lambda runs: len(runs.results)).rerun()
        compared = compare_so_far(one, other, source, precision)
    if not compared.difference:
        return compared
    precision = precision_of_inputs(one, other, precision)
    compared = compare_so_far(one, other, source, precision)
    if compared.difference and (note := numpy_difference(one, other)):
        compared = compare_so_far(one, other, source, precision, compare_dtypes=False)._replace(note=note)
        if compared.difference:
            return Agreement(obstacle="NumPy gives the releases different inputs", note=note)
    return compared


def compare_so_far(
    one: ScriptRuns, other: ScriptRuns, source: str, precision: DType, compare_dtypes: bool = True
) -> Agreement:
    """Goes by the runs that were made so far, and starts none."""
    if one.first.finished != other.first.finished:
        if not (one.ends_alike and other.ends_alike):
            return Agreement(obstacle="whether the script finishes varies from run to run")
        finishes, fails = (one, other) if one.first.finished else (other, one)
        return Agreement(f"the script finishes on {finishes.name} and not on {fails.name}")
    left, right = without_paddles_wording(*steady_parts(one.stdouts, other.stdouts), source)
    note = left_out_note(left) or left_out_note(right)
    if not compare_dtypes:
        left, right = left.without_dtypes(), right.without_dtypes()
    if difference := left.first_difference(right, precision):
        on_one, on_other = difference
        return Agreement(f"{one.name} prints {on_one} where {other.name} prints {on_other}", note=note)
    return Agreement(obstacle=vacuous_reason(left, source), note=note, is_silent=True)


def vacuous_reason(stdout: Stdout, source: str) -> str:
    """Says why matching this output proves nothing. It is empty if a match does prove something."""
    if stdout.has_results or asserts_something(source):
        return ""
    if stdout.gaps:
        return "no result that the script prints is steady"
    return "the script prints no result and asserts nothing"


def left_out_note(stdout: Stdout) -> str:
    if not stdout.gaps:
        return ""
    rows = {row for row, _ in stdout.gaps}
    return (
        f"Not compared, on {len(rows):,} of {len(stdout.lines):,} printed lines:"
        " what depends on chance, on the clock or on Paddle's wording."
    )


def precision_of_inputs(one: ScriptRuns, other: ScriptRuns, precision: DType) -> DType:
    """Coarsens the precision if NumPy 1 and NumPy 2 hand Paddle other values.

    One of them may have rounded to float32 what the other kept in float64, whatever the dtype of the tensor.
    """
    if not _numpy_promotes_otherwise(one, other):
        return precision
    if one.with_arrays.input_checksum == other.with_arrays.input_checksum:
        return precision
    names = {*one.with_arrays.array_dtypes.values(), *other.with_arrays.array_dtypes.values()}
    return coarsest_float([precision, DType.float32, *(dtype for dtype in ALL if dtype.value in names)])


def numpy_difference(one: ScriptRuns, other: ScriptRuns) -> str:
    """Describes an array that the script hands to Paddle in two dtypes because NumPy 2 promotes otherwise."""
    if not _numpy_promotes_otherwise(one, other):
        return ""
    for event, dtype in one.with_arrays.array_dtypes.items():
        other_dtype = other.with_arrays.array_dtypes.get(event, dtype)
        if other_dtype == dtype:
            continue
        direction, _, place = event.partition(" ")
        if direction == "out":  # Paddle made the first difference, and later ones may follow from it.
            return ""
        return (
            f"{place} hands Paddle {dtype} under NumPy {one.first.numpy_version} ({one.name}) and"
            f" {other_dtype} under NumPy {other.first.numpy_version} ({other.name})."
            " That is NumPy's doing, so dtypes are not compared. Name the dtype there."
        )
    return ""


def _numpy_promotes_otherwise(one: ScriptRuns, other: ScriptRuns) -> bool:
    major_versions = {runs.first.numpy_version.partition(".")[0] for runs in (one, other)} - {""}
    return len(major_versions) > 1
