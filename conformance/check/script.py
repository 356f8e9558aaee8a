"""Runs a user's script on each release and on the reference, and groups the releases by what came of it."""

import inspect
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any

from tqdm import tqdm

from conformance.check.printout import Printout
from conformance.check.stand_in import precision
from conformance.errors import ConformanceError
from conformance.files import read_source
from conformance.judge import refusals
from conformance.judge.verdicts import Verdict
from conformance.releases.launch import Interpreter, own
from conformance.releases.select import Release
from conformance.worker import script as starter

MAX_OUTPUT = 1_000_000
_SAMPLES = 6
_STEADY = {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}
_FAULTS_OF_THE_SCRIPT = {"NameError", "SyntaxError", "IndentationError", "TabError", "FileNotFoundError"}
_FROM_A_KERNEL = re.compile(r"\(at \S+:\d+\)|<built-in function")
_CIRCUMSTANCES = re.compile(r"(import|from) .*\b(time|timeit|datetime|platform)\b|sys\.version|if .*version")
_NOT_RUN, _KILLED, _TIMED_OUT = "not run", "killed", "timed out"


@dataclass(frozen=True)
class Ending:
    """Of one run of the script."""

    printout: Printout
    kind: str = ""  # of the exception, or one of ours; empty if all went well
    message: str = ""
    line: int = 0
    module: str | None = None  # that could not be imported
    own: bool = False  # whether the script's own code raised it
    in_paddle: bool = False  # whether it passed through Paddle's Python code
    doubt: str = ""  # why the reference's run proves nothing
    may_refuse: bool = False

    @property
    def outcome(self) -> str:
        if self.kind == "SystemExit":
            return f"exits with {self.message}"
        what = refusals.gist(f"{self.kind}: {self.message}").removesuffix(": ") if self.kind else "finishes"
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
class Group:
    releases: list[str]
    verdict: Verdict
    ending: Ending

    @property
    def outcome(self) -> str:
        return (
            f"does not judge this script: {self.ending.doubt}" if self.ending.doubt else self.ending.outcome
        )

    @property
    def output(self) -> str:
        return self.ending.printout.text


