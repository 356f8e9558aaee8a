"""What it means for a user that a case ended one way on the old release and another way on the new one.

An upgrade is judged apart from the contract: a call that worked and no longer does stops working, even if it was invalid.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache

from conformance.compare.sides import BaselineSide, CaseGroup, RunSide, Side
from conformance.compare.worsening import State, state_of
from conformance.judge.verdicts import (
    FIRST_ORDER_FAILS,
    NO_BACKWARD,
    NO_PROCESSOR_SUPPORT,
    Facet,
    Signature,
    Verdict,
)
from conformance.record.input_class import InputClass, class_of_call
from conformance.record.results import Blame, Outcome
from conformance.record.schema import Change, Section

OTHER_VALUES = "other values"  # the cause of a change in a result that the contract leaves open

_DEATHS = (Verdict.CRASH, Verdict.HANG)
_WRONG_RESULTS = (Verdict.WRONG_VALUE, Verdict.WRONG_GRAD, Verdict.WRONG_SHAPE, Verdict.WRONG_DTYPE)
_EXCEPTION_PREFIX = re.compile(r"^(\w+(Error|NotMet|Exception): |\(\w*\) )+")
_DTYPES_AND_NAMES = re.compile(r"\b(b?float|u?int|complex|bool)\w*|\w+\(\)|[`'\"\[(].*?[`'\"\])]")
_WORDS_IN_GIST = 9


class Note(StrEnum):
    """What is said beside a change. A change has the first of its cases' notes, and those of a class come in this order."""

    NONE = ""
    FAILS_WORSE = "These calls were already wrong on {old}, and are now worse."
    INTENDED = "A deliberate change."
    UNSPECIFIED = "The contract leaves these calls open."
    FORBIDDEN = "The contract forbids these calls, which {old} let through."
    NEVER_WORKED = "Only in calls that {old} refused, lacked or got wrong in another way."
    NOT_IN_BASELINE = "Only in calls that the baseline does not hold."
    WAS_WRONG = "The results of {old} were wrong."
    NOW_REFUSED = "The calls now raise an error, as they may."
    ENVIRONMENT = "This is no change in Paddle."
    GONE_WITH_ENVIRONMENT = "It is gone, but this is no change in Paddle."


_OUTSIDE_THE_CONTRACT = (Note.UNSPECIFIED, Note.FORBIDDEN)


def losses(group: CaseGroup, old_side: Side, new_side: RunSide) -> Iterator[Change]:
    """The changes for the worse in a group of cases. These are the ones that a replay can confirm."""
    old, new = group.old, group.new
    if new.reason == NO_PROCESSOR_SUPPORT:
        return
    if old is None:
        assert isinstance(old_side, BaselineSide)
        yield from _losses_without_old_outcome(group, old_side, new_side)
        return
    if old.returned and not new.returned and new.verdict not in _DEATHS:
        # A call that fails before its second pass is reported once, under its finding in dynamic mode.
        if not (
            new.reason == FIRST_ORDER_FAILS and _has_dynamic_mode(old_side) and _has_dynamic_mode(new_side)
        ):
            yield _stopped(group, old_side, new_side)
        return
    has_lost_gradient = _has_lost_gradient(old, new)
    if has_lost_gradient:
        yield _lost_gradient(group, new_side)
    elif old.returned and old.gradient is None and new.reason == NO_BACKWARD:
        yield _uncertain(_lost_gradient(group, new_side))
    for blame in new.blames:
        if has_lost_gradient and blame.facet is Facet.GRAD:
            continue
        # A confirmed regression stays one if a later triage gives its failure the old cause.
        if blame not in old.blames or (group.is_regression and new.blames == old.blames):
            yield _new_failure(group, old, blame, new_side)


