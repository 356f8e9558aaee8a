"""The host's side of a worker."""

import os
import pickle
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from multiprocessing import Pipe
from types import TracebackType
from typing import Any, Self

import conformance
from conformance.errors import ConformanceError
from conformance.releases.launch import Interpreter
from conformance.worker.child import PROTOCOL
from conformance.worker.execute import Job, Report
from conformance.worker.serve import Terms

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
_BATCH = 2000  # cases; a child grows slower with each static program that it has run
_IN_BATCH = Terms(seconds=0.4, asleep=3, poison_memory=True)  # for cases that take a thousandth of that
_ALONE = Terms(seconds=2, asleep=15, poison_memory=False)  # as a user would run it


class Worker:
    def __init__(self, python: Interpreter, device: str = "cpu", env: Mapping[str, str] = {}) -> None:
        self.name = python.name
        self._hangs: dict[Job, Report] = {}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._pipe, theirs = Pipe()
        hidden_gpus = {"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [*python.command, "-c", _BOOT, conformance.__path__[0], str(theirs.fileno()), device],
                    env={**python.environment, **_ONE_THREAD, **hidden_gpus, **env},
                    cwd=os.sep,
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=self._log,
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
        batches = (jobs[at : at + _BATCH] for at in range(0, len(jobs), _BATCH))
        first = [it for batch in batches for it in self._request(batch, _IN_BATCH._replace(staged=False))]
        reports = zip(jobs, first, strict=True)
        return [self.run_isolated(job) if "death" in report else report for job, report in reports]

    def run_unconfirmed(self, jobs: Sequence[Job]) -> list[Report]:
        """For a search whose result is confirmed later. It spares the fork, which costs 200 cases."""
        return self._request(jobs, _IN_BATCH._replace(fresh=False))

    def run_isolated(self, job: Job, poison_memory: bool = False) -> Report:
        report = self._hangs.get(job) or self._request([job], _ALONE._replace(poison_memory=poison_memory))[0]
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
        self._log.close()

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

    def _request(self, jobs: Sequence[Job], terms: Terms) -> list[Report]:
        try:
            self._pipe.send_bytes(pickle.dumps((list(jobs), terms), PROTOCOL))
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
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 2000, 0))
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-3:]
        return ConformanceError("\n".join([f"The worker for {self.name} stopped.", *last_words]))