@dataclass
class Script:
    path: Path
    packages: Sequence[str]
    seconds: float
    env: Mapping[str, str]
    _stop: Event = field(default_factory=Event)

    def check(self, releases: Sequence[Release], jobs: int) -> list[Group]:
        _ = self.source
        with (
            tempfile.TemporaryDirectory(prefix="conformance-") as self._folder,
            ThreadPoolExecutor(jobs) as pool,
        ):
            try:
                runs = pool.map(self._on_release, releases)
                endings = list(tqdm(runs, total=len(releases), unit="release", leave=False, disable=None))
                some_finish = any(not it.kind for it in [*endings, self.reference])
                verdicts = [self._verdict(it, some_finish) for it in endings]
            finally:
                self._stop.set()
                pool.shutdown(cancel_futures=True)
        groups: list[Group] = []
        for release, verdict, ending in zip(releases, verdicts, endings, strict=True):
            if alike := next((it for it in groups if self._belongs(it, verdict, ending)), None):
                alike.releases.append(release.name)
            else:
                groups.append(Group([release.name], verdict, ending))
        return groups

    @cached_property
    def source(self) -> str:
        return read_source(self.path)

    @cached_property
    def reference(self) -> Ending:
        return self._on_reference(0)

    @property
    def doubt(self) -> str:
        """Why the reference does not judge this script, if it does not."""
        ending = self.reference
        return ending.doubt or (ending.outcome if ending.kind not in ("", "InvalidArgument") else "")

    @property
    def answer(self) -> Group:
        """What the reference has to say."""
        if self.doubt:
            return Group([], Verdict.SKIPPED, Ending(Printout(""), doubt=self.doubt))
        return Group([], Verdict.PASS, self.reference)

    def _belongs(self, group: Group, verdict: Verdict, ending: Ending) -> bool:
        first = group.ending
        if (group.verdict, first.outcome) != (verdict, ending.outcome):
            return False
        return verdict is Verdict.PASS or first.printout.is_like(ending.printout, precision(self.source))

    def _verdict(self, ending: Ending, some_finish: bool) -> Verdict:
        if ending.kind == _TIMED_OUT:  # if it does so everywhere, the script is simply slow
            return Verdict.HANG if some_finish else Verdict.ERROR
        if ending.kind == _KILLED:  # SIGKILL comes from outside, as when memory runs out
            return Verdict.ERROR if ending.message in ("SIGKILL", self.reference.message) else Verdict.CRASH
        if ending.kind == _NOT_RUN or ending.kind in _FAULTS_OF_THE_SCRIPT:
            return Verdict.ERROR
        if (ending.module or "").startswith("paddle.") or ending.outcome == "exits with 77":
            return Verdict.ABSENT
        if ending.module == "paddle" and ending.message.startswith("cannot import name"):
            return Verdict.ABSENT
        if lack := refusals.lacking(f"{ending.kind}: {ending.message}", not self.reference.kind):
            return lack
        return Verdict.UNSPECIFIED if self.doubt else self._against_the_reference(ending)

    def _against_the_reference(self, ending: Ending) -> Verdict:
        right = self.reference
        if right.kind and ending.kind and ending.line == right.line and not ending.fails_a_check:
            return self._of_printout(ending.printout)
        if not (right.kind or ending.kind):
            return self._of_printout(ending.printout)
        if not self._is_steady:
            return Verdict.UNSPECIFIED
        if (
            right.kind
        ):  # lines run in any order, so only an orderly end proves that the refused one was passed
            return Verdict.UNSPECIFIED if ending.kind else Verdict.ACCEPTS_INVALID
        if ending.fails_a_check:
            return Verdict.WRONG_VALUE
        by_paddle = ending.in_paddle or _FROM_A_KERNEL.search(ending.message)  # and not by an older Python
        return Verdict.REJECTS_VALID if by_paddle and not right.may_refuse else Verdict.UNSPECIFIED

    def _of_printout(self, printout: Printout) -> Verdict:
        right, dtype = self.reference.printout, precision(self.source)
        if right.is_like(printout, dtype):
            return Verdict.PASS
        if _CIRCUMSTANCES.search(self.source) or not right.is_like(self._again.printout, dtype):
            return Verdict.UNSPECIFIED
        if not self._is_steady:
            return Verdict.UNSPECIFIED
        if right.is_like(printout, dtype, [it.printout for it in self._samples]):
            return Verdict.PASS
        return right.symptom(printout, self.source)

    @cached_property
    def _again(self) -> Ending:
        return self._on_reference(0)

    @cached_property
    def _samples(self) -> list[Ending]:
        return [self._on_reference(number) for number in range(1, _SAMPLES + 1)]

    @property
    def _is_steady(self) -> bool:
        """Whether rounding, ties and chance change nothing but numbers in what the script does."""
        right = self.reference
        return all((it.kind, it.printout.words) == (right.kind, right.printout.words) for it in self._samples)

    def _on_release(self, release: Release) -> Ending:
        try:
            with release.in_use() as python:
                return self._run(python, ["-c", inspect.getsource(starter)], self.env)
        except (ConformanceError, OSError) as error:
            return Ending(Printout(""), _NOT_RUN, str(error))

    def _on_reference(self, sample: int) -> Ending:
        python = own(".reference", Path(sys.executable))
        try:
            return self._run(python, ["-P", "-m", "conformance.check.stand_in", str(sample)], {})
        except ConformanceError as error:
            return Ending(Printout(""), _NOT_RUN, str(error))

    def _run(self, python: Interpreter, start: Sequence[str], env: Mapping[str, str]) -> Ending:
        folder = Path(self._folder, python.name)
        if self.packages and not (folder / "packages").exists():
            from conformance.releases.install import install_beside  # slow to import

            install_beside(python, self.packages, folder / "packages")
        folder.mkdir(exist_ok=True)
        output, errors, written = folder / "stdout", folder / "stderr", folder / "ending.json"
        written.unlink(missing_ok=True)
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            process = subprocess.Popen(
                [*python.command, *start, self.path.absolute(), written, folder / "packages"],
                env={**python.environment, **_STEADY, **env},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        stopped = self._wait(process, output, errors)
        with output.open(encoding="utf-8", errors="replace") as file:
            printout = Printout(file.read(MAX_OUTPUT))
        ending: dict[str, Any] = json.loads(written.read_text("utf-8") or "{}") if written.exists() else {}
        if stopped or process.returncode < 0:
            ending = stopped or {"kind": _KILLED, "message": signal.Signals(-process.returncode).name}
        elif process.returncode:
            ending = {"kind": "SystemExit", "message": str(process.returncode)}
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
                        "kind": _TIMED_OUT,
                        "message": f"no end within {self.seconds:g} s (see --timeout)",
                    }
                if floods():
                    break
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if floods():
            return {"kind": _NOT_RUN, "message": f"a script may print at most {MAX_OUTPUT:,} bytes"}
        return {}
