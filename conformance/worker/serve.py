"""Serves batches of cases to the host, from a child that may crash or hang."""

from __future__ import annotations

import gc
import os
import pickle
import resource
import signal
import sys
import warnings
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import Any, Iterator, NamedTuple

from conformance.worker.child import DONE, PROTOCOL, Child, cheapen_forks, soil_memory
from conformance.worker.execute import Job, Report, execute
from conformance.worker.fingerprint import fingerprint, load
from conformance.worker.process import cap_memory, die_with_parent

_HEADROOM = 2 << 30  # bytes that a case may allocate; a tighter cap fakes errors and hangs
_PATIENCE = 300.0  # seconds without progress, enough for a child to import Paddle
_EXTRA = 1.0  # seconds of processor time for a static program or a scenario


class Terms(NamedTuple):
    """On which cases are run."""

    seconds: float  # of processor time for each, which a loaded machine does not eat
    asleep: float  # seconds that one may spend without wanting the processor
    poison_memory: bool
    fresh: bool = True  # in a new child
    staged: bool = True  # so that a death is blamed on a stage; it costs a write for each


class Server:
    def __init__(self, device: str) -> None:
        self.device = device
        self.load = lru_cache(maxsize=None)(load)
        if device == "cpu":  # CUDA does not survive a fork, so there each child loads Paddle for itself
            self.load(device)
            cheapen_forks()
        gc.freeze()
        self.child = Child(self._prove)

    def proof(self) -> Report:
        return self.child.perform(None, _PATIENCE)[0]

    def serve(self, jobs: list[Job], terms: Terms) -> list[Report]:
        """When the child dies, the case in flight is blamed and a new child goes on."""
        reports: list[Report] = []
        while len(reports) < len(jobs):
            if terms.fresh or not self.child.alive:
                self.child.close()
                self.child = Child(self._run)
            left = jobs[len(reports) :]
            asleep = terms.asleep if self.device == "cpu" else _PATIENCE
            reports += self.child.perform((left, terms), _PATIENCE, asleep)[: len(left)]
        return reports

    def _prove(self, _: None) -> Iterator[Report]:
        yield {**fingerprint(*self.load(self.device), self.device), DONE: True}

    def _run(self, order: tuple[list[Job], Terms]) -> Iterator[Report]:
        jobs, terms = order
        paddle, _ = self.load(self.device)
        if self.device == "cpu":  # CUDA reserves far more than it uses, and compiles kernels on first use
            cap_memory(_HEADROOM)
        soil_memory(terms.poison_memory)
        gc.freeze()  # or each collection would go through all the jobs
        for job in jobs:
            if self.device == "cpu":  # SIGPROF kills the child
                signal.setitimer(signal.ITIMER_PROF, terms.seconds + _EXTRA * (job.static or not job.feeds))
            report: Report = {DONE: True}
            for part in _attempt(paddle, job, self.device):
                if terms.staged:
                    yield part
                else:
                    report.update(part)
            yield report


def main() -> None:
    descriptor, device = sys.argv[-2:]
    host = Connection(int(descriptor))
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    die_with_parent()
    server = Server(device)
    host.send_bytes(pickle.dumps(server.proof(), PROTOCOL))
    server.child.close()
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    while True:
        try:
            request = pickle.loads(host.recv_bytes())
        except EOFError:
            os._exit(0)
        host.send_bytes(pickle.dumps(server.serve(*request), PROTOCOL))


def _attempt(paddle: Any, job: Job, device: str) -> Iterator[Report]:
    try:
        yield from execute(paddle, job, device)
    except Exception as error:
        yield {"error": f"{type(error).__name__}: {error}"}
    if job.static:  # uncollected executors pile up threads
        gc.collect()
