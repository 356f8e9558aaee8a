"""Reads no more of the recorded run than a query needs.

Four fifths of it are its coverage, which comes last. Most queries need that of a few ops, or of two releases,
and few of the findings.
"""

import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import msgspec

from conformance.errors import ConformanceError
from conformance.record import schema
from conformance.record.results import NOT_RUN, Outcome, ResultMatrix, index_of
from conformance.record.schema import Finding, Run

_COVERAGE_KEY = b',"coverage":'  # No string holds this, since a quote in a string is escaped.
_CHUNK = 1 << 14
_GZIP = 16 + zlib.MAX_WBITS


class _Sketch(msgspec.Struct):
    """A `ResultMatrix` whose large parts are still JSON."""

    keys: str
    fixed: int
    fixed_by_mode: dict[str, int] = {}
    outcomes: list[msgspec.Raw] = []
    results: dict[str, msgspec.Raw] = {}
    examples: msgspec.Raw = msgspec.Raw(b"{}")
    messages: msgspec.Raw = msgspec.Raw(b"{}")
    exercised: dict[str, msgspec.Raw] = {}


class _Unzipping:
    """The text of a compressed file, as far as it has been asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = bytearray()
        self._chunks = iter(partial(BytesIO(path.read_bytes()).read, _CHUNK), b"")
        self._unzipper = zlib.decompressobj(wbits=_GZIP)

    def index(self, sought: bytes) -> int:
        """Unzips until this shows, and returns its position."""
        with schema.decompressing(self.path):
            for chunk in self._chunks:
                start = max(len(self.text) - len(sought), 0)
                self.text += self._unzipper.decompress(chunk)
                if (position := self.text.find(sought, start)) >= 0:
                    return position
        raise ValueError(f"{sought!r} is not in the text")

    def finish(self) -> None:
        with schema.decompressing(self.path):
            for chunk in self._chunks:
                self.text += self._unzipper.decompress(chunk)


class LazyCoverage(Mapping[str, ResultMatrix]):
    """The coverage of a compressed run, of which each op's is parsed when it is first asked for."""

    def __init__(self, file: _Unzipping, start: int) -> None:
        self._file, self._start, self._path = file, start, file.path
        self._matrices: dict[str, ResultMatrix] = {}

    def __getitem__(self, op: str) -> ResultMatrix:
        if op not in self._matrices:
            text = msgspec.json.encode(self._sketches[op]).decode()
            self._matrices[op] = schema.parse(ResultMatrix, text, self._path)
        return self._matrices[op]

    def __contains__(self, op: object) -> bool:
        return op in self._sketches

    def __iter__(self) -> Iterator[str]:
        return iter(self._sketches)

    def __len__(self) -> int:
        return len(self._sketches)

    def spellings(self) -> dict[str, Collection[str]]:
        return {op: sketch.exercised.keys() for op, sketch in self._sketches.items()}

    def only(self, releases: Collection[str]) -> dict[str, ResultMatrix]:
        """The coverage of every op on these releases. The outcomes that only others have are not parsed."""
        try:
            return {op: _matrix_on(sketch, releases) for op, sketch in self._sketches.items()}
        except (ValueError, IndexError) as error:
            raise ConformanceError(f"{self._path} is damaged: {error}") from None

    @cached_property
    def _sketches(self) -> dict[str, _Sketch]:
        self._file.finish()
        text = self._file.text
        try:
            return msgspec.json.decode(
                memoryview(text)[self._start : text.rindex(b"}")], type=dict[str, _Sketch]
            )
        except ValueError as error:
            raise ConformanceError(f"{self._path} is damaged: {error}") from None


class Outline(msgspec.Struct):
    """The few fields of a `Finding` that tell whether a query can need the rest."""

    id: str
    cause: str
    affected: list[str]
    ops: list[str]
    replaces: list[str] = []


class StoredRun(NamedTuple):
    """A run of which the findings are parsed only when they are asked for."""

    rest: Run  # all but the findings; its coverage may be a `LazyCoverage`
    outlines: Sequence[Outline | Finding]
    finding: Callable[[int], Finding]  # by its position among the outlines


def read(path: Path) -> StoredRun:
    """Only a run that `schema.compressed` wrote is read in parts."""
    if path.suffix == ".gz" and path.is_file():
        with suppress(ValueError, KeyError):
            return _read_in_parts(path)
    run = schema.read(path)  # This copes with any layout, or else says what is wrong.
    return StoredRun(run.model_copy(update={"findings": []}), run.findings, run.findings.__getitem__)


def _read_in_parts(path: Path) -> StoredRun:
    file = _Unzipping(path)
    start = file.index(_COVERAGE_KEY) + len(_COVERAGE_KEY)
    fields = msgspec.json.decode(
        b"".join([memoryview(file.text)[:start], b"{}}"]), type=dict[str, msgspec.Raw]
    )
    rest = Run.model_validate_json(msgspec.json.encode({**fields, "findings": []}))
    if rest.format > schema.FORMAT:
        raise ValueError("the format is newer")
    texts = msgspec.json.decode(fields["findings"], type=list[msgspec.Raw])
    return StoredRun(
        rest.model_copy(update={"coverage": LazyCoverage(file, start)}),
        msgspec.json.decode(fields["findings"], type=list[Outline]),
        lambda position: schema.parse(Finding, str(texts[position], "utf-8", "replace"), path),
    )


def _matrix_on(sketch: _Sketch, releases: Collection[str]) -> ResultMatrix:
    results = {name: msgspec.json.decode(sketch.results[name]) for name in releases if name in sketch.results}
    outcomes = [NOT_RUN] * len(sketch.outcomes)
    for index in map(index_of, set("".join(results.values()))):
        outcomes[index] = _outcome(bytes(sketch.outcomes[index]))
    return ResultMatrix.model_construct(
        keys=sketch.keys,
        fixed=sketch.fixed,
        fixed_by_mode=sketch.fixed_by_mode,
        outcomes=outcomes,
        results=results,
        examples=msgspec.json.decode(sketch.examples, type=dict[int, str]),
        messages=msgspec.json.decode(sketch.messages, type=dict[int, list[str]]),
        exercised={api: msgspec.json.decode(names) for api, names in sketch.exercised.items()},
    )


@cache
def _outcome(text: bytes) -> Outcome:
    return Outcome.model_validate_json(text)
