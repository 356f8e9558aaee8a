"""An intended change in words. Which side of it a release is on must never be left to guesswork."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from conformance.judge.verdicts import Verdict
from conformance.record.ranges import whole_range
from conformance.record.schema import Finding
from conformance.releases.table import POSITIONS

# A title says what the affected releases do. One with these words says first what the others do.
_TELLS_BOTH_SIDES = "where it used to"
_PARTS = {Verdict.WRONG_SHAPE: r"shape \[.*?\]", Verdict.WRONG_DTYPE: r"\((\w+), shape"}


class _Turn(NamedTuple):
    """The two releases between which a change came."""

    old: str
    new: str

    @property
    def before(self) -> str:
        are_neighbours = self.old in POSITIONS and POSITIONS.get(self.new) == POSITIONS[self.old] + 1
        return f"before {self.new}" if are_neighbours else f"up to {self.old}"


def dated_title(finding: Finding, releases: Sequence[str]) -> str:
    """The title of a change with the releases that it is true of. Other findings keep their titles."""
    if finding.kind != "change":
        return finding.title
    turn = _last_turn(finding, releases)
    if _TELLS_BOTH_SIDES in finding.title:
        when = (
            f"from {turn.new}" if turn and turn.old in finding.affected else f"after {finding.affected[-1]}"
        )
    elif turn:
        when = turn.before if turn.old in finding.affected else f"from {turn.new}"
    else:
        when = f"on {finding.affected[-1]}"
    return f"{when[0].upper()}{when[1:]}, {finding.title}"


def before_and_after(finding: Finding, releases: Sequence[str]) -> str:
    """What a change did to its witness, such as "before 2.5.0: shape [1], from 2.5.0: shape []".

    It is empty for other findings, and where the run does not have both sides of the change.
    """
    if finding.kind != "change" or not (turn := _last_turn(finding, releases)):
        return ""
    [seen] = (finding.observations[name] for name in turn if name in finding.affected)
    # A wrong shape or dtype is observed without the elements, so the other side leaves them out too.
    parts = re.findall(_PARTS.get(seen.symptom, ".+"), finding.expected)
    before, after = seen.observed, "; ".join(parts) or finding.expected
    if turn.new in finding.affected:
        before, after = after, before
    return f"{turn.before}: {before.rstrip('.')}, from {turn.new}: {after}"


def _last_turn(finding: Finding, releases: Sequence[str]) -> _Turn | None:
    turns = [
        _Turn(old, new)
        for old, new in pairwise(whole_range(finding, releases).decided)
        if (old in finding.affected) != (new in finding.affected)
    ]
    return turns[-1] if turns else None
