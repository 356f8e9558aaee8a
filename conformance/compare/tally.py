"""What the cases of one op, taken together, tell of its causes in a comparison."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

from conformance.compare.classify import OTHER_VALUES, fails_alike
from conformance.compare.sides import CaseGroup
from conformance.judge.verdicts import Verdict

_SYMPTOMS_OF_STRAY_MEMORY = (Verdict.CRASH, Verdict.HANG, Verdict.WRONG_VALUE, Verdict.WRONG_GRAD)


class CauseTally(NamedTuple):
    """It reads only the blames of an outcome, and whether that is a crash."""

    old_cases: dict[str, int]  # by cause, how many show it on the old release
    remaining: set[str]  # the causes that the new release shows, perhaps under another name
    flickering: set[str]  # those whose cases come and go like garbage, which is sometimes right by luck

    @classmethod
    def of(cls, groups: Sequence[CaseGroup]) -> Self:
        old_cases: dict[str, int] = {}
        remaining: set[str] = set()
        for group in groups:
            old_blames = group.old.blames if group.old else ()
            for cause in {blame.cause for blame in old_blames}:
                old_cases[cause] = old_cases.get(cause, 0) + group.cases
            if group.new.blames:
                remaining.update(blame.cause for blame in group.new.blames)
                remaining.update(blame.cause for blame in old_blames if fails_alike(blame, group.new))
        return cls(old_cases, remaining, _flickering_causes(groups))


def _flickering_causes(groups: Sequence[CaseGroup]) -> set[str]:
    kept, lost, gained = Counter[str](), Counter[str](), Counter[str]()
    crashes_on_both_sides = False
    for group in groups:
        if not group.old or not (group.old.blames or group.new.blames):
            continue
        if group.old.verdict is group.new.verdict is Verdict.CRASH:
            crashes_on_both_sides = True
        for outcome, other, moved in ((group.old, group.new, lost), (group.new, group.old, gained)):
            for blame in outcome.blames:
                if blame.symptom in _SYMPTOMS_OF_STRAY_MEMORY:
                    counter = kept if fails_alike(blame, other) else moved
                    counter[blame.cause] += group.cases
    causes = {cause for cause in kept if lost[cause] + gained[cause] <= kept[cause]}
    causes |= lost.keys() & gained.keys()
    if crashes_on_both_sides:  # Such an op may also read stray memory where its result is open.
        causes.add(OTHER_VALUES)
    return causes