def other_changes(group: CaseGroup, old_side: Side, new_side: RunSide) -> Iterator[Change]:
    """The changes in a group of cases that are for the better, or neither better nor worse."""
    old, new = group.old, group.new
    old_reason = old.reason if old else ""
    if NO_PROCESSOR_SUPPORT in (old_reason, new.reason):
        # A baseline file keeps no reasons, so it shows only that a call used to work.
        has_changed = group.is_worse if isinstance(old_side, BaselineSide) else old_reason != new.reason
        if has_changed:
            yield _change(
                group, Section.ENVIRONMENT, NO_PROCESSOR_SUPPORT, NO_PROCESSOR_SUPPORT, Note.ENVIRONMENT
            )
        return
    if old is None:
        assert isinstance(old_side, BaselineSide)
        yield from _fixes_without_old_outcome(group, old_side, new_side)
        return
    if old.returned and new.returned and old.said and new.said and old.said != new.said:
        before, after = (Signature.parse(outcome.said, returned=True) for outcome in (old, new))
        cause = OTHER_VALUES if before.dtypes == after.dtypes else "another dtype"
        yield _change(group, Section.BEHAVES_DIFFERENTLY, cause, f"The result has {cause}", Note.UNSPECIFIED)
    for blame in old.blames:
        if blame.facet in new.judged and not new.blame(blame.facet):
            yield from _resolved_failure(group, blame, old_side)


def fails_alike(blame: Blame, other: Outcome) -> bool:
    """Whether the case fails in the same way on the other side, whichever cause it was given there."""
    return any(own.facet is blame.facet and own.symptom is blame.symptom for own in other.blames)


def _has_dynamic_mode(side: Side) -> bool:
    return isinstance(side, RunSide) and (not side.run.settings.modes or "dynamic" in side.run.settings.modes)


def _stopped(group: CaseGroup, old_side: Side, new_side: RunSide) -> Change:
    old, new = group.old, group.new
    if new.blames:
        return _blamed(group, Section.STOPS_WORKING, new.blames[0], new_side, Note.NONE)
    note, finding = Note.NONE, ""
    if old and old.verdict is Verdict.UNSPECIFIED:
        note = Note.UNSPECIFIED
    elif old and old.verdict is Verdict.ACCEPTS_INVALID:
        note = Note.FORBIDDEN
        if old.blames and old_side.is_intended(cause := old.blames[0].cause):
            note, finding = Note.INTENDED, old_side.findings[cause].id
    # The name of a missing API or argument is the whole news.
    gist = new.said.rpartition("() ")[2] if new.verdict is Verdict.ABSENT else _gist(new.said)
    cause = f"{'forbidden' if note is Note.FORBIDDEN else 'refused'}: {gist or group.op}"
    title = _EXCEPTION_PREFIX.sub("", group.message) or f"{group.op} is {new.verdict}"
    return _change(group, Section.STOPS_WORKING, cause, title, note, finding)


def _has_lost_gradient(old: Outcome, new: Outcome) -> bool:
    """A crash in the backward pass is a new bug, and so is a wrong result, beside which no gradient counts."""
    if not new.returned or new.verdict in _DEATHS or new.blame(Facet.RESULT):
        return False
    if old.gradient is not None and new.gradient is not None:
        return old.gradient and not new.gradient
    # Version 0.1.0 did not record gradients, but judged them only where there were some.
    had_gradient = old.returned and old.verdict is Verdict.PASS and Facet.GRAD in old.judged
    return had_gradient and Facet.RESULT in new.judged and Facet.GRAD not in new.judged


def _lost_gradient(group: CaseGroup, new_side: RunSide) -> Change:
    if blame := group.new.blame(Facet.GRAD):
        return _blamed(group, Section.STOPS_WORKING, blame, new_side, Note.NONE)
    title = "The call no longer gives a gradient"
    if group.old and group.old.verdict is Verdict.UNSPECIFIED:
        return _change(group, Section.STOPS_WORKING, "no gradient: unspecified", title, Note.UNSPECIFIED)
    return _change(group, Section.STOPS_WORKING, "no gradient", title, Note.NONE)


def _new_failure(group: CaseGroup, old: Outcome, blame: Blame, new_side: RunSide) -> Change:
    if new_side.is_intended(blame.cause):
        change = _blamed(group, Section.BEHAVES_DIFFERENTLY, blame, new_side, Note.INTENDED)
        return change if old.returned and not fails_alike(blame, old) else _uncertain(change)
    if fails_alike(blame, old):  # Only a replay can tell a worse failure from the old one under another name.
        return _uncertain(_blamed(group, Section.NEW_BUGS, blame, new_side, Note.NEVER_WORKED))
    facet_passed = blame.facet in old.judged and not old.blame(blame.facet)
    worked = facet_passed or (old.returned and blame.symptom in _DEATHS)
    return _blamed(group, Section.NEW_BUGS, blame, new_side, Note.NONE if worked else Note.NEVER_WORKED)


