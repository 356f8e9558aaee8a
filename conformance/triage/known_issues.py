"""Known causes, each a TOML file in a `cases` folder. They name findings, and never say which release has one."""

import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase, translate
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from conformance.errors import ConformanceError, suggestion
from conformance.files import read_text, toml_line
from conformance.generate.case import Case
from conformance.generate.object_notation import parse_witness
from conformance.generate.traits import PHRASES
from conformance.judge.verdicts import Aspect, Facet, Failure, Verdict, WrongKind
from conformance.record.input_class import InputClass
from conformance.shipped import shipped
from conformance.worker.modes import Mode

MAX_BYTES = 100_000
_NUMBERS = (WrongKind.FINITE, WrongKind.ZERO, WrongKind.COPY)
_Id = Annotated[str, Field(pattern=r"^[\w.-]+$")]
_CONVERTING_MODES = {mode.value for mode in Mode if mode.executor.converts}
_OF_ELEMENTS = (Verdict.WRONG_VALUE, Verdict.WRONG_GRAD)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Rule(_Strict):
    """Which failures a cause explains."""

    ops: list[str] = Field(min_length=1)
    facet: Facet = Facet.RESULT
    symptoms: list[Verdict] = Field(min_length=1)
    when: list[str] = []  # traits that the trigger has; `a|b` for either, and `*` as in a glob
    unless: list[str] = []
    observed: str = ""  # a regular expression for what the release did
    gives: list[WrongKind] = []  # what the wrong elements may be
    max_error: float | None = Field(None, ge=0)  # by how much any others may be off
    needs_witness: bool = False  # whether it holds only on releases where the witness fails; see `Witnessed`

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        # Arguments and scenarios bring traits of their own, so only a near miss is taken for a mistake.
        for trait in set("|".join(self.when + self.unless).split("|")) - set(PHRASES):
            if "*" not in trait and (hint := _nearest_trait(trait)):
                raise ValueError(f"{trait!r} is not a trait.{hint}")
        try:
            re.compile(self.observed)
        except re.error as error:
            raise ValueError(f"observed is not a regular expression: {error}") from None
        return self

    def explains(self, op: str, failure: Failure, traits: frozenset[str]) -> bool:
        def has(pattern: str) -> bool:
            return any(fnmatchcase(trait, option) for option in pattern.split("|") for trait in traits)

        return self.fits(op, failure) and all(map(has, self.when)) and not any(map(has, self.unless))

    def fits(self, op: str, failure: Failure) -> bool:
        """Tells whether the release did what this rule describes, whatever the input was."""
        return (
            not self.needs_witness
            and failure.facet is self.facet
            and failure.symptom in self.symptoms
            and failure.is_second_order == (Mode.SECOND_ORDER in self.when)
            and any(fnmatchcase(op, glob) for glob in self.ops)
            and re.search(self.observed, failure.observed) is not None
            and self._fits_elements(failure)
        )

    def _fits_elements(self, failure: Failure) -> bool:
        if failure.symptom not in _OF_ELEMENTS or (not self.gives and self.max_error is None):
            return True
        kinds = {*self.gives, *_NUMBERS} if WrongKind.NUMBER in self.gives else self.gives
        others = [error for kind, error in failure.errors.items() if kind not in kinds]
        if not others:
            return bool(failure.errors)
        return self.max_error is not None and max(others) <= self.max_error


