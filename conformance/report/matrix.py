"""Which release has which finding, as the marks of a matrix and in words."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from conformance.record.schema import Finding
from conformance.releases.table import RECIPES, is_numbered

MARKS = {"affected": "X", "unaffected": ".", "absent": "-", "masked": "?"}
LEGEND = "X has it   . does not   - lacks the API or kernel   ? fails under another finding"

_PUBLISHED = list(RECIPES)
_PLACES = {name: at for at, name in enumerate(_PUBLISHED)}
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
    telling = [name for name in numbered if name in finding.affected or name in finding.unaffected]
    phrases: list[str] = []
    previous = ""
    for has, group in groupby(telling, finding.affected.__contains__):
        names = list(group)
        when = "by" if previous and _between(previous, names[0]) else "in"
        if has:
            again = f"{'seen' if finding.environment else 'back'} {when} " if phrases else ""
            phrases.append(again + _stretch(names, finding, releases))
        elif phrases:
            phrases.append(f"{_ending(finding)} {when} {names[0]}")
        previous = names[-1]
    if previous in finding.affected:
        phrases += _unable(numbered[numbered.index(previous) + 1 :], finding)
    own = [name for name in releases if name not in numbered]
    phrases += ["also " * bool(phrases) + name for name in own if name in finding.affected]
    phrases += [f"not in {name}" for name in own if name in finding.unaffected and phrases]
    if finding.environment:
        phrases.append(f"goes with {finding.environment.phrase}")
    return ", ".join(phrases)


def _ending(finding: Finding) -> str:
    if finding.environment:
        return "not seen"
    return "changed" if finding.kind == "change" else "fixed"


def _stretch(affected: Sequence[str], finding: Finding, releases: Sequence[str]) -> str:
    """Releases with none between them that is known to be free of the finding."""
    *others, last = _spans(affected)
    between = [name for pair in pairwise(affected) for name in _between(*pair)]
    remarks = _unable(between, finding) if set(between) & set(releases) else []
    if missing := [name for name in between if name not in releases]:
        gaps = _series(missing)
        remarks.append(f"{', '.join(gaps) if len(gaps) <= _GAPS_NAMED else 'those between'} not run")
    return f"{', '.join(others)} and " * bool(others) + last + f" ({'; '.join(remarks)})" * bool(remarks)


def _unable(names: Sequence[str], finding: Finding) -> list[str]:
    lists = {"call unavailable in": finding.absent, "masked in": finding.masked}
    return [f"{words} {found}" for words, it in lists.items() if (found := ranges(it, names))]


def _between(first: str, last: str) -> list[str]:
    """The published releases. One that is newer than the table may have others before it."""
    if last not in _PLACES:
        return [
            *_PUBLISHED[_PLACES.get(first, len(_PLACES)) + 1 :],
            f"any between {_PUBLISHED[-1]} and {last}",
        ]
    return _PUBLISHED[_PLACES[first] + 1 : _PLACES[last]]


def _spans(names: Sequence[str]) -> list[str]:
    runs = groupby(enumerate(names), lambda it: _PLACES[it[1]] - it[0] if it[1] in _PLACES else it[1])
    spans = [[name for _, name in run] for _, run in runs]
    return [f"{span[0]}–{span[-1]}" if len(span) > 1 else span[0] for span in spans]


def _series(names: Sequence[str]) -> list[str]:
    """As `_spans`, but "2.5" for all of 2.5.x."""
    broken = {it.rpartition(".")[0] for it in _PUBLISHED if it not in names}
    spans = []
    for span in _spans(names):
        ends = span.split("–")
        series = [it.rpartition(".")[0] for it in ends]
        is_whole = len(ends) > 1 and broken.isdisjoint(series)
        spans.append("–".join(dict.fromkeys(series)) if is_whole else span)
    return spans