def _resolved_failure(group: CaseGroup, blame: Blame, old_side: Side) -> Iterator[Change]:
    returned = group.new.returned
    is_intended = old_side.is_intended(blame.cause)
    if returned and blame.symptom in _WRONG_RESULTS:
        note = Note.INTENDED if is_intended else Note.WAS_WRONG
        yield _blamed(group, Section.BEHAVES_DIFFERENTLY, blame, old_side, note)
    if not is_intended and (returned or blame.symptom in (*_DEATHS, Verdict.ACCEPTS_INVALID)):
        yield _blamed(group, Section.FIXED, blame, old_side, Note.NONE if returned else Note.NOW_REFUSED)


def _losses_without_old_outcome(
    group: CaseGroup, old_side: BaselineSide, new_side: RunSide
) -> Iterator[Change]:
    new = group.new
    failed_before = group.old_state is State.FAILS
    for blame in new.blames:
        if not failed_before:
            yield _blamed(group, Section.NEW_BUGS, blame, new_side, Note.NOT_IN_BASELINE)
        elif blame.cause not in old_side.causes_by_op[group.op]:
            yield _blamed(group, Section.NEW_BUGS, blame, new_side, Note.NEVER_WORKED)
    if not failed_before and new.verdict in (Verdict.ABSENT, Verdict.UNSUPPORTED):
        yield _uncertain(
            _lost_gradient(group, new_side) if new.returned else _stopped(group, old_side, new_side)
        )


def _fixes_without_old_outcome(
    group: CaseGroup, old_side: BaselineSide, new_side: RunSide
) -> Iterator[Change]:
    """Any cause of the op may be the one that is fixed. The comparison keeps those that are gone."""
    if group.old_state is State.FAILS and state_of(group.new).is_fine:
        note = Note.NONE if group.new.returned else Note.NOW_REFUSED
        for cause in old_side.causes_by_op[group.op]:
            title = new_side.findings[cause].title if cause in new_side.findings else cause
            yield _change(group, Section.FIXED, cause, title, note, finding=cause)


def _blamed(group: CaseGroup, section: Section, blame: Blame, side: Side, note: Note) -> Change:
    """A change that is named after a finding of `side`."""
    finding = side.findings.get(blame.cause)
    title = finding.title if finding else blame.cause or blame.symptom
    both_sides = ""
    if finding and finding.kind == "change":
        title, both_sides = side.wording(finding)
    elif section is Section.BEHAVES_DIFFERENTLY:  # A finding's title tells of one side only.
        title = "On {old}, " + title
    return Change(
        section=section,
        cause=blame.cause,
        finding=finding.id if finding else "",
        title=title,
        symptom=blame.symptom,
        note=note,
        ops=[group.op],
        cases=group.cases,
        example=group.example,
        input=finding.input if finding else class_of_call(group.example),
        before_and_after=both_sides,
    )


def _change(
    group: CaseGroup,
    section: Section,
    cause: str,
    title: str,
    note: Note,
    finding: str = "",
) -> Change:
    return Change(
        section=section,
        cause=cause,
        finding=finding,
        title=title,
        note=note,
        ops=[group.op],
        cases=group.cases,
        example=group.example,
        input=InputClass.INVALID if note in _OUTSIDE_THE_CONTRACT else class_of_call(group.example),
    )


def _uncertain(change: Change) -> Change:
    change.status = "uncertain"
    return change


@lru_cache(maxsize=4096)
def _gist(refusal: str) -> str:
    """What refusals of one kind share, whichever op and dtype they name."""
    text = _DTYPES_AND_NAMES.sub("", _EXCEPTION_PREFIX.sub("", refusal))
    return " ".join(re.findall(r"[a-z_]+", text.lower())[:_WORDS_IN_GIST])
