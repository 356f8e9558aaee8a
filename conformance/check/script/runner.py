"""Runs a user's script once, on a release or on the reference."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any

import conformance
from conformance.check.recorded.recording import Recording
from conformance.check.script.result import CUT_OFF, KILLED, NOT_RUN, TIMED_OUT, ScriptResult
from conformance.check.script.stdout import Stdout
from conformance.errors import ConformanceError
from conformance.reference.registry import OP_OF_API
from conformance.releases.launch import Interpreter, own
from conformance.releases.select import Release
from conformance.run.client import boot_source
from conformance.worker import script as script_main
from conformance.worker.devices import ENVIRONMENTS
from conformance.worker.recording.recorder import Settings

MAX_OUTPUT = 1_000_000
DEFAULT_TIMEOUT = 120

_FIXED_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}
_POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Script:
    """A user's script, and how it is to be run."""

    path: Path
    packages: Sequence[str] = ()  # to install for it
    timeout: float = DEFAULT_TIMEOUT  # in seconds, for each run
    device: str = "cpu"
    env: Mapping[str, str] = field(default_factory=dict)  # for the releases
    arguments: Sequence[str] = ()


class _RunFiles:
    """The files of the runs on one interpreter. Each run overwrites those of the one before."""

    def __init__(self, folder: Path) -> None:
        self.stdout = folder / "stdout"
        self.stderr = folder / "stderr"
        self.result = folder / "result.json"
        self.packages = folder / "packages"
        self.settings = folder / "recorder.json"

    def is_flooded(self) -> bool:
        return self.stdout.stat().st_size > MAX_OUTPUT or self.stderr.stat().st_size > 100 * MAX_OUTPUT

    def last_error_line(self) -> str:
        return self.stderr.read_text("utf-8", "replace").strip().rpartition("\n")[2]


class _ReferenceRun:
    """A run that the server of `reference_main` has forked. It has the methods of `Popen` that are needed."""

    def __init__(self, server: subprocess.Popen[bytes], request: Sequence[object]) -> None:
        assert server.stdin
        assert server.stdout
        self._replies = server.stdout
        self._status: int | None = None
        server.stdin.write(json.dumps(request).encode() + b"\n")
        self.pid = int(self._replies.readline())

    def poll(self) -> int | None:
        has_reply, _, _ = select.select([self._replies], [], [], 0)
        return self.wait() if has_reply else self._status

    def wait(self) -> int:
        if self._status is None:
            self._status = int(self._replies.readline() or -signal.SIGKILL)
        return self._status


