"""`run.json`: all that a run found. Every other output is a function of it.

The models put off building their validators, since a query needs only that of `Run`.
"""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from conformance.errors import ConformanceError
from conformance.files import decoding
from conformance.judge.verdicts import Aspect, Facet, Verdict
from conformance.record.input_class import InputClass
from conformance.record.results import ResultMatrix
from conformance.record.saved_models import Loads

FORMAT = 1
FILE = "run.json"
COMPRESSED_FILE = "run.json.gz"  # as the recorded run is kept
MAX_LOADED_RELEASES = 5  # in each job, unless --at-once says otherwise

Kind = Literal["bug", "change", "untriaged"]


class Platform(BaseModel, defer_build=True):
    """What a result may go with, besides the release. Version 0.1.0 recorded only NumPy."""

    numpy: str
    build: Literal["cpu", "gpu"] | None = None
    processor: list[str] | None = None  # its features

    def differences(self, other: "Platform") -> dict[Aspect, str]:
        """Describes what differs, from this one to the other. What either side does not know is left out."""
        found = {}
        if self.processor is not None and other.processor is not None and self.processor != other.processor:
            lost = [f"-{feature}" for feature in self.processor if feature not in other.processor]
            gained = [f"+{feature}" for feature in other.processor if feature not in self.processor]
            found[Aspect.PROCESSOR] = f"the processor ({' '.join(lost + gained)})"
        if self.build and other.build and self.build != other.build:
            found[Aspect.BUILD] = f"the kind of wheel ({self.build.upper()} to {other.build.upper()})"
        if self.numpy != other.numpy:
            found[Aspect.NUMPY] = f"NumPy ({self.numpy} to {other.numpy})"
        return found


class Environment(Platform):
    """What a release says of itself when it starts. `respelled` are APIs that it has under another name."""

    paddle: str
    commit: str
    python: str
    device: str
    dtypes: list[str]
    respelled: list[str]
    packages: dict[str, str] = {}  # the version of each, if conformance installed the release


class ReleaseRecord(BaseModel, defer_build=True):
    """The totals of one release in a run, and what kept it from being run in full."""

    name: str
    verdicts: dict[Verdict, int]
    environment: Environment | None = None  # None if the release could not be run
    excuses: dict[str, int] = {}  # how many verdicts rest on each
    problems: list[str] = []


class Observation(BaseModel, defer_build=True):
    """A finding on one affected release."""

    symptom: Verdict
    observed: str
    intermittent: bool = False
    ops: list[str]
    cases: int


class Finding(BaseModel, defer_build=True):
    """One cause of failures, with a witness that shows it and the releases that have it."""

    id: str
    cause: str  # the id, without the suffix of a further finding
    title: str
    kind: Kind
    symptom: Verdict
    facet: Facet
    ops: list[str]
    trigger: list[str]
    affected: list[str]
    unaffected: list[str]
    absent: list[str]
    masked: list[str]  # where another failure keeps the witness from showing this one
    witness: str
    expected: str
    observations: dict[str, Observation]
    link: str = ""
    evidence: str = ""
    environment: Aspect | None = None  # what the cause goes with, besides the release
    same_in_torch: bool = False
    # Version 0.1.0 did not record the next five. Reading its runs works out all that their data can tell.
    input: InputClass = InputClass.ORDINARY
    modes: list[str] = Field(
        default_factory=lambda: ["dynamic"]
    )  # those in which it was seen, the simplest first
    intermittent: bool = False  # whether it comes and goes by chance
    lingering: list[str] = []  # the unaffected releases on which other cases still show the cause
    replaces: list[str] = []  # the ids that it used to have
    repro: str


class Section(StrEnum):
    """The kinds of change between two releases, most urgent first."""

    STOPS_WORKING = "stops_working"
    NEW_BUGS = "new_bugs"
    BEHAVES_DIFFERENTLY = "behaves_differently"
    FIXED = "fixed"
    ENVIRONMENT = "environment"


class Change(BaseModel, defer_build=True):
    """Cases that end otherwise on a new release than on an old one, for one reason.

    Its `status` is `recorded` if the results of the two releases show it, `confirmed` if the gate has also
    replayed it and found a regression, and `uncertain` if it may be chance or an old failure under a new name.
    """

    finding: str  # empty where no finding is the reason
    title: str
    symptom: Verdict | None = None
    note: str = ""
    ops: list[str]
    cases: int
    example: str = ""  # one of these cases; empty if the runs kept the text of none
    section: Section | None = None  # version 0.1.0 did not record it
    cause: str = ""  # what the cases have in common: the id of a cause, or the gist of a refusal
    status: Literal["recorded", "confirmed", "uncertain"] = "recorded"
    input: InputClass = InputClass.ORDINARY  # that of its finding, or else that of its example
    before_and_after: str = ""  # what an intended change did to its witness


class Replay(BaseModel, defer_build=True):
    """What the gate found when it ran some cases of an op again, each alone.

    The result is `regression` if they are steadily worse than on the baseline, `baseline_too` if the baseline's
    release now ends them the same way, and `chance` if they did not repeat.
    """

    op: str
    positions: list[int]  # among the op's cases
    result: Literal["regression", "baseline_too", "chance"]
    example: str = ""


