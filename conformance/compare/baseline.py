"""The baseline file: for each release its known findings, and how each fixed case ended."""

import hashlib
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from conformance.compare.worsening import State, state_of
from conformance.errors import ConformanceError
from conformance.files import read_text, toml_line, write_whole
from conformance.record.results import KEY_LENGTH, ResultMatrix
from conformance.record.schema import Finding, Platform, Run
from conformance.releases.table import is_numbered, order

FORMAT = 2
NOT_KNOWN = "!"
MAX_BYTES = 50_000_000
_HEADING = """\
# Written by `conformance baseline accept`. Each finding names the ops whose fixed cases show it. Each op has, for
# each mode, a digest of those cases, then runs of them that work with a gradient (g) or without (w), are rightly
# refused (r), are absent (a) or fail (f).
"""
_EncodedCases = Annotated[str, StringConstraints(pattern=r"^\s*[0-9a-f]{8}\s*([0-9]{0,6}[gwraf])*\s*$")]


class ReleaseBaseline(BaseModel, defer_build=True):
    """What a baseline file keeps of one release: its findings, and the state of each fixed case."""

    model_config = ConfigDict(extra="forbid")

    platform: Platform | None = None  # format 1 has none
    intermittent: list[str] = []  # the causes that come and go
    findings: dict[str, str] = {}  # by cause: the ops whose fixed cases show it, with spaces between
    cases: dict[str, _EncodedCases] = {}  # by op and mode: a digest of its fixed cases, then their states

    @property
    def ops(self) -> set[str]:
        return {name.partition(" ")[0] for name in self.cases}

    def states(self, op: str, matrix: ResultMatrix) -> str:
        """The letter of each fixed case's state. It is `NOT_KNOWN` in a mode whose cases the baseline lacks."""
        states = ""
        for name, positions in _sections(op, matrix):
            digest, _, encoded = self.cases.get(name, "").strip().partition(" ")
            runs = [(int(length or 1), letter) for length, letter in re.findall(r"(\d*)([gwraf])", encoded)]
            if digest != _digest(matrix, positions) or sum(length for length, _ in runs) != len(positions):
                runs = [(len(positions), NOT_KNOWN)]
            states += "".join(letter * length for length, letter in runs)
        return states

    def knows(self, op: str, matrix: ResultMatrix) -> bool:
        """Whether the baseline was made with these very cases."""
        return NOT_KNOWN not in self.states(op, matrix)

    def renamed(self, findings: Iterable[Finding]) -> Self:
        """Returns a copy in which the causes that these findings replace go by their present ids."""
        ops_by_cause = {cause: set(listed.split()) for cause, listed in self.findings.items()}
        intermittent = set(self.intermittent)
        present: defaultdict[str, set[str]] = defaultdict(set)
        moved: defaultdict[str, set[str]] = defaultdict(set)
        for finding in findings:
            present[finding.cause].update(finding.ops)
            for old in self.findings.keys() & finding.replaces:
                listed = self.findings[old].split()
                if (shared := set(finding.ops).intersection(listed)) or not listed:
                    ops_by_cause.setdefault(finding.cause, set()).update(shared)
                    moved[old].update(shared)
                    if old in self.intermittent:
                        intermittent.add(finding.cause)
        for old, ops in moved.items():
            ops_by_cause[old] -= ops - present.get(old, set())
            if not ops_by_cause[old] and old not in present:
                del ops_by_cause[old]
        listed_ops = {cause: " ".join(sorted(ops)) for cause, ops in ops_by_cause.items()}
        return self.model_copy(update={"findings": listed_ops, "intermittent": sorted(intermittent)})


class Baseline(BaseModel, defer_build=True):
    """The accepted results of some releases, against which the gate holds later runs."""

    model_config = ConfigDict(extra="forbid")

    format: int
    releases: dict[str, ReleaseBaseline]

    def counterpart(self, release: str) -> str:
        """The release to compare `release` with: itself, or else the newest numbered one."""
        if release in self.releases:
            return release
        numbered = [name for name in self.releases if is_numbered(name)]
        return sorted(numbered or self.releases, key=order)[-1]


def accepted(run: Run, release: str, before: ReleaseBaseline | None = None) -> ReleaseBaseline:
    """The baseline of one release of a run. What `before` says of ops and modes outside the run stays."""
    before = (before or ReleaseBaseline()).renamed(run.findings)
    ops_by_cause: defaultdict[str, set[str]] = defaultdict(set)
    whole_ops = set() if run.settings.modes else set(run.ops)
    for cause, listed in before.findings.items():
        outside_the_run = set(listed.split()) - whole_ops
        # A cause that only exploration finds names no op. It stays: a night that misses it has not fixed it.
        if outside_the_run or not listed:
            ops_by_cause[cause] = outside_the_run
    cases = {name: states for name, states in before.cases.items() if name.partition(" ")[0] not in whole_ops}
    for op, matrix in run.coverage.items():
        outcomes = matrix.of(release)
        for name, positions in _sections(op, matrix):
            states = _run_length_encoded(state_of(outcomes[position]) for position in positions)
            cases[name] = f"{_digest(matrix, positions)} {states}"
        for position, outcome in enumerate(outcomes):
            for blame in outcome.blames:
                ops = ops_by_cause[blame.cause]
                if position < matrix.fixed:
                    ops.add(op)
    intermittent = set(before.intermittent)
    for finding in run.findings:
        if release in finding.affected and finding.observations[release].intermittent:
            intermittent.add(finding.cause)
    environment = run.environment_of(release)
    return ReleaseBaseline(
        platform=Platform(numpy=environment.numpy, build=environment.build, processor=environment.processor),
        intermittent=sorted(intermittent.intersection(ops_by_cause)),
        findings={cause: " ".join(sorted(ops)) for cause, ops in sorted(ops_by_cause.items())},
        cases=dict(sorted(cases.items())),
    )


def accept(run: Run, path: Path) -> Baseline:
    """Writes the run into the baseline file at `path`."""
    if incomplete := [release.name for release in run.releases if release.problems]:
        raise ConformanceError(
            f"The run is not complete on {', '.join(incomplete)}, so it makes no baseline."
        )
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


def _run_length_encoded(states: Iterable[State]) -> str:
    runs = []
    for state, alike in groupby(states):
        length = len(list(alike))
        runs.append(f"{length}{state}" if length > 1 else state)
    return "".join(runs)


def _sections(op: str, matrix: ResultMatrix) -> Iterator[tuple[str, range]]:
    """Yields the name in the file, and the positions, of the fixed cases of each mode."""
    start = 0
    for mode, count in (matrix.fixed_by_mode or {"dynamic": matrix.fixed}).items():
        if count:
            yield op if mode == "dynamic" else f"{op} {mode}", range(start, start + count)
        start += count


def _digest(matrix: ResultMatrix, positions: range) -> str:
    keys = matrix.keys[positions.start * KEY_LENGTH : positions.stop * KEY_LENGTH]
    return hashlib.blake2b(keys.encode(), digest_size=4).hexdigest()
