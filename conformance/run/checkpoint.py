"""The ops that a run has finished, kept so that it can be resumed, and never served to another run."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

import conformance
from conformance.errors import ConformanceError
from conformance.files import write_whole
from conformance.record import schema
from conformance.record.store import OpResults
from conformance.releases.build import build_digest
from conformance.releases.launch import Interpreter
from conformance.shipped import shipped

_DECISIVE = ("generate", "judge", "reference", "run", "worker")


class _Kept(BaseModel):
    builds: dict[str, str]
    part: OpResults


class Checkpoint:
    def __init__(self, scratch: Path, circumstances: Sequence[object]) -> None:
        """Whatever could change a result is among the `circumstances`, but for the files of the releases."""
        libraries = [version(name) for name in ("hypothesis", "numpy", "scipy")]
        self.folder = scratch / _digest(repr([libraries, *circumstances]).encode())
        self._builds: dict[str, str] = {}

    def kept(self, ops: Sequence[str], installed: Sequence[Interpreter]) -> dict[str, OpResults]:
        found = {}
        builds = self._builds_of(installed)
        for op in ops:
            with suppress(OSError, ConformanceError):  # what is missing or damaged is simply made again
                kept = schema.load(_Kept, self._path(op))
                if builds.items() <= kept.builds.items():
                    found[op] = kept.part
        return found

    def keep(self, part: OpResults, pythons: Sequence[Interpreter]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_whole(self._path(part.op), schema.compressed(_Kept(builds=self._builds_of(pythons), part=part)))

    def _builds_of(self, pythons: Sequence[Interpreter]) -> dict[str, str]:
        self._builds |= {it.name: build_digest(it) for it in pythons if it.name not in self._builds}
        return self._builds

    def _path(self, op: str) -> Path:
        return self.folder / f"{op}.json.gz"


@cache
def code_digest() -> str:
    """Of all that makes and judges cases."""
    package = Path(conformance.__path__[0])
    sources = [path for name in _DECISIVE for path in sorted((package / name).rglob("*.py"))]
    sources += sorted(path for path in shipped().rglob("*") if path.suffix in (".py", ".toml"))
    return _digest(b"".join(path.read_bytes() for path in sources))


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()
