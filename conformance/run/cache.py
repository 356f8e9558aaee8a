"""Work that one run keeps on disk for the next. An entry's key names all that it depends on, so none goes stale."""

import gzip
import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from conformance.errors import ConformanceError
from conformance.releases.home import home

T = TypeVar("T")

LIMIT_VARIABLE = "CONFORMANCE_CACHE_MB"
_DEFAULT_LIMIT_MB = 1000


@dataclass(frozen=True)
class Cache:
    """A folder with one file for each entry.

    A file gets its name only when it is complete, so a killed run and two runs at once do no harm. One that is
    damaged fails gzip's checksum, and counts as missing. A cache that cannot be written only makes runs slower.
    """

    folder: Path
    limit: int  # in bytes; with 0, nothing is read or written

    @classmethod
    def of_user(cls) -> Self:
        text = os.environ.get(LIMIT_VARIABLE, "").strip() or str(_DEFAULT_LIMIT_MB)
        if not text.isdecimal():
            raise ConformanceError(f"{LIMIT_VARIABLE} is a whole number of megabytes, not {text!r}.")
        return cls(home() / "work", int(text) * 10**6)

    def get(self, key: object) -> Any:
        """Returns None if there is no such entry."""
        if not self.limit:
            return None
        path = self._path(key)
        try:
            value = pickle.loads(gzip.decompress(path.read_bytes()))
            os.utime(path)
        except Exception:  # Damage can show as nearly any error.
            return None
        return value

    def put(self, key: object, value: object) -> None:
        if not self.limit:
            return
        content = gzip.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), compresslevel=1)
        with suppress(OSError):
            # Unpickling runs code, so nobody else may write here.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, partial = tempfile.mkstemp(dir=self.folder)
            with open(descriptor, "wb") as file:
                file.write(content)
            os.replace(partial, self._path(key))

    def get_or_make(self, key: object, make: Callable[[], T]) -> T:
        value: T | None = self.get(key)
        if value is None:
            value = make()
            self.put(key, value)
        return value

    def prune(self) -> None:
        """Keeps the files that were used last, as many as fit in the limit."""
        if not self.limit:
            return
        files = {}
        for path in self.folder.glob("*"):
            with suppress(OSError):  # Another run may have removed it.
                files[path] = path.stat()
        total = 0
        for path in sorted(files, key=lambda path: files[path].st_mtime, reverse=True):
            total += files[path].st_size
            if total > self.limit:
                with suppress(OSError):
                    path.unlink()

    def _path(self, key: object) -> Path:
        return self.folder / f"{hashlib.blake2b(repr(key).encode(), digest_size=16).hexdigest()}.gz"


NO_CACHE = Cache(Path(), limit=0)
