"""What an upgrade does to one project: the changes that its calls can meet, each with its places."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

from conformance.api.changes import ApiChange, Apis, Difference, changes_of
from conformance.api.release import Missing
from conformance.api.signature import Signature
from conformance.compare.diff import Comparison, Diff
from conformance.compare.saved_models import loading_apis
from conformance.record import saved_models
from conformance.record.schema import Change, Section
from conformance.usage.api_fit import raises, signature_fit
from conformance.usage.binding import without_receiver
from conformance.usage.call_traits import CallTraits
from conformance.usage.conditions import Conditions
from conformance.usage.evidence import Examiner
from conformance.usage.expressions import Role
from conformance.usage.fit import IN_A_LAYER, NO, YES, Fit, Level, all_of, any_of, maybe
from conformance.usage.scan import Form, Use
from conformance.usage.used_ops import Link, OpUse, UsedOps
from conformance.usage.values import UNSEEN_ARGUMENTS

_BUILDS_A_PROGRAM = (
    r"enable_static|static\.(Executor|data|program_guard)|fluid\.(Executor|data|program_guard)"
)
_CONVERTS = r"jit\.(api\.)?(to_static|save)"
# For each trait that is a mode: the APIs by which a project shows that it runs something in it, and its name.
_SIGNS_OF_MODES = {
    "static": (f"{_BUILDS_A_PROGRAM}|{_CONVERTS}", "a static program"),
    "unknown-dims": (f"{_BUILDS_A_PROGRAM}|{_CONVERTS}", "a static program with unknown lengths"),
    "to_static": (_CONVERTS, "to_static"),
    "sot": (_CONVERTS, "to_static"),
    "predictor": (r"inference|jit\.(api\.)?save", "a Predictor"),
    "onednn": (r"inference|jit\.(api\.)?save", "a Predictor with oneDNN"),
    "second_order": (r"grad|autograd\.(hessian|jacobian)|incubate\.autograd", "a second derivative"),
}
# These lead to the op of saved models, but make none of its calls.
_LOADERS_OF_EXPORTS = {
    api
    for loader, apis in saved_models.APIS.items()
    if loader is not saved_models.Loader.CHECKPOINT
    for api in apis
}
_NOT_SURELY_PADDLES = maybe("whether the object is a tensor")
_RARE_INPUT = maybe("whether it gets such an input")
_GUARDED = maybe("the `try` or the test around it")

_C = TypeVar("_C", Change, ApiChange)


@dataclass
class Reached(Generic[_C]):
    """A change, and the places that it reaches most surely."""

    change: _C
    fit: Fit
    uses: list[Use]
    less_sure: list[Use]  # further places, of which the source does not tell
    raises: bool


@dataclass
class Impact:
    """Each list has the changes that are not ruled out, in the order of the diff."""

    used: UsedOps
    api_changes: list[Reached[ApiChange]]
    changes: list[Reached[Change]]  # of every section
    uncertain: list[Reached[Change]]  # those that may be chance
    in_neither: list[Use]  # the first use of each name that both releases lack

    @property
    def size(self) -> int:
        return len(self.api_changes) + len(self.changes)

    def only(self, is_wanted: Callable[[Change | ApiChange], bool], with_rare: bool) -> Self:
        """`with_rare` takes the changes that need a rare input for possible."""

        def kept(results: list[Reached[_C]]) -> list[Reached[_C]]:
            return [
                replace(result, fit=_RARE_INPUT) if with_rare and result.fit.level is Level.RARE else result
                for result in results
                if is_wanted(result.change)
            ]

        return replace(
            self,
            api_changes=kept(self.api_changes),
            changes=kept(self.changes),
            uncertain=kept(self.uncertain),
        )


def impact(used: UsedOps, diff: Diff, comparison: Comparison, apis: Apis | None) -> Impact:
    """`diff` and `comparison` are those of the ops in use."""
    matcher = _Matcher(used, comparison, apis)
    return Impact(
        used,
        _reached_api_changes(used, apis) if apis else [],
        matcher.reached(diff.listed()),
        matcher.reached(diff.uncertain),
        _in_neither(used, apis) if apis else [],
    )


def _reached(change: _C, fits: Mapping[Form, Fit], used: UsedOps, raises: bool) -> Iterator[Reached[_C]]:
    """Yields nothing if every use is ruled out."""
    # Of two fits of one level, that of a certain and direct use tells more.
    best = max(
        fits, key=lambda form: (fits[form].level, fits[form] != IN_A_LAYER, form.certain), default=None
    )
    if best and (level := fits[best].level) is not Level.NO:
        uses = used.places(form for form, fit in fits.items() if fit.level is level)
        less_sure = used.places(form for form, fit in fits.items() if Level.MAYBE is fit.level < level)
        uses.sort(key=lambda use: (use.certain != best.certain, use.api != best.api))
        yield Reached(change, fits[best], uses, less_sure, raises)


def _reached_api_changes(used: UsedOps, apis: Apis) -> list[Reached[ApiChange]]:
    fits: dict[tuple[ApiChange, bool], dict[Form, Fit]] = defaultdict(dict)
    for form in used.scan.uses:
        for change in changes_of(form.api, *apis):
            # Where the op was compared, its cases show whether None means the same.
            if change.difference is Difference.DEFAULT_NONE and form.api in used.covered:
                continue
            fit, is_refused = _api_fit(change, form, apis)
            fits[change, is_refused][form] = fit if form.certain else all_of([fit, _NOT_SURELY_PADDLES])
    found = [
        entry
        for (change, raises), of_forms in fits.items()
        for entry in _reached(change, of_forms, used, raises)
    ]
    return sorted(found, key=lambda entry: (-entry.fit.level, entry.change.rank))


def _api_fit(change: ApiChange, form: Form, apis: Apis) -> tuple[Fit, bool]:
    """Also returns whether the use then raises an error."""
    if change.difference is Difference.REMOVED:
        if form.role is Role.MEMBER and change.api == form.api and not apis.old.callable(form.api):
            return maybe("whether the object now sets it itself"), True
        return _GUARDED if form.is_guarded else YES, True
    if change.difference is Difference.NOT_IN_CPU_BUILD:
        return maybe("the build that you install"), True
    old, new = (Signature.of(api.callable(form.api)) for api in apis)
    if form.role is Role.NAMED or not (old and new):
        return NO, False
    arguments = without_receiver(form.api, form.arguments)
    fit = signature_fit(change, old, new, arguments)
    if change.difference is Difference.DEFAULT_NONE:
        fit = all_of([fit, maybe("what None stands for")])
    return fit, raises(change, new, arguments)


def _in_neither(used: UsedOps, apis: Apis) -> list[Use]:
    found: dict[str, Use] = {}
    for form, (use, *_) in used.scan.uses.items():
        missing = apis.new.find(form.api)
        is_lacking = isinstance(missing, Missing) and isinstance(apis.old.find(form.api), Missing)
        if isinstance(missing, Missing) and is_lacking and _must_exist(form):
            found.setdefault(missing.name, use._replace(api=missing.name))
    return list(found.values())


def _must_exist(form: Form) -> bool:
    """An object may have attributes that its class does not."""
    is_attribute = form.role is Role.MEMBER or form.api.startswith("paddle.Tensor.")
    return form.certain and not form.is_guarded and not is_attribute


class _Matcher:
    """Holds the changes in the results of ops against the calls of a project."""

    def __init__(self, used: UsedOps, comparison: Comparison, apis: Apis | None) -> None:
        self._used, self._apis = used, apis
        self._examiner = Examiner(comparison, used.op_of_api, apis)
        self._traits: dict[OpUse, CallTraits] = {}
        names = {form.api for form in used.scan.uses if form.certain}
        self._modes = {
            mode: maybe(f"whether it runs in {words}") if _any_is(signs, names) else NO
            for mode, (signs, words) in _SIGNS_OF_MODES.items()
        }

    def reached(self, changes: Iterable[Change]) -> list[Reached[Change]]:
        found: list[Reached[Change]] = []
        for change in changes:
            found += _reached(change, self._fits(change), self._used, change.section is Section.STOPS_WORKING)
        return found

    def _fits(self, change: Change) -> dict[Form, Fit]:
        if loaders := loading_apis(change):
            return {form: YES for form, _ in self._used.uses.get(saved_models.OP, ()) if form.api in loaders}
        fits: dict[Form, Fit] = {}
        for op in change.ops:
            conditions = Conditions(change, op, self._examiner.evidence(change, op))
            for use in self._used.uses.get(op, ()):
                if use.form.api not in _LOADERS_OF_EXPORTS:
                    fits[use.form] = any_of([fits.get(use.form, NO), self._fit(conditions, use)])
        return fits

    def _fit(self, conditions: Conditions, use: OpUse) -> Fit:
        form, link = use
        if use not in self._traits:
            api, arguments = ("", UNSEEN_ARGUMENTS) if link is Link.INNER else (form.api, form.arguments)
            self._traits[use] = CallTraits.of(api, arguments, self._apis)
        fit = conditions.fit(self._traits[use], self._modes)
        if link is Link.INNER:
            return all_of([IN_A_LAYER, fit])
        return fit if form.certain else all_of([fit, _NOT_SURELY_PADDLES])


def _any_is(signs: str, names: Iterable[str]) -> bool:
    pattern = re.compile(rf"paddle\.({signs})\b")
    return any(map(pattern.match, names))