class Gate(BaseModel, defer_build=True):
    """The comparison of one release with a baseline, and the replays that settled which changes are regressions."""

    release: str
    baseline: str  # the release that it was compared with
    cases: int | None = None  # that were held against it; version 0.1.0 did not count them
    counts: dict[Section, int] = {}  # of the changes in each section; version 0.1.0 did not count them
    regressions: list[Change] = []
    discovered: list[Change] = []  # not in the baseline, but not shown to have worked there either
    fixed: list[Change] = []
    environment: list[Change] = []  # what changed with the platform, and not with Paddle
    platform_differences: list[str] = []
    outdated: list[str] = []  # ops for which the baseline holds other cases
    baseline_in_run: bool = False  # whether the baseline's results are the run's own, and not a file's
    replays: list[Replay] = []


class Settings(BaseModel, defer_build=True):
    """The options of a run that can change its results."""

    seed: int = 0
    examples: int | None = None  # explored for each op; by default 50, or more for an op with a small grid
    generated_only: bool = False
    modes: list[str] = []  # if only some were asked for
    device: Literal["cpu", "cuda"] = "cpu"
    env: dict[str, str] = {}


class Run(BaseModel, defer_build=True):
    """A run after triage: its findings, and how each case ended on each release."""

    format: int = FORMAT
    tool: str
    date: str
    contract: str
    settings: Settings
    releases: list[ReleaseRecord]
    ops: list[str]
    findings: list[Finding]
    gates: list[Gate] = []
    # By the release that loaded the sample models, and then by the one that had saved them.
    saved_models: dict[str, dict[str, Loads]] = {}
    coverage: dict[str, ResultMatrix]

    @property
    def release_names(self) -> list[str]:
        return [release.name for release in self.releases if release.environment]

    def findings_named(self, name: str) -> list[Finding]:
        """Returns the finding that has this id, and then those that replace it.

        A further finding comes and goes with the releases of a run, so its id also leads to its cause.
        """
        cause = name.partition(".")[0]
        own = [finding for finding in self.findings if finding.id == name]
        own += [finding for finding in self.findings if name in finding.replaces and finding.id != name]
        return own or [finding for finding in self.findings if cause in (finding.cause, *finding.replaces)]

    def environment_of(self, name: str) -> Environment:
        """`name` is one of the `release_names`."""
        return next(
            release.environment for release in self.releases if release.name == name and release.environment
        )


class _Header(BaseModel, defer_build=True):
    format: int


Stored = TypeVar("Stored", bound=BaseModel)


def read(folder: Path) -> Run:
    try:
        return brought_up_to_date(load(Run, folder if folder.is_file() else folder / FILE))
    except (FileNotFoundError, NotADirectoryError):
        raise ConformanceError(f"There is no run in {folder}. Make one with `conformance run`.") from None


def brought_up_to_date(run: Run) -> Run:
    """Gives the findings of version 0.1.0 the later fields, and the present order."""
    from conformance.record.derived import completed  # It builds on this module.

    if any("input" not in finding.model_fields_set for finding in run.findings):
        return run.model_copy(update={"findings": completed(run.findings, run.release_names)})
    return run


def load(model: type[Stored], path: Path) -> Stored:
    return parse(model, read_json(path), path)


def read_json(path: Path) -> str:
    """Returns the text of a file that may be compressed."""
    with (
        decompressing(path),
        (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file,
        decoding(path),
    ):
        return bytes(file.read()).decode("utf-8-sig")


@contextmanager
def decompressing(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ConformanceError(f"{path} is damaged: {error}") from None


def parse(model: type[Stored], text: str, path: Path, newest_format: int = FORMAT) -> Stored:
    """A file in a newer format is told apart from a damaged one. `path` is for the message."""
    try:
        stored = model.model_validate_json(text)
        found_format = getattr(stored, "format", newest_format)
        if found_format <= newest_format:
            return stored
    except ValidationError as invalid:
        found_format = format_of(text) or newest_format
        if found_format <= newest_format:
            first = invalid.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise ConformanceError(f"{path} is damaged: {place} {first['msg']}") from None
    raise ConformanceError(f"{path} has format {found_format}, from a newer conformance. Upgrade to read it.")


def format_of(text: str) -> int | None:
    """Returns the format that a stored file says it has."""
    if at_the_start := re.match(r'\{\s*"format":\s*(\d{1,9}),', text):  # This spares parsing a large file.
        return int(at_the_start[1])
    with suppress(ValidationError):
        return _Header.model_validate_json(text).format
    return None


def as_json(run: Run) -> str:
    """Writes a line for each value, but only one for the coverage of each op, which is for programs."""
    rest = run.model_dump_json(indent=1, exclude={"coverage"}).removesuffix("\n}")
    ops = [
        f"  {json.dumps(op)}: {matrix.model_dump_json(exclude_defaults=True)}"
        for op, matrix in run.coverage.items()
    ]
    return rest + ',\n "coverage": {\n' + ",\n".join(ops) + "\n }\n}\n"


def compressed(stored: BaseModel) -> bytes:
    return gzip.compress(stored.model_dump_json().encode(), 6, mtime=0)
