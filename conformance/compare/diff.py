"""What a move from one release to another breaks, changes and fixes, whatever the contract says."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from pydantic import BaseModel

from conformance.judge.verdicts import NO_PROCESSOR_SUPPORT, Aspect, Facet, Verdict
from conformance.record.results import Blame, Outcome, ResultMatrix
from conformance.record.schema import Finding, Run

SECTIONS = {
    "stops_working": "Stops working",
    "new_bugs": "New bugs",
    "behaves_differently": "Behaves differently",
    "fixed": "Fixed",
    "environment": "Goes with the environment",
}

_NOT_TRIED = (Verdict.ERROR, Verdict.SKIPPED)
_DEATHS = (Verdict.CRASH, Verdict.HANG)
_MOVES = (Verdict.WRONG_VALUE, Verdict.WRONG_GRAD, Verdict.WRONG_SHAPE, Verdict.WRONG_DTYPE)
_OF_GARBAGE = (*_DEATHS, Verdict.WRONG_VALUE, Verdict.WRONG_GRAD)
_PREAMBLE = re.compile(r"^(\w+(Error|NotMet|Exception): |\(\w*\) )+")
_PARTICULARS = re.compile(r"\b(b?float|u?int|complex|bool)\w*|\w+\(\)|[`'\"\[(].*?[`'\"\])]")
_TELLING_WORDS = 9

# An entry has the first of its cases' notes, and entries come in this order.
_NOTES = (
    _PLAIN := "",
    _ON_PURPOSE := "A deliberate change.",
    _OPEN := "The contract leaves these calls open.",
    _FORBIDDEN := "The contract forbids these calls, which {old} let through.",
    _UNTRIED := "Only in calls that {old} refused, lacked or got wrong in another way.",
    _MENDED := "The results of {old} were wrong.",
    _NOW_REFUSED := "The calls now raise an error, as they may.",
    _OF_PLATFORM := "This is no change in Paddle.",
)


class Entry(BaseModel):
    """Cases that end otherwise on the new release, for one reason."""

    finding: str  # empty where no finding is the reason
    title: str
    symptom: Verdict | None
    note: str
    ops: list[str]
    cases: int
    example: str  # one of these cases; empty if the runs kept the text of none


class Upgrade(BaseModel):
    old: str
    new: str
    shared_cases: int  # those that both releases ran, which are all that is compared
    ops: list[str]  # those with a shared case
    stops_working: list[Entry] = []
    new_bugs: list[Entry] = []
    behaves_differently: list[Entry] = []
    fixed: list[Entry] = []
    environment: list[Entry] = []  # what comes or goes with the processor, the kind of wheel or NumPy

    def sections(self) -> dict[str, list[Entry]]:
        """By heading, most urgent first."""
        return {heading: getattr(self, name) for name, heading in SECTIONS.items()}


def upgrade(old_run: Run, old: str, new_run: Run, new: str, ops: Collection[str] | None = None) -> Upgrade:
    """Over `ops`, or else all that the runs share."""
    by_op = {
        op: pairs
        for op, coverage in old_run.coverage.items()
        if op in new_run.coverage and (ops is None or op in ops)
        if (pairs := _pairs(coverage, old, new_run.coverage[op], new))
    }
    ledger = _Ledger(_Side(old_run, old), _Side(new_run, new))
    for op, pairs in by_op.items():
        ledger.enter(op, pairs)
    shared = sum(it.cases for pairs in by_op.values() for it in pairs)
    sections = {name: ledger.entries(name) for name in SECTIONS}
    return Upgrade(old=old, new=new, shared_cases=shared, ops=sorted(by_op), **sections)


def why_refused(op: str, outcome: Outcome) -> tuple[str, str]:
    """What refusals of this kind have in common, and this one in words."""
    # The name of a missing API or argument is the whole news.
    gist = outcome.said.rpartition("() ")[2] if outcome.verdict is Verdict.ABSENT else _essence(outcome.said)
    return gist or op, _PREAMBLE.sub("", outcome.said) or f"{op} is {outcome.verdict}"


class _Pair(NamedTuple):
    """The cases of one op that ended as `was` on the old release and as `now` on the new one."""

    was: Outcome
    now: Outcome
    cases: int
    example: str


def _pairs(before: ResultMatrix, old: str, after: ResultMatrix, new: str) -> list[_Pair]:
    if old not in before.results or new not in after.results:
        return []
    were, are = before.results[old], after.results[new]
    texts = before.examples | after.examples
    if before.keys != after.keys:
        places = {key: at for at, key in enumerate(after.case_keys())}
        shared = [(at, places[key]) for at, key in enumerate(before.case_keys()) if key in places]
        were, are = "".join(were[i] for i, _ in shared), "".join(are[j] for _, j in shared)
        texts = {
            at: text
            for at, (i, j) in enumerate(shared)
            if (text := before.examples.get(i) or after.examples.get(j))
        }
    examples = {(were[at], are[at]): texts[at] for at in sorted(texts, reverse=True)}
    pairs = (
        _Pair(before.outcome(was), after.outcome(now), count, examples.get((was, now), ""))
        for (was, now), count in Counter(zip(were, are, strict=True)).items()
    )
    return [it for it in pairs if it.was.verdict not in _NOT_TRIED and it.now.verdict not in _NOT_TRIED]


class _Side:
    def __init__(self, run: Run, release: str) -> None:
        self.release = release
        self.platform = run.environment_of(release)
        self.first = {it.cause: it for it in reversed(run.findings)} | {it.id: it for it in run.findings}
        self.own = {it.cause: it for it in reversed(run.findings) if release in it.affected}
        # What comes and goes on one release may have looked steady on another by luck.
        self.intermittent = {
            cause
            for cause, it in self.own.items()
            if any(seen.intermittent for seen in it.observations.values())
        }

    def finding(self, cause: str) -> Finding | None:
        return self.own.get(cause) or self.first.get(cause)

    def meant(self, blame: Blame) -> bool:
        finding = self.finding(blame.cause)
        return finding is not None and finding.kind == "change"


class _Reason(NamedTuple):
    section: str
    key: str  # what the cases of an entry have in common
    title: str
    note: str
    finding: str = ""
    symptom: Verdict | None = None


@dataclass
class _Ledger:
    old: _Side
    new: _Side
    grouped: dict[tuple[str, str], list[tuple[_Reason, str, _Pair]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    before: set[str] = field(default_factory=set)  # the causes that the old release has
    lingering: set[str] = field(default_factory=set)  # and the new one, perhaps under another name

    def enter(self, op: str, pairs: Sequence[_Pair]) -> None:
        noise = _flickering(pairs) | (self.old.intermittent & set(self.new.own))
        noise |= self.new.intermittent & set(self.old.own)
        # An op that crashes on both sides may also read stray memory where its result is open.
        strays = any(it.was.verdict is it.now.verdict is Verdict.CRASH for it in pairs)
        for pair in pairs:
            was, now = pair.was, pair.now
            if strays and was.returned and now.returned and _dtypes(was.said) == _dtypes(now.said):
                now = now.model_copy(update={"said": was.said})
            if was.blames or now.blames:
                self.before.update(it.cause for it in was.blames)
                self.lingering.update(it.cause for it in now.blames)
                self.lingering.update(it.cause for it in was.blames if _repeats(it, now))
            for reason in map(self._allowing_for_platform, self._reasons(op, was, now, noise)):
                self.grouped[reason.section, reason.key].append((reason, op, pair))

    def entries(self, section: str) -> list[Entry]:
        ranked = []
        for (name, key), rows in self.grouped.items():
            if name == "new_bugs" and key in self.before:  # an old bug is news only where a call was fine
                rows = [row for row in rows if row[0].note != _UNTRIED and not _by_chance(row[2])]
            if name != section or not rows or (name == "fixed" and not self._is_gone(key)):
                continue
            reason, _, pair = min(rows, key=_plainness)
            note = min((row[0].note for row in rows), key=_NOTES.index)
            entry = Entry(
                finding=reason.finding,
                title=reason.title,
                symptom=min((it for row in rows if (it := row[0].symptom)), key=_rank, default=None),
                note=note.format(old=self.old.release),
                ops=sorted({op for _, op, _ in rows}),
                cases=sum(it.cases for _, _, it in rows),
                example=pair.example,
            )
            severity = _rank(entry.symptom) if section in ("new_bugs", "fixed") else 0
            ranked.append(((_NOTES.index(note), severity, -entry.cases, key), entry))
        return [entry for _, entry in sorted(ranked, key=lambda it: it[0])]

    def _is_gone(self, cause: str) -> bool:
        """Not if its witness merely stopped showing it."""
        seen, later = self.old.finding(cause), self.new.first
        it = later.get(seen.id) if seen else None
        hidden = it and self.new.release in (*it.affected, *it.absent, *it.masked)
        return cause not in self.lingering and not hidden

    @cached_property
    def _platform_differences(self) -> dict[Aspect, str]:
        return self.old.platform.differences(self.new.platform)

    def _allowing_for_platform(self, reason: _Reason) -> _Reason:
        finding = self.new.finding(reason.key) or self.old.finding(reason.key)
        if not (finding and finding.environment in self._platform_differences):
            return reason
        title = f"{finding.title}, which goes with {self._platform_differences[finding.environment]}"
        return reason._replace(section="environment", title=title, note=_OF_PLATFORM)

    def _reasons(self, op: str, was: Outcome, now: Outcome, noise: Collection[str]) -> Iterator[_Reason]:
        if NO_PROCESSOR_SUPPORT in (was.reason, now.reason):
            if was.reason != now.reason:
                yield _Reason("environment", NO_PROCESSOR_SUPPORT, NO_PROCESSOR_SUPPORT, _OF_PLATFORM)
            return
        if was.returned and not now.returned and now.verdict not in _DEATHS:
            yield self._stop(op, was, now)
            return
        if _loses_gradient(was, now):
            yield self._lost_gradient(was, now)
            return
        if was.returned and now.returned and was.said and now.said and was.said != now.said:
            yield _open_result(was.said, now.said)
        for blame in now.blames:
            if blame.cause not in noise and not _repeats(blame, was):
                yield from self._arrival(blame, was)
        for blame in was.blames:
            if blame.cause not in noise and blame.facet in now.judged and not now.blame(blame.facet):
                yield from self._departure(blame, now)

    def _stop(self, op: str, was: Outcome, now: Outcome) -> _Reason:
        if now.blames:
            return _blamed("stops_working", self.new, now.blames[0], _PLAIN)
        if was.verdict is Verdict.ACCEPTS_INVALID:
            note = _ON_PURPOSE if self.old.meant(was.blames[0]) else _FORBIDDEN
        else:
            note = _OPEN if was.verdict is Verdict.UNSPECIFIED else _PLAIN
        gist, title = why_refused(op, now)
        key = f"{note == _FORBIDDEN} {gist}"
        finding = self.old.finding(was.blames[0].cause) if note == _ON_PURPOSE else None
        return _Reason("stops_working", key, title, note, finding.id if finding else "")

    def _lost_gradient(self, was: Outcome, now: Outcome) -> _Reason:
        if blame := now.blame(Facet.GRAD):
            return _blamed("stops_working", self.new, blame, _PLAIN)
        note = _OPEN if was.verdict is Verdict.UNSPECIFIED else _PLAIN
        return _Reason("stops_working", f"gradient {note}", "The call no longer gives a gradient", note)

    def _arrival(self, blame: Blame, was: Outcome) -> Iterator[_Reason]:
        if not self.new.meant(blame):
            was_fine = blame.facet in was.judged and not was.blame(blame.facet)
            stung = was_fine or (was.returned and blame.symptom in _DEATHS)
            yield _blamed("new_bugs", self.new, blame, _PLAIN if stung else _UNTRIED)
        elif was.returned:
            yield _blamed("behaves_differently", self.new, blame, _ON_PURPOSE)

    def _departure(self, blame: Blame, now: Outcome) -> Iterator[_Reason]:
        meant = self.old.meant(blame)
        if now.returned and blame.symptom in _MOVES:
            yield _blamed("behaves_differently", self.old, blame, _ON_PURPOSE if meant else _MENDED)
        if not meant and (now.returned or blame.symptom in _DEATHS):
            yield _blamed("fixed", self.old, blame, _PLAIN if now.returned else _NOW_REFUSED)


def _blamed(section: str, side: _Side, blame: Blame, note: str) -> _Reason:
    finding = side.finding(blame.cause)
    name, title = (finding.id, finding.title) if finding else ("", blame.cause or blame.symptom)
    if section == "behaves_differently":  # a finding's title tells of one side only
        title = f"On {side.release}, {title}"
    return _Reason(section, blame.cause, title, note, name, blame.symptom)


def _loses_gradient(was: Outcome, now: Outcome) -> bool:
    """A crash in the backward pass is a new bug, and so is a wrong result, beside which no gradient counts."""
    if not now.returned or now.verdict in _DEATHS or now.blame(Facet.RESULT):
        return False
    if was.gradient is not None and now.gradient is not None:
        return was.gradient and not now.gradient
    # Version 0.1.0 did not record gradients, but judged them only where there were some.
    had_one = was.returned and was.verdict is Verdict.PASS and Facet.GRAD in was.judged
    return had_one and Facet.RESULT in now.judged and Facet.GRAD not in now.judged


def _dtypes(said: str) -> str:
    """An unspecified result is told by its dtypes, then `#` and a digest of unusual values."""
    return said.partition(" #")[0]


def _open_result(was: str, now: str) -> _Reason:
    what = "other values" if _dtypes(was) == _dtypes(now) else "another dtype"
    return _Reason("behaves_differently", what, f"The result has {what}", _OPEN)


def _repeats(blame: Blame, other: Outcome) -> bool:
    """Whether the case fails in the same way on the other side, whichever cause it was given there."""
    return any((it.facet, it.symptom) == (blame.facet, blame.symptom) for it in other.blames)


def _by_chance(pair: _Pair) -> bool:
    """On input that has no right result, a kernel may corrupt the heap and yet survive."""
    unchecked = pair.was.verdict in (Verdict.UNSPECIFIED, Verdict.ACCEPTS_INVALID)
    return unchecked and pair.was.returned and pair.now.verdict is Verdict.CRASH


def _flickering(pairs: Sequence[_Pair]) -> set[str]:
    """Causes on both sides whose cases come and go like garbage, which is sometimes right by luck."""
    kept, lost, gained = Counter[str](), Counter[str](), Counter[str]()
    for was, now, cases, _ in pairs:
        for one, other, moved in ((was, now, lost), (now, was, gained)):
            for blame in one.blames:
                if blame.symptom in _OF_GARBAGE:
                    (kept if _repeats(blame, other) else moved)[blame.cause] += cases
    return {it for it in kept if lost[it] + gained[it] <= kept[it]} | (lost.keys() & gained.keys())


@lru_cache(maxsize=4096)
def _essence(refusal: str) -> str:
    """What refusals of one kind share, whichever op and dtype they name."""
    words = re.findall(r"[a-z_]+", _PARTICULARS.sub("", _PREAMBLE.sub("", refusal)).lower())
    return " ".join(words[:_TELLING_WORDS])


def _plainness(row: tuple[_Reason, str, _Pair]) -> tuple[bool, int, int]:
    reason, _, pair = row
    return not pair.example, _NOTES.index(reason.note), -pair.cases


def _rank(symptom: Verdict | None) -> int:
    return (symptom or Verdict.PASS).rank
