"""Runs a user's script once, on a release or on the reference, and tells how it ended."""

import inspect
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

from conformance.check.printout import Printout
from conformance.errors import ConformanceError
from conformance.judge import refusals
from conformance.releases.launch import Interpreter, own
from conformance.releases.select import Release
from conformance.worker import script as starter

MAX_OUTPUT = 1_000_000
NOT_RUN, KILLED, TIMED_OUT = "not run", "killed", "timed out"
_STEADY = {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}


@dataclass(frozen=True)
class Ending:
    """How one run of the script went."""

    printout: Printout
    kind: str = ""  # of the exception, or one of ours; empty if all went well
    message: str = ""
    line: int = 0
    module: str | None = None  # that could not be imported
    own: bool = False  # whether the script's own code raised it
    in_paddle: bool = False  # whether it passed through Paddle's Python code
    doubt: str = ""  # why the reference's run proves nothing
    may_refuse: bool = False
    numpy: str = ""  # its version
    arrays: Mapping[str, str] = field(default_factory=dict)  # see `starter.ARRAYS`

    @property
    def outcome(self) -> str:
        if self.kind == "SystemExit":
            return f"exits with {self.message}"
        if self.kind == starter.ENDED:
            return f"native code ends the process with status {self.message}"
        what = (
            refusals.normalize_message(f"{self.kind}: {self.message}").removesuffix(": ")
            if self.kind
            else "finishes"
        )
        return f"line {self.line}: {what}" if self.line else what

    @property
    def missing(self) -> str:
        """A module that is not Paddle's."""
        top = (self.module or "").partition(".")[0]
        return top if self.kind == "ModuleNotFoundError" and top != "paddle" else ""

    @property
    def fails_a_check(self) -> bool:
        by_numpy = self.message.lstrip().startswith(("Not equal", "Arrays are not", "Items are not"))
        return self.kind == "SystemExit" or (self.kind == "AssertionError" and (self.own or by_numpy))


@dataclass
class Runner:
    path: Path
    packages: Sequence[str]
    seconds: float
    env: Mapping[str, str]
    _stop: Event = field(default_factory=Event)

    @contextmanager
    def workspace(self) -> Iterator[None]:
        with tempfile.TemporaryDirectory(prefix="conformance-") as self._folder:
            yield

    def stop(self) -> None:
        """Ends the runs that other threads are waiting for."""
        self._stop.set()

    def on_release(self, release: Release, variant: str) -> Ending:
        # A managed release would not inherit the time zone, in which the reference prints its dates.
        zone = {"TZ": os.environ["TZ"]} if "TZ" in os.environ else {}
        try:
            with release.in_use() as python:
                return self._run(python, ["-c", inspect.getsource(starter)], variant, {**zone, **self.env})
        except (ConformanceError, OSError) as error:
            return Ending(Printout(""), NOT_RUN, str(error))

    def on_reference(self, variant: str, sample: int = 0) -> Ending:
        python = own(".reference", Path(sys.executable))
        try:
            return self._run(python, ["-P", "-m", "conformance.check.stand_in", str(sample)], variant, {})
        except ConformanceError as error:
            return Ending(Printout(""), NOT_RUN, str(error))

    def _run(self, python: Interpreter, start: Sequence[str], variant: str, env: Mapping[str, str]) -> Ending:
        folder = Path(self._folder, python.name)
        if self.packages and not (folder / "packages").exists():
            from conformance.releases.install import install_beside  # slow to import

            install_beside(python, self.packages, folder / "packages")
        folder.mkdir(exist_ok=True)
        output, errors, written = folder / "stdout", folder / "stderr", folder / "ending.json"
        written.unlink(missing_ok=True)
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            process = subprocess.Popen(
                [*python.command, *start, self.path.absolute(), written, variant, folder / "packages"],
                env={**python.environment, **_STEADY, **env},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        stopped = self._wait(process, output, errors)
        ending: dict[str, Any] = json.loads(written.read_text("utf-8") or "{}") if written.exists() else {}
        with output.open(encoding="utf-8", errors="replace") as file:
            printout = Printout(file.read(MAX_OUTPUT), tuple(ending.pop("system", ())))
        status = process.returncode
        if stopped or status < 0:
            ending |= stopped or {"kind": KILLED, "message": signal.Signals(-status).name}
        elif not written.exists():
            last_words = errors.read_text("utf-8", "replace").strip().rpartition("\n")[2]
            ending = {"kind": NOT_RUN, "message": last_words}
        elif ending.get("kind") == starter.ENDED:
            ending["message"] = str(status)
        elif status:
            ending |= {"kind": "SystemExit", "message": str(status)}
        return Ending(printout, **ending)

    def _wait(self, process: subprocess.Popen[bytes], output: Path, errors: Path) -> dict[str, str]:
        """Why the script had to be stopped, if it had. What it started ends with it."""

        def floods() -> bool:
            return output.stat().st_size > MAX_OUTPUT or errors.stat().st_size > 100 * MAX_OUTPUT

        deadline = time.monotonic() + self.seconds
        try:
            while process.poll() is None and not self._stop.wait(0.05):
                if time.monotonic() > deadline:
                    return {
                        "kind": TIMED_OUT,
                        "message": f"no end within {self.seconds:g} s (see --timeout)",
                    }
                if floods():
                    break
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if floods():
            return {"kind": NOT_RUN, "message": f"a script may print at most {MAX_OUTPUT:,} bytes"}
        return {}
