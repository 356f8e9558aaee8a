"""`run.json`: all that a run found. Every other output is a function of it."""

import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from conformance.errors import ConformanceError
from conformance.judge.verdicts import Facet, Verdict

FORMAT = 1
FILE = "run.json"
LETTERS = dict(zip(Verdict, "CHVGSDARE-u?s.", strict=True))


class Environment(BaseModel):
    paddle: str
    commit: str
    python: str
    numpy: str
    device: str
    dtypes: list[str]
    respelled: list[str]


class ReleaseRecord(BaseModel):
    name: str
    verdicts: dict[Verdict, int]
    environment: Environment | None = None  # None if the release could not be run
    problems: list[str] = []


class Observation(BaseModel):
    """A finding on one affected release."""

    symptom: Verdict
    observed: str
    intermittent: bool = False
    ops: list[str]
    cases: int


class Finding(BaseModel):
    id: str
    title: str
    kind: Literal["bug", "change", "untriaged"]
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
    repro: str


class Coverage(BaseModel):
    """Of one op."""

    digest: str  # of its cases, in order
    verdicts: dict[str, str]  # by release: one of LETTERS for each case
    exercised: dict[str, list[str]]  # by spelling: the releases on which it returned a result that was judged


class Settings(BaseModel):
    seed: int = 0
    examples: int = 50
    generated_only: bool = False
    device: Literal["cpu", "cuda"] = "cpu"
    env: dict[str, str] = {}


class Run(BaseModel):
    format: int = FORMAT
    tool: str
    date: str
    contract: str
    settings: Settings
    releases: list[ReleaseRecord]
    ops: list[str]
    findings: list[Finding]
    coverage: dict[str, Coverage]

    @property
    def release_names(self) -> list[str]:
        return [release.name for release in self.releases if release.environment]


class _Header(BaseModel):
    format: int


def read(folder: Path) -> Run:
    path = folder if folder.is_file() else folder / FILE
    try:
        text = path.read_text("utf-8-sig")
        if (found := _Header.model_validate_json(text).format) > FORMAT:
            raise ConformanceError(
                f"{path} has format {found}, from a newer conformance. Upgrade to read it."
            )
        return Run.model_validate_json(text)
    except FileNotFoundError:
        raise ConformanceError(f"There is no run in {folder}. Make one with `conformance run`.") from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise ConformanceError(
            f"{path} is damaged: {'.'.join(map(str, first['loc']))} {first['msg']}"
        ) from None
    except (OSError, UnicodeError) as error:
        raise ConformanceError(f"Could not read {path}: {error}") from None


def write_whole(path: Path, text: str) -> None:
    """The file is either as it was or complete."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text, "utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
