"""Serves batches of jobs to the host, from a child that may crash or hang."""

from __future__ import annotations

import gc
import os
import pickle
import resource
import signal
import sys
import warnings
from contextlib import closing
from functools import lru_cache
from math import inf
from multiprocessing.connection import Connection
from typing import Any, Iterator

from conformance.worker.child import Child, Progress, cheapen_forks, set_memory_poisoning
from conformance.worker.devices import check_context, is_cuda_error
from conformance.worker.fingerprint import fingerprint, load
from conformance.worker.modes import Mode, execute, execute_together
from conformance.worker.process import cap_memory, die_with_parent
from conformance.worker.protocol import PICKLE_PROTOCOL, Batch, Call, Job, Report, Stage, describe_error

_HEADROOM = 2 << 30  # A job may allocate so many bytes. A tighter cap fakes errors and hangs.
_TIMEOUT = 300.0  # So many seconds without progress are enough for a child to import Paddle.
_EXTRA_CPU_SECONDS = 1.0  # for a slow job, and for one that builds a program
_PROGRAMS_PER_COLLECTION = 4  # Executors that are not collected pile up threads.


class Server:
    """Loads a release once, and runs jobs in forks of itself. It passes their reports on without unpickling them."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.warmed: set[Mode] = set()
        self.load = lru_cache(maxsize=None)(load)
        if device == "cpu":  # CUDA does not survive a fork, so there each child loads Paddle for itself.
            self.load(device)
            cheapen_forks()
        gc.freeze()
        self.child = Child(self._take_fingerprint)

    def handshake(self) -> bytes:
        """The pickled `Fingerprint`, or a `Report` of why there is none."""
        message = self.child.perform(None, _TIMEOUT)[0]
        self.child.close()
        return message

    def serve(self, batch: Batch) -> list[bytes]:
        """A pickled `Report` for each job. When the child dies, its job is blamed and a new child goes on."""
        idle_timeout = batch.limits.idle_seconds if self.device == "cpu" else _TIMEOUT
        for mode in batch.modes:
            self._warm_up(mode)
        reports: list[bytes] = []
        while len(reports) < batch.size:
            if batch.fresh_child or not self.child.alive:
                self.child.close()
                self.child = Child(self._run)
            reports += self.child.perform(batch._replace(start=len(reports)), _TIMEOUT, idle_timeout)
        return reports[: batch.size]  # A child may also die after its last job.

    def call(self, call: Call) -> list[bytes]:
        """The pickled reports of a call."""
        with closing(Child(self._call)) as child:
            return child.perform(call, inf, call.limits.idle_seconds)

    def _call(self, call: Call) -> Iterator[Progress]:
        paddle = self.load(self.device).paddle
        signal.setitimer(signal.ITIMER_PROF, call.limits.cpu_seconds)
        report = Report()
        try:
            for report in call.function(paddle, *call.arguments):
                yield Progress(report, is_final=report.stage is Stage.CLEANUP)
        except Exception as error:
            yield Progress(report._replace(error=describe_error(error)), is_final=True)

    def _warm_up(self, mode: Mode) -> None:
        """Spares each later child the first use of a mode. A child tries it first, since a fault must not end the worker."""
        if mode in self.warmed or not mode.executor.warm_up or self.device != "cpu":
            return
        self.warmed.add(mode)
        self.child.close()
        with closing(Child(self._warm)) as child:
            trial = pickle.loads(child.perform(mode, _TIMEOUT)[-1])
        if not trial.death:
            list(self._warm(mode))
            gc.collect()
            gc.freeze()
            cheapen_forks()

    def _warm(self, mode: Mode) -> Iterator[Progress]:
        assert mode.executor.warm_up
        mode.executor.warm_up(self.load(self.device).paddle)
        yield Progress(Report(), is_final=True)

    def _take_fingerprint(self, _: None) -> Iterator[Progress]:
        yield Progress(fingerprint(self.load(self.device), self.device), is_final=True)

    def _run(self, batch: Batch) -> Iterator[Progress]:
        paddle = self.load(self.device).paddle
        jobs: list[Any] = pickle.loads(batch.pickled_jobs)
        # CUDA reserves far more memory than it uses, and compiles kernels on first use.
        has_limits = self.device == "cpu"
        if has_limits:
            cap_memory(_HEADROOM)
        set_memory_poisoning(batch.poison_memory)
        gc.collect()
        gc.freeze()  # Otherwise each collection would go through all the jobs.
        programs = 0
        for job in jobs[batch.start :]:
            builds_program = batch.together or job.mode.executor.traces
            if has_limits:  # SIGPROF kills the child.
                extra = _EXTRA_CPU_SECONDS if builds_program or job.is_slow else 0
                signal.setitimer(signal.ITIMER_PROF, batch.limits.cpu_seconds + extra)
            report: Any = Report()
            try:
                if batch.together:
                    report = execute_together(paddle, job, self.device)
                else:
                    for report in execute(paddle, job, self.device):
                        if batch.log_stages:
                            yield Progress(report, is_final=False)
            except Exception as error:
                report = report._replace(error=describe_error(error))
            if builds_program:
                programs += 1
                if batch.log_stages or programs % _PROGRAMS_PER_COLLECTION == 0:
                    gc.collect()
            lost = self._lost_context(paddle) if self.device == "cuda" else ""
            if lost and not (isinstance(report, Report) and report.error):
                # A kernel of this job has failed, so its results are void.
                report = Report(Stage.CALL, error=lost)
            yield Progress(report, is_final=True, is_last=bool(lost) or self._is_spoiled(job, report))

    def _lost_context(self, paddle: Any) -> str:
        """The error that shows the CUDA context to be lost, if it is."""
        try:
            check_context(paddle)
        except Exception as error:
            return describe_error(error)
        return ""

    def _is_spoiled(self, job: Job | list[Job], report: Report | list[Report]) -> bool:
        """Whether a later job would not get a true result from the child that has made this report."""
        if not isinstance(report, Report) or not report.error:
            return False
        first = job if isinstance(job, Job) else job[0]
        return first.mode.executor.errors_linger or is_cuda_error(report.error)


def _move_home() -> None:
    """`paddle.jit` leaves a file under the home folder for each function. The host removes the temporary one."""
    os.environ.setdefault("CUDA_CACHE_PATH", os.path.expanduser("~/.nv/ComputeCache"))
    os.environ["HOME"] = os.environ["TMPDIR"]


def main() -> None:
    descriptor, device = sys.argv[-2:]
    host = Connection(int(descriptor))
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    die_with_parent()
    _move_home()
    server = Server(device)
    host.send_bytes(server.handshake())
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    while True:
        try:
            request = pickle.loads(host.recv_bytes())
        except EOFError:
            os._exit(0)
        reports = server.call(request) if isinstance(request, Call) else server.serve(request)
        host.send_bytes(pickle.dumps(reports, PICKLE_PROTOCOL))
