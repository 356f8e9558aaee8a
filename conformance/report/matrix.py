"""Which release has which finding, as the marks of a matrix and in words."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from conformance.record.schema import Finding
from conformance.releases.table import RECIPES, is_numbered

MARKS = {"affected": "X", "unaffected": ".", "absent": "-", "masked": "?"}
LEGEND = "X has it   . does not   - lacks the API or kernel   ? fails under another finding"

_PUBLISHED = list(RECIPES)
_POSITIONS = {name: position for position, name in enumerate(_PUBLISHED)}
_GAPS_NAMED = 3


def status(finding: Finding, release: str) -> str:
    return next(name for name in MARKS if release in getattr(finding, name))


def ranges(chosen: Sequence[str], releases: Sequence[str]) -> str:
    """`chosen` in runs of neighbours. A run is written as a range only if no release within it was left out."""
    return ", ".join(_spans([name for name in releases if name in chosen]))


def history(finding: Finding, releases: Sequence[str]) -> str:
    """Such as "2.2.0–2.4.2, fixed in 2.5.0, back in 3.0.0–3.3.1". It claims nothing beyond `releases`.

    "In" names the very release. It becomes "by" where the one before was not run, or could not show the finding.
    """
    numbered = [name for name in releases if is_numbered(name)]
    decided = [name for name in numbered if name in finding.affected or name in finding.unaffected]
    phrases: list[str] = []
    previous = ""
    for is_affected, group in groupby(decided, finding.affected.__contains__):
        names = list(group)
        when = "by" if previous and _between(previous, names[0]) else "in"
        if is_affected:
            stretch = _stretch(names, finding, releases)
            returning = "seen" if finding.environment else "back"
            phrases.append(f"{returning} {when} {stretch}" if phrases else stretch)
        elif phrases:
            phrases.append(f"{_ending(finding)} {when} {names[0]}")
        previous = names[-1]
    if previous in finding.affected:
        phrases += _why_undecided(numbered[numbered.index(previous) + 1 :], finding)
    user_builds = [name for name in releases if name not in numbered]
    also = "also " if phrases else ""
    phrases += [also + name for name in user_builds if name in finding.affected]
    if phrases:
        phrases += [f"not in {name}" for name in user_builds if name in finding.unaffected]
    if finding.environment:
        phrases.append(f"goes with {finding.environment.phrase}")
    return ", ".join(phrases)


def series_of(release: str) -> str:
    """Such as "2.5" for 2.5.1."""
    return release.rpartition(".")[0]


def _ending(finding: Finding) -> str:
    if finding.environment:
        return "not seen"
    return "changed" if finding.kind == "change" else "fixed"


def _stretch(affected: Sequence[str], finding: Finding, releases: Sequence[str]) -> str:
    """Releases with none between them that is known to be free of the finding."""
    *others, last = _spans(affected)
    between = [name for pair in pairwise(affected) for name in _between(*pair)]
    remarks = _why_undecided(between, finding) if set(between) & set(releases) else []
    if missing := [name for name in between if name not in releases]:
        gaps = _series_spans(missing)
        remarks.append(f"{', '.join(gaps) if len(gaps) <= _GAPS_NAMED else 'those between'} not run")
    text = f"{', '.join(others)} and {last}" if others else last
    return f"{text} ({'; '.join(remarks)})" if remarks else text


def _why_undecided(names: Sequence[str], finding: Finding) -> list[str]:
    """Why some of these releases could not show the finding."""
    reasons = {"call unavailable in": finding.absent, "masked in": finding.masked}
    return [f"{words} {found}" for words, unable in reasons.items() if (found := ranges(unable, names))]


def _between(first: str, last: str) -> list[str]:
    """The published releases. One that is newer than the table may have others before it."""
    if last not in _POSITIONS:
        return [
            *_PUBLISHED[_POSITIONS.get(first, len(_POSITIONS)) + 1 :],
            f"any between {_PUBLISHED[-1]} and {last}",
        ]
    return _PUBLISHED[_POSITIONS[first] + 1 : _POSITIONS[last]]


def _spans(names: Sequence[str]) -> list[str]:
    """Each run of releases that were published one after another, as a range."""
    spans: list[list[str]] = []
    for name in names:
        if spans and name in _POSITIONS and _POSITIONS.get(spans[-1][-1]) == _POSITIONS[name] - 1:
            spans[-1].append(name)
        else:
            spans.append([name])
    return [f"{span[0]}–{span[-1]}" if len(span) > 1 else span[0] for span in spans]


def _series_spans(names: Sequence[str]) -> list[str]:
    """As `_spans`, but "2.5" for all of 2.5.x."""
    incomplete = {series_of(name) for name in _PUBLISHED if name not in names}
    spans = []
    for span in _spans(names):
        ends = span.split("–")
        series = [series_of(name) for name in ends]
        is_whole = len(ends) > 1 and incomplete.isdisjoint(series)
        spans.append("–".join(dict.fromkeys(series)) if is_whole else span)
    return spans
