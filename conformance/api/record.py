"""`api.json.gz`: the API of each release of a run.

Releases are much alike, so the file has each definition once, and each name once for all the releases that agree
on it. A query needs few of the namespaces, so each is decoded when it is first asked for.
"""

import gzip
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from conformance import shipped
from conformance.api.release import Definition, ReleaseApi
from conformance.errors import ConformanceError
from conformance.record.schema import decompressing
from conformance.releases.table import is_numbered

FILE = "api.json.gz"
FORMAT = 1
SIGNATURE = '"releases"'

ApiRecord = Mapping[str, ReleaseApi]  # by release
NO_APIS: ApiRecord = {}
# Some releases, as a hexadecimal mask of their positions, and the number of the definition of each name.
_Group = tuple[str, dict[str, int]]
_T = TypeVar("_T")


class _Header(msgspec.Struct):
    format: int


class _Layout(_Header):
    releases: list[str]
    definitions: list[msgspec.Raw]
    namespaces: dict[str, msgspec.Raw]  # each a list of groups


class _File:
    """A stored record, whose parts are decoded once for all its releases."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with decompressing(path):
            text = gzip.decompress(path.read_bytes())
        try:
            self.layout = self._decoded(text, _Layout)
            found_format = self.layout.format
        except ConformanceError:
            if (found_format := self._decoded(text, _Header).format) <= FORMAT:
                raise
        if found_format > FORMAT:
            raise ConformanceError(
                f"{path} has format {found_format}, from a newer conformance. Upgrade to read it."
            )
        self.definition = cache(self._definition)
        self.groups = cache(self._groups)

    def _definition(self, number: int) -> Definition:
        if not 0 <= number < len(self.layout.definitions):
            raise ConformanceError(f"{self._path} is damaged: it has no definition {number}")
        return self._decoded(self.layout.definitions[number], Definition)

    def _groups(self, namespace: str) -> list[tuple[int, dict[str, Definition]]]:
        return [
            (int(mask, 16), {name: self.definition(number) for name, number in numbers.items()})
            for mask, numbers in self._decoded(self.layout.namespaces[namespace], list[_Group])
        ]

    def _decoded(self, text: bytes | msgspec.Raw, shape: type[_T]) -> _T:
        try:
            return msgspec.json.decode(text, type=shape)
        except msgspec.DecodeError as error:
            raise ConformanceError(f"{self._path} is damaged: {error}") from None


class _StoredNamespaces(Mapping[str, Mapping[str, Definition]]):
    """The namespaces of one release in a file."""

    def __init__(self, file: _File, position: int) -> None:
        self._file, self._bit = file, 1 << position
        self._members: dict[str, dict[str, Definition]] = {}

    def __getitem__(self, namespace: str) -> Mapping[str, Definition]:
        if namespace not in self._members:
            groups = [members for mask, members in self._file.groups(namespace) if mask & self._bit]
            if not groups:
                raise KeyError(namespace)
            self._members[namespace] = {name: found for members in groups for name, found in members.items()}
        return self._members[namespace]

    def __iter__(self) -> Iterator[str]:
        return (namespace for namespace in self._file.layout.namespaces if namespace in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def path_beside(run: Path) -> Path:
    """`run` is the folder of a run, or the run's record in that folder."""
    return (run.parent if run.is_file() else run) / FILE


def read(run: Path) -> ApiRecord:
    """Returns nothing for a run that was made before the API was recorded."""
    if not (path := path_beside(run)).is_file():
        return {}
    file = _File(path)
    return {
        name: ReleaseApi(_StoredNamespaces(file, position))
        for position, name in enumerate(file.layout.releases)
    }


def completed(record: ApiRecord, releases: Sequence[str]) -> ApiRecord:
    """The API of these releases. A published one does not change, so the shipped record can stand in for it."""
    if any(name not in record and is_numbered(name) for name in releases):
        record = {**read(shipped.recorded()), **record}
    return only(record, releases)


def only(record: ApiRecord, releases: Sequence[str]) -> ApiRecord:
    return {name: record[name] for name in releases if name in record}


def compressed(record: ApiRecord) -> bytes:
    masks: dict[str, dict[tuple[str, Definition], int]] = defaultdict(lambda: defaultdict(int))
    present: dict[str, int] = defaultdict(int)
    for position, api in enumerate(record.values()):
        for namespace, members in api.namespaces.items():
            present[namespace] |= 1 << position
            for member in members.items():
                masks[namespace][member] |= 1 << position
    numbers: dict[Definition, int] = {}
    namespaces = {}
    for namespace in sorted(present):
        groups: dict[int, dict[str, int]] = {
            present[namespace]: {}
        }  # This one tells even of an empty namespace.
        for (name, definition), mask in sorted(masks[namespace].items(), key=lambda entry: entry[0][0]):
            groups.setdefault(mask, {})[name] = numbers.setdefault(definition, len(numbers))
        namespaces[namespace] = [(f"{mask:x}", members) for mask, members in groups.items()]
    layout = {
        "format": FORMAT,
        "releases": list(record),
        "definitions": list(numbers),
        "namespaces": namespaces,
    }
    return gzip.compress(msgspec.json.encode(layout), 6, mtime=0)
