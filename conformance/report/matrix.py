"""Which release has which finding, as the marks of a matrix and in words."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from conformance.judge.verdicts import Verdict
from conformance.record.ranges import Range, whole_range
from conformance.record.ranges import status as status
from conformance.record.schema import Finding
from conformance.releases.table import POSITIONS, RECIPES, is_numbered

MARKS = {"affected": "X", "unaffected": ".", "absent": "-", "masked": "?"}
LEGEND = "X has it   . does not   - lacks the API or kernel   ? fails under another finding"

_PUBLISHED = list(RECIPES)
_GAPS_NAMED = 3


def ranges(chosen: Sequence[str], releases: Sequence[str]) -> str:
    """`chosen` in runs of neighbours. A run is written as a range only if no release within it was left out."""
    return ", ".join(_spans([name for name in releases if name in chosen]))


def history(finding: Finding, releases: Sequence[str]) -> str:
    """The range of the finding as a whole, in words."""
    return range_text(whole_range(finding, releases))


def range_text(span: Range) -> str:
    """Such as "2.2.0–2.4.2, fixed in 2.5.0, back in 3.0.0–3.3.1". It claims nothing beyond the run's releases.

    "In" names the very release. It becomes "by" where the one before was not run, or could not show the finding.
    """
    finding, affected, decided = span.finding, span.having("affected"), span.decided
    numbered = [name for name in span.statuses if is_numbered(name)]
    phrases: list[str] = []
    previous = ""
    for is_affected, group in groupby(decided, affected.__contains__):
        names = list(group)
        when = "by" if previous and _between(previous, names[0]) else "in"
        if is_affected:
            returning = "seen" if finding.environment else "back"
            phrases.append(
                f"{returning} {when} {_stretch(names, span)}" if phrases else _stretch(names, span)
            )
        elif phrases:
            phrases.append(_ending(span, names[0], when))
        previous = names[-1]
    if previous in affected:
        phrases += _why_undecided(numbered[numbered.index(previous) + 1 :], span)
    user_builds = [name for name in span.statuses if name not in numbered]
    also = "also " if phrases else ""
    phrases += [also + name for name in user_builds if name in affected]
    if phrases:
        phrases += [f"not in {name}" for name in user_builds if span.statuses[name] == "unaffected"]
    if finding.environment:
        phrases.append(f"goes with {finding.environment.phrase}")
    if finding.intermittent:
        is_crash = finding.symptom is Verdict.CRASH
        phrases.append("comes and goes by chance" if is_crash else "its output varies between runs")
    return ", ".join(phrases)


def series_of(release: str) -> str:
    """Such as "2.5" for 2.5.1."""
    return release.rpartition(".")[0]


def _ending(span: Range, release: str, when: str) -> str:
    """What is said of the first release that is free of a finding."""
    if release in span.fixed_in:
        return f"fixed {when} {release}"
    if span.finding.kind == "change" and not span.finding.environment:
        return f"changed {when} {release}"
    return f"not seen {when} {release}"


def _stretch(affected: Sequence[str], span: Range) -> str:
    """Releases with none between them that is known to be free of the finding."""
    releases = span.statuses
    *others, last = _spans(affected)
    between = [name for pair in pairwise(affected) for name in _between(*pair)]
    remarks = _why_undecided(between, span) if set(between) & set(releases) else []
    if missing := [name for name in between if name not in releases]:
        gaps = _series_spans(missing)
        remarks.append(f"{', '.join(gaps) if len(gaps) <= _GAPS_NAMED else 'those between'} not run")
    text = f"{', '.join(others)} and {last}" if others else last
    return f"{text} ({'; '.join(remarks)})" if remarks else text


def _why_undecided(names: Sequence[str], span: Range) -> list[str]:
    """Why some of these releases could not show the finding."""
    reasons = {"call unavailable in": span.having("absent"), "masked in": span.having("masked")}
    return [f"{words} {found}" for words, unable in reasons.items() if (found := ranges(unable, names))]


def _between(first: str, last: str) -> list[str]:
    """The published releases. One that is newer than the table may have others before it."""
    if last not in POSITIONS:
        return [
            *_PUBLISHED[POSITIONS.get(first, len(POSITIONS)) + 1 :],
            f"any between {_PUBLISHED[-1]} and {last}",
        ]
    return _PUBLISHED[POSITIONS[first] + 1 : POSITIONS[last]]


def _spans(names: Sequence[str]) -> list[str]:
    """Each run of releases that were published one after another, as a range."""
    spans: list[list[str]] = []
    for name in names:
        if spans and name in POSITIONS and POSITIONS.get(spans[-1][-1]) == POSITIONS[name] - 1:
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
