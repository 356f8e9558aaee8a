"""Has a release list its API, in a process of its own."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import msgspec

from conformance.api.record import ApiRecord
from conformance.api.release import Definition, ReleaseApi
from conformance.errors import ConformanceError
from conformance.releases.launch import Interpreter
from conformance.run.cache import Cache

_SCRIPT = Path(__file__).with_name("listing.py")
# As a script, it would put its own folder on the path, where our modules could hide those of the release.
_BOOT = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
_SECONDS = 600


class Collector:
    """Takes the API of each release that a run has at hand. For any other, it keeps the `earlier` one."""

    def __init__(self, earlier: ApiRecord, env: Mapping[str, str], cache: Cache) -> None:
        self.apis = dict(earlier)
        self.problems: dict[str, str] = {}  # by release
        self._env, self._cache = env, cache

    def add(self, python: Interpreter, build: str) -> None:
        """`build` is the digest of the release's files."""
        key = "api", python.command, build, sorted(self._env.items()), _SCRIPT.read_bytes()
        try:
            namespaces = self._cache.get_or_make(key, lambda: take(python, self._env).namespaces)
            self.apis[python.name] = ReleaseApi(namespaces)
        except ConformanceError as error:
            self.apis.pop(python.name, None)
            self.problems[python.name] = str(error)


def take(python: Interpreter, env: Mapping[str, str] = {}) -> ReleaseApi:
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "listing.json")
        try:
            done = subprocess.run(
                [*python.command, "-c", _BOOT, _SCRIPT, listing],
                env={**python.environment, "CUDA_VISIBLE_DEVICES": "", **env},
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ConformanceError(f"The API of {python.name} could not be listed: {error}") from None
        if done.returncode or not listing.is_file():
            reason = done.stderr.strip().rpartition(os.linesep)[2] or f"exit status {done.returncode}"
            raise ConformanceError(f"The API of {python.name} could not be listed: {reason}")
        return ReleaseApi(msgspec.json.decode(listing.read_bytes(), type=dict[str, dict[str, Definition]]))