class ScriptRunner:
    """Starts each run of a script in a new process, enforces the limits on it, and reads its result.

    Runs on different releases may be started from different threads.
    """

    def __init__(self, script: Script, scratch: Path) -> None:
        self.script = script
        self._scratch = scratch
        self._closed = Event()
        self._reference_server: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        """Ends every run, including those that other threads are waiting for."""
        self._closed.set()
        if self._reference_server:
            with self._reference_server:
                self._reference_server.kill()

    def record(self, release: Release, most_bytes: int) -> tuple[ScriptResult, Recording]:
        """The recording lies in the scratch folder, and keeps at most about so many bytes of samples."""
        folder = self._scratch / release.name / "recording"
        folder.mkdir(parents=True)
        timeout = self.script.timeout
        settings = Settings(
            str(folder),
            str(self.script.path.absolute()),
            list(OP_OF_API),
            most_bytes,
            timeout / 8,
            timeout * 2 / 3,
        )
        _RunFiles(folder.parent).settings.write_text(json.dumps(settings._asdict()), "utf-8")
        result = self.on_release(release, script_main.RECORDED)
        recording = Recording.read(release.name, folder)
        if recording.cut_off:
            result = replace(result, error=CUT_OFF, message=recording.cut_off)
        return result, recording

    def on_release(self, release: Release, variant: str) -> ScriptResult:
        try:
            with release.in_use() as python:
                files = self._prepare_files(python)
                arguments = [conformance.__path__[0], json.dumps(self._launch(variant, files))]
                with files.stdout.open("wb") as stdout, files.stderr.open("wb") as stderr:
                    process = subprocess.Popen(
                        [*python.command, "-c", boot_source(script_main.__name__), *arguments],
                        env={**python.environment, **_FIXED_ENVIRONMENT, **self._release_environment},
                        stdin=subprocess.DEVNULL,
                        stdout=stdout,
                        stderr=stderr,
                        start_new_session=True,
                    )
                return self._result(process, files)
        except (ConformanceError, OSError) as error:
            return ScriptResult(Stdout(""), NOT_RUN, str(error))

    def on_reference(self, variant: str, interpretation: int = 0, noise: str | None = None) -> ScriptResult:
        """Interpretation 0 of the contract is the usual one. `noise` is a dtype whose rounding to imitate."""
        python = own(".reference", Path(sys.executable))
        try:
            files = self._prepare_files(python)
        except ConformanceError as error:
            return ScriptResult(Stdout(""), NOT_RUN, str(error))
        request = [self._launch(variant, files), interpretation, noise, str(files.stdout), str(files.stderr)]
        try:
            run = _ReferenceRun(self._server(python, files), request)
        except (OSError, ValueError):
            return ScriptResult(Stdout(""), NOT_RUN, files.last_error_line() or "the reference did not start")
        return self._result(run, files)

    def _launch(self, variant: str, files: _RunFiles) -> script_main.Launch:
        paths = map(str, (files.result, files.packages, files.settings))
        return script_main.Launch(str(self.script.path.absolute()), self.script.arguments, variant, *paths)

    @cached_property
    def _release_environment(self) -> dict[str, str]:
        environment = dict(ENVIRONMENTS[self.script.device])
        if "TZ" in os.environ:  # The reference prints its dates in this zone, and a release would not.
            environment["TZ"] = os.environ["TZ"]
        return environment | dict(self.script.env)

    def _server(self, python: Interpreter, files: _RunFiles) -> subprocess.Popen[bytes]:
        if not self._reference_server:
            with files.stderr.open("wb") as stderr:
                self._reference_server = subprocess.Popen(
                    [*python.command, "-P", "-m", "conformance.check.script.reference_main"],
                    env={**python.environment, **_FIXED_ENVIRONMENT},
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    start_new_session=True,
                )
        return self._reference_server

    def _prepare_files(self, python: Interpreter) -> _RunFiles:
        folder = self._scratch / python.name
        folder.mkdir(exist_ok=True)
        files = _RunFiles(folder)
        if self.script.packages and not files.packages.exists():
            from conformance.releases.install import install_beside  # slow to import

            install_beside(python, self.script.packages, files.packages)
        files.result.unlink(missing_ok=True)
        return files

    def _result(self, process: subprocess.Popen[bytes] | _ReferenceRun, files: _RunFiles) -> ScriptResult:
        timed_out = self._supervise(process, files)
        status = process.wait()
        has_started = files.result.exists()
        fields: dict[str, Any] = json.loads(files.result.read_text("utf-8") or "{}") if has_started else {}
        with files.stdout.open(encoding="utf-8", errors="replace") as file:
            stdout = Stdout(file.read(MAX_OUTPUT), tuple(fields.pop("system", ())))
        if timed_out:
            fields.update(error=TIMED_OUT, message=f"no end within {self.script.timeout:g} s (see --timeout)")
        elif files.is_flooded():
            fields.update(error=NOT_RUN, message=f"a script may print at most {MAX_OUTPUT:,} bytes")
        elif status < 0:
            fields.update(error=KILLED, message=signal.Signals(-status).name)
        elif not has_started:
            fields.update(error=NOT_RUN, message=files.last_error_line())
        elif fields.get("error") == script_main.NATIVE_EXIT:
            fields.update(message=str(status))
        elif status:
            fields.update(error="SystemExit", message=str(status))
        return ScriptResult(stdout, **fields)

    def _supervise(self, process: subprocess.Popen[bytes] | _ReferenceRun, files: _RunFiles) -> bool:
        """Waits for the script, then ends it and whatever it started. Returns whether its time ran out."""
        deadline = time.monotonic() + self.script.timeout
        try:
            while process.poll() is None and not self._closed.wait(_POLL_SECONDS) and not files.is_flooded():
                if time.monotonic() > deadline:
                    return True
            return False
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
