"""The baseline file: for each release its known findings, and how each fixed case ended."""

import hashlib
import re
import tomllib
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import Annotated

import tomli_w
from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from conformance.errors import ConformanceError
from conformance.files import read_text, toml_line, write_whole
from conformance.judge.verdicts import Judgement, Verdict
from conformance.record.results import KEY_LENGTH, Outcome, ResultMatrix
from conformance.record.schema import Platform, Run
from conformance.releases.select import order
from conformance.releases.table import is_numbered

FORMAT = 2
MAX_BYTES = 50_000_000
_HEADING = """\
# Written by `conformance baseline accept`. Each finding names the ops whose fixed cases show it. Each op has a
# digest of those cases, then runs of them that work with a gradient (g) or without (w), are rightly refused (r),
# are absent (a) or fail (f).
"""


class State(StrEnum):
    DIFFERENTIATES = "g"
    WORKS = "w"
    REFUSED = "r"
    ABSENT = "a"
    FAILS = "f"


def state(outcome: Outcome | Judgement) -> State:
    if outcome.verdict.is_symptom:
        return State.FAILS
    if outcome.returned:
        return State.DIFFERENTIATES if outcome.gradient else State.WORKS
    return State.REFUSED if outcome.verdict in (Verdict.PASS, Verdict.UNSPECIFIED) else State.ABSENT


class ReleaseBaseline(BaseModel):
    """Of one release."""

    model_config = ConfigDict(extra="forbid")

    platform: Platform | None = None  # format 1 has none
    intermittent: list[str] = []
    findings: dict[str, str] = {}
    cases: dict[
        str, Annotated[str, StringConstraints(pattern=r"^\s*[0-9a-f]{8}\s*([0-9]{0,6}[gwraf])*\s*$")]
    ] = {}

    def states(self, op: str, coverage: ResultMatrix) -> list[State] | None:
        """Of the op's fixed cases. None if the baseline was made with others."""
        digest, _, runs = self.cases.get(op, "").strip().partition(" ")
        counted = [(int(count or 1), State(letter)) for count, letter in re.findall(r"(\d*)([gwraf])", runs)]
        if digest != _digest(coverage) or sum(count for count, _ in counted) != coverage.fixed:
            return None
        return [it for count, it in counted for _ in range(count)]


class Baseline(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int
    releases: dict[str, ReleaseBaseline]

    def counterpart(self, release: str) -> str:
        """The release itself, or else the newest numbered one."""
        names = sorted(self.releases, key=order)
        return release if release in names else ([it for it in names if is_numbered(it)] or names)[-1]


def accepted(run: Run, release: str, before: ReleaseBaseline | None = None) -> ReleaseBaseline:
    """What `before` says of ops outside the run stays."""
    before = before or ReleaseBaseline()
    shown_in = {cause: set(ops.split()) - set(run.ops) for cause, ops in before.findings.items()}
    # One that only exploration finds names no op, and stays too: a night that misses it has not fixed it.
    shown_in = {cause: ops for cause, ops in shown_in.items() if ops or not before.findings[cause]}
    cases = dict(before.cases)
    for op, coverage in run.coverage.items():
        outcomes = coverage.of(release)
        runs = [(len(list(alike)), it) for it, alike in groupby(map(state, outcomes[: coverage.fixed]))]
        cases[op] = f"{_digest(coverage)} " + "".join(
            f"{count if count > 1 else ''}{it}" for count, it in runs
        )
        for at, outcome in enumerate(outcomes):
            for blame in outcome.blames:
                shown_in.setdefault(blame.cause, set()).update([op] * (at < coverage.fixed))
    seen = [(it.cause, it.observations[release]) for it in run.findings if release in it.affected]
    intermittent = {*before.intermittent, *(cause for cause, it in seen if it.intermittent)}
    environment = run.environment_of(release)
    return ReleaseBaseline(
        platform=Platform(numpy=environment.numpy, build=environment.build, processor=environment.processor),
        intermittent=sorted(intermittent & set(shown_in)),
        findings={cause: " ".join(sorted(ops)) for cause, ops in sorted(shown_in.items())},
        cases=dict(sorted(cases.items())),
    )


def accept(run: Run, path: Path) -> Baseline:
    if troubled := [it.name for it in run.releases if it.problems]:
        raise ConformanceError(f"The run is not complete on {', '.join(troubled)}, so it makes no baseline.")
    releases = read(path).releases if path.exists() else {}
    releases |= {name: accepted(run, name, releases.get(name)) for name in run.release_names}
    baseline = Baseline(
        format=FORMAT, releases={name: releases[name] for name in sorted(releases, key=order)}
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, _HEADING + tomli_w.dumps(baseline.model_dump(exclude_none=True)))
    return baseline


def read(path: Path) -> Baseline:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"a baseline may hold at most {MAX_BYTES:,} bytes")
        fields = tomllib.loads(read_text(path))
        if isinstance(found := fields.get("format"), int) and found > FORMAT:
            raise ValueError(f"it has format {found}, from a newer conformance. Upgrade to read it")
        baseline = Baseline.model_validate(fields)
    except FileNotFoundError:
        raise ConformanceError(
            f"There is no baseline {path}. Make one with `conformance baseline accept`."
        ) from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise ConformanceError(
            f"{path}:{toml_line(read_text(path), first['loc'])}: {first['loc'][-1]}: {first['msg']}"
        ) from None
    except (ValueError, RecursionError) as error:  # TOML's messages name the line
        raise ConformanceError(f"{path}: {error}.") from None
    if not baseline.releases or "" in baseline.releases:
        raise ConformanceError(f"{path} names no release.")
    return baseline


def _digest(coverage: ResultMatrix) -> str:
    return hashlib.blake2b(coverage.keys[: coverage.fixed * KEY_LENGTH].encode(), digest_size=4).hexdigest()
