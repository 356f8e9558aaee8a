"""Which release has which finding, as the marks of a matrix and in words."""

from collections.abc import Sequence
from itertools import groupby

from conformance.releases.table import RECIPES
from conformance.run.record import Finding

MARKS = {"affected": "X", "unaffected": ".", "absent": "-", "masked": "?"}
LEGEND = "X has it   . does not   - lacks the API or kernel   ? fails there for another reason"


def status(finding: Finding, release: str) -> str:
    return next(name for name in MARKS if release in getattr(finding, name))


def ranges(chosen: Sequence[str], releases: Sequence[str]) -> str:
    """`chosen` in runs of neighbours. A run is written as a range only if no release within it was left out."""
    place = {name: at for at, name in enumerate(RECIPES)}
    ordered = [name for name in releases if name in chosen]
    runs = groupby(enumerate(ordered), lambda it: place[it[1]] - it[0] if it[1] in place else it[1])
    spans = [[name for _, name in run] for _, run in runs]
    return ", ".join(f"{span[0]}–{span[-1]}" if len(span) > 2 else ", ".join(span) for span in spans)