class KnownIssue(_Strict):
    """What one case file says: the name of a cause, a call that shows it, and the failures that it explains."""

    id: _Id
    title: str = Field(min_length=1)
    kind: Literal["bug", "change"]
    link: str = Field("", pattern=r"^(https?://\S+)?$")
    evidence: str = ""
    intermittent: bool = False  # for a read of stray memory, which can look steady within one process
    environment: Aspect | None = None  # what the cause goes with, besides the release
    same_in_torch: bool = False
    input: InputClass | None = None  # only where the traits of the witness cannot tell
    replaces: list[_Id] = []  # the ids that this cause used to have, or that it was split from
    witness: str = ""  # a call; a cause whose cases are scenarios has none, since scenarios always run
    explains: list[Rule] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.kind == "change" and not self.evidence:
            raise ValueError("a change needs evidence that it was intended")
        if not self.witness and any(rule.needs_witness for rule in self.explains):
            raise ValueError("a rule has needs_witness, and there is no witness")
        return self

    def fits(self, op: str, failure: Failure) -> bool:
        return any(rule.fits(op, failure) for rule in self.explains)

    def covers(self, op: str) -> bool:
        """Tells whether any rule is for this op."""
        return self._op_pattern.match(op) is not None

    @cached_property
    def _op_pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(translate(glob) for rule in self.explains for glob in rule.ops))

    @cached_property
    def call(self) -> Case | None:
        return parse_witness(self.witness) if self.witness else None


def load(folders: Sequence[Path] = ()) -> list[KnownIssue]:
    """Returns the user's issues and then ours. In each folder, those without a glob in their ops come first."""
    for folder in folders:
        if not folder.is_dir():
            raise ConformanceError(f"{folder}: there is no such folder of cases.")
    paths_by_id: dict[str, Path] = {}
    issues = []
    for folder in (*folders, shipped()):
        in_folder = []
        for path in sorted(folder.rglob("[!.]*.toml")):
            if paths_by_id.setdefault(path.stem, path) != path:
                raise ConformanceError(f"{path}: the id {path.stem} is taken by {paths_by_id[path.stem]}.")
            in_folder.append(_read(path))
        issues += sorted(in_folder, key=_has_op_glob)
    return issues


def witnesses(issues: Sequence[KnownIssue], ops: Collection[str]) -> list[Case]:
    """Returns all that running these ops needs of the case files. Not even their order depends on a rule or an id."""
    calls = {issue.call.key: issue.call for issue in issues if issue.call and issue.call.op in ops}
    return [calls[key] for key in sorted(calls)]


def match(
    issues: Sequence[KnownIssue], op: str, failure: Failure, traits: frozenset[str]
) -> KnownIssue | None:
    """Returns the first issue that has a rule for a failure with these traits."""
    if traits & _CONVERTING_MODES:  # A converted model is a static program, and has the faults of one.
        traits |= {Mode.STATIC.value}
    for issue in issues:
        if any(rule.explains(op, failure, traits) for rule in issue.explains):
            return issue
    if traits & _CONVERTING_MODES and (missing := _as_missing_gradient(failure)):
        # A rule for every op would take any gradient of zeros.
        return match([issue for issue in issues if not _has_op_glob(issue)], op, missing, traits)
    return None


def _as_missing_gradient(failure: Failure) -> Failure | None:
    """A converted model hands back zeros for a gradient that its program lacks."""
    zeros = re.fullmatch(r"(d\w+) = [\[\]0., ]+", failure.observed)
    return replace(failure, observed=f"{zeros[1]} is None") if zeros else None


@cache
def _nearest_trait(trait: str) -> str:
    return suggestion(trait, PHRASES, closeness=0.9)


def _has_op_glob(issue: KnownIssue) -> bool:
    return any("*" in op for rule in issue.explains for op in rule.ops)


def _read(path: Path) -> KnownIssue:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"a case file may hold at most {MAX_BYTES:,} bytes")
        text = read_text(path)
        fields = tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:  # TOML's messages name the line
        raise ConformanceError(f"{path}: {error}") from None
    try:
        known = KnownIssue.model_validate({**fields, "id": path.stem})
        _ = known.call
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"])) or "kind"
        message = first["msg"].removeprefix("Value error, ")
        raise ConformanceError(f"{path}:{toml_line(text, first['loc'])}: {place}: {message}") from None
    except ConformanceError as error:
        raise ConformanceError(f"{path}:{toml_line(text, ['witness'])}: witness: {error}") from None
    return known
