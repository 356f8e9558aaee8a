"""The host's side of a worker."""

import os
import pickle
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from multiprocessing import Pipe
from types import TracebackType
from typing import Any, Self

import conformance
from conformance.errors import ConformanceError
from conformance.releases.launch import Interpreter
from conformance.run.scratch import ScratchFolder
from conformance.worker.devices import ENVIRONMENTS
from conformance.worker.protocol import HANG, PICKLE_PROTOCOL, Batch, Call, Fingerprint, Job, Limits, Report

# Only our package goes on the release's path: its neighbours, NumPy among them, are for another Python.
_BOOT = """
import sys, types
package = sys.modules["conformance"] = types.ModuleType("conformance")
package.__path__ = [sys.argv[1]]
from {module} import main
main()
"""
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_SECONDS_TO_START = 600
_BATCH_SIZE = 2000  # A child grows slower with each static program that it has run.
_BATCH_LIMITS = Limits(cpu_seconds=0.4, idle_seconds=3)  # Most cases take a thousandth of that.
_ISOLATED_LIMITS = Limits(cpu_seconds=2, idle_seconds=15)


def boot_source(module: str) -> str:
    """Source that calls the `main` of one of our modules in a release. Its first argument is our package's folder."""
    return _BOOT.format(module=module)


class Worker:
    """A process in one release's Python that has loaded Paddle and runs jobs for us.

    The jobs run in its children, so a crash or a hang is only a report. If the worker itself stops, its methods
    raise `ConformanceError`.
    """

    def __init__(self, python: Interpreter, device: str = "cpu", env: Mapping[str, str] = {}) -> None:
        self.name = python.name
        self.packages = dict(python.packages)
        self._hangs: dict[Job, Report] = {}
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._scratch = ScratchFolder()
        self._pipe, workers_end = Pipe()
        descriptor = workers_end.fileno()
        with workers_end:
            try:
                self._process = subprocess.Popen(
                    [
                        *python.command,
                        "-c",
                        boot_source("conformance.worker.server"),
                        conformance.__path__[0],
                        str(descriptor),
                        device,
                    ],
                    env={
                        **python.environment,
                        **_ONE_THREAD,
                        **ENVIRONMENTS[device],
                        "TMPDIR": self._scratch.path,
                        **env,
                    },
                    cwd=os.sep,
                    pass_fds=[descriptor],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=self._stderr,
                    start_new_session=True,  # Ctrl-C is for the host, and must not pass for a crash.
                )
            except OSError as error:
                self._scratch.close()
                raise ConformanceError(f"Could not start {self.name}: {error}") from error

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """Waits until Paddle is imported. The host can do other work before it asks for this."""
        try:
            return self._handshake()
        except BaseException:
            self.close()
            raise

    def run(self, jobs: Sequence[Job], fresh_child: bool = True) -> list[Report]:
        """One report for each job. A death counts only if it repeats alone: a neighbour may have caused it."""
        reports = []
        hang_of_a_model = None  # It mostly takes all samples of a layer, and each would cost the limit again.
        for job, report in zip(jobs, self._in_batches(jobs, fresh_child), strict=True):
            deploys = job.mode.executor.deploys
            if report.death == HANG and deploys and hang_of_a_model:
                report = hang_of_a_model
            elif report.death:
                report = self.run_isolated(job)
            if report.death == HANG and deploys:
                hang_of_a_model = report
            reports.append(report)
        return reports

    def run_together(self, groups: Sequence[Sequence[Job]]) -> list[Sequence[Report]]:
        """Runs the jobs of each group at once. A group that raises or dies gets no reports."""
        replies = self._in_batches(groups, fresh_child=False, together=True)
        return [[] if isinstance(reply, Report) else reply for reply in replies]

    def run_unconfirmed(self, jobs: Sequence[Job]) -> list[Report]:
        """Serves a search whose result is confirmed later. It spares the fork, which costs as much as 200 cases."""
        return self._request(jobs, _BATCH_LIMITS, poison_memory=True, fresh_child=False)

    def run_isolated(self, job: Job, poison_memory: bool = False) -> Report:
        """Runs one job in a fresh child, as a user would."""
        if job in self._hangs:  # A hang is too slow to wait for twice.
            return self._hangs[job]
        report: Report = self._request([job], _ISOLATED_LIMITS, poison_memory)[0]
        if report.death == HANG:
            self._hangs[job] = report
        return report

    def call(self, call: Call) -> list[Report]:
        """Runs a function of the worker's package in a fresh child."""
        return self._exchange(call)

    @property
    def has_stopped(self) -> bool:
        return self._pipe.closed

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()
        self._stderr.close()
        self._scratch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def _handshake(self) -> Fingerprint:
        if not self._pipe.poll(_SECONDS_TO_START):
            raise ConformanceError(f"{self.name} did not import Paddle within {_SECONDS_TO_START} seconds.")
        message: Fingerprint | Report = self._receive()
        if isinstance(message, Report):
            raise ConformanceError(f"{self.name} is not usable: {message.error or message.death}")
        return message

    def _in_batches(self, jobs: Sequence[Any], fresh_child: bool, together: bool = False) -> list[Any]:
        replies = []
        for start in range(0, len(jobs), _BATCH_SIZE):
            replies += self._request(
                jobs[start : start + _BATCH_SIZE],
                _BATCH_LIMITS,
                poison_memory=True,
                fresh_child=fresh_child or start > 0,
                log_stages=False,
                together=together,
            )
        return replies

    def _request(
        self,
        jobs: Sequence[Any],
        limits: Limits,
        poison_memory: bool,
        fresh_child: bool = True,
        log_stages: bool = True,
        together: bool = False,
    ) -> list[Any]:
        pickled_jobs = pickle.dumps(list(jobs), PICKLE_PROTOCOL)
        modes = tuple(dict.fromkeys((job[0] if together else job).mode for job in jobs))
        batch = Batch(
            pickled_jobs, len(jobs), limits, poison_memory, fresh_child, log_stages, together, modes
        )
        return self._exchange(batch)

    def _exchange(self, request: Batch | Call) -> list[Any]:
        _ = self.fingerprint  # It is the worker's first message.
        try:
            self._pipe.send_bytes(pickle.dumps(request, PICKLE_PROTOCOL))
        except OSError:
            raise self._stopped_error() from None
        return [pickle.loads(report) for report in self._receive()]

    def _receive(self) -> Any:
        try:
            return pickle.loads(self._pipe.recv_bytes())
        except (EOFError, OSError):
            raise self._stopped_error() from None

    def _stopped_error(self) -> ConformanceError:
        self._pipe.close()
        self._stderr.seek(max(self._stderr.seek(0, os.SEEK_END) - 2000, 0))
        last_lines = self._stderr.read().decode(errors="replace").strip().splitlines()[-3:]
        return ConformanceError("\n".join([f"The worker for {self.name} stopped.", *last_lines]))
