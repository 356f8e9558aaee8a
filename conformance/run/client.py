"""The host's side of a worker."""

import pickle
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from multiprocessing import Pipe
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import conformance
from conformance.errors import ConformanceError
from conformance.releases.launch import Interpreter
from conformance.worker.child import PROTOCOL
from conformance.worker.execute import Job, Report

# Only our package goes on the release's path: its neighbours, NumPy among them, are for another Python.
_BOOT = """
import sys, types
package = sys.modules["conformance"] = types.ModuleType("conformance")
package.__path__ = [sys.argv[1]]
from conformance.worker.serve import main
main()
"""
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_SECONDS_TO_START = 600
SECONDS_IN_BATCH = 0.4  # of processor time, for a case that takes a thousandth of that
SECONDS_ALONE = 2.0


class Worker:
    def __init__(self, python: Interpreter, device: str = "cpu", env: Mapping[str, str] = {}) -> None:
        self.name = python.name
        self._hangs: dict[Job, Report] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="conformance-")
        self._log = Path(self._folder.name, "stderr")
        self._pipe, theirs = Pipe()
        hidden_gpus = {"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}
        with theirs, self._log.open("wb") as log:
            try:
                self._process = subprocess.Popen(
                    [*python.command, "-c", _BOOT, conformance.__path__[0], str(theirs.fileno()), device],
                    env={**python.environment, **_ONE_THREAD, **hidden_gpus, **env},
                    cwd=self._folder.name,
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=log,
                    start_new_session=True,  # Ctrl-C is for the host, and must not pass for a crash
                )
            except OSError as error:
                raise ConformanceError(f"Could not start {self.name}: {error}") from error
        try:
            self.fingerprint = self._proof()
        except BaseException:
            self.close()
            raise

    def run(self, jobs: Sequence[Job]) -> list[Report]:
        """One report for each job. A death counts only if it repeats alone: a neighbour may have caused it."""
        reports = zip(jobs, self._request(jobs, SECONDS_IN_BATCH), strict=True)
        return [self.alone(job) if "death" in report else report for job, report in reports]

    def glance(self, jobs: Sequence[Job]) -> list[Report]:
        """For a search whose result is confirmed later. It spares the fork, which costs 200 cases."""
        return self._request(jobs, SECONDS_IN_BATCH, fresh=False)

    def alone(self, job: Job) -> Report:
        report = self._hangs.get(job) or self._request([job], SECONDS_ALONE)[0]
        if report.get("death") == "hang":  # too slow to wait for twice
            self._hangs[job] = report
        return report

    @property
    def has_stopped(self) -> bool:
        return self._pipe.closed

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()
        self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def _proof(self) -> dict[str, Any]:
        if not self._pipe.poll(_SECONDS_TO_START):
            raise ConformanceError(f"{self.name} did not import Paddle within {_SECONDS_TO_START} seconds.")
        proof: Report = self._receive()
        if "death" in proof:
            raise ConformanceError(f"{self.name} is not usable: {proof.get('error', proof['death'])}")
        return proof

    def _request(self, jobs: Sequence[Job], seconds: float, fresh: bool = True) -> list[Report]:
        try:
            self._pipe.send_bytes(pickle.dumps((list(jobs), seconds, fresh), PROTOCOL))
        except OSError:
            raise self._stopped() from None
        return list(self._receive())

    def _receive(self) -> Any:
        try:
            return pickle.loads(self._pipe.recv_bytes())
        except (EOFError, OSError):
            raise self._stopped() from None

    def _stopped(self) -> ConformanceError:
        self._pipe.close()
        last_words = self._log.read_text(errors="replace").strip().splitlines()[-3:]
        return ConformanceError("\n".join([f"The worker for {self.name} stopped.", *last_words]))
