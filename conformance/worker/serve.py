"""Serves batches of cases to the host, each batch in a forked child that may crash or hang."""

from __future__ import annotations

import ctypes
import gc
import os
import pickle
import resource
import select
import signal
import sys
import tempfile
import time
import warnings
from multiprocessing.connection import Connection
from typing import IO, Any, Callable, Iterable, Iterator

from conformance.worker.execute import Job, Report, execute
from conformance.worker.fingerprint import fingerprint, load

PROTOCOL = 4  # the newest that is the same in Python 3.8 and later
_HEADROOM = 2 << 30  # bytes that a case may allocate; a tighter cap fakes errors and hangs
_START_UP = 300.0  # seconds for a child to import Paddle
_IDLE = 20.0  # seconds without progress, for a child that hangs without computing
_EXTRA = 2.0  # seconds of processor time for a static program, a scenario or a GPU
_DONE = {"done": True}


def main() -> None:
    descriptor, device = sys.argv[-2:]
    host = Connection(int(descriptor))
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    die_with_parent()
    # CUDA does not survive a fork, so there each child loads Paddle for itself.
    loaded = load(device) if device == "cpu" else None
    gc.freeze()

    def prove() -> Iterator[Report]:
        yield fingerprint(*(loaded or load(device)), device)
        yield _DONE

    def run(jobs: list[Job], seconds: float) -> Iterator[Report]:
        paddle, _ = loaded or load(device)
        if loaded:  # CUDA reserves far more address space than it uses
            _cap_memory()
        for job in jobs:
            # A limit on processor time, which a loaded machine does not eat. SIGPROF kills the child.
            signal.setitimer(
                signal.ITIMER_PROF, seconds + _EXTRA * (job.static or not job.feeds or not loaded)
            )
            yield from _attempt(paddle, job, device)
            yield _DONE

    host.send_bytes(pickle.dumps(_in_child(prove(), _START_UP, _START_UP)[0], PROTOCOL))
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    while True:
        try:
            jobs, seconds = pickle.loads(host.recv_bytes())
        except EOFError:
            os._exit(0)
        reports: list[Report] = []
        while len(reports) < len(jobs):
            left = jobs[len(reports) :]
            reports += _in_child(run(left, seconds), _IDLE, _IDLE if loaded else _START_UP)[: len(left)]
        host.send_bytes(pickle.dumps(reports, PROTOCOL))


def _attempt(paddle: Any, job: Job, device: str) -> Iterator[Report]:
    try:
        yield from execute(paddle, job, device)
    except Exception as error:
        yield {"error": f"{type(error).__name__}: {error}"}
    if job.static:  # uncollected executors pile up threads
        gc.collect()


def _in_child(parts: Iterable[Report], seconds: float, first_seconds: float) -> list[Report]:
    """Draws `parts` in a child and joins them into reports. The last report is of how the child ended."""
    with tempfile.TemporaryFile(buffering=0) as log:
        ended, alive = os.pipe()
        child = os.fork()
        if child == 0:
            _write_and_exit(parts, log)
        os.close(alive)
        hung = _stalls(ended, lambda: os.fstat(log.fileno()).st_size, seconds, first_seconds)
        os.close(ended)
        os.kill(child, signal.SIGKILL)
        status = os.waitpid(child, 0)[1]
        log.seek(0)
        reports = _read(log)
    signalled = os.WIFSIGNALED(status)
    death = signal.Signals(os.WTERMSIG(status)).name if signalled else f"exit status {os.WEXITSTATUS(status)}"
    reports[-1]["death"] = "hang" if hung or death == "SIGPROF" else death
    return reports


def _write_and_exit(parts: Iterable[Report], log: IO[bytes]) -> None:
    try:
        die_with_parent()
        for part in parts:
            log.write(pickle.dumps(part, PROTOCOL))
    except Exception as error:
        log.write(pickle.dumps({"stage": "worker", "error": f"{type(error).__name__}: {error}"}, PROTOCOL))
    finally:
        os._exit(0)


def _stalls(ended: int, progress: Callable[[], int], seconds: float, first_seconds: float) -> bool:
    """Waits for the child's end of the pipe to close, unless it goes too long without progress."""
    seen, deadline = 0, time.monotonic() + first_seconds
    while not select.select([ended], [], [], 0.1)[0]:
        if progress() != seen:
            seen, deadline = progress(), time.monotonic() + seconds
        elif time.monotonic() > deadline:
            return True
    return False


def _read(log: IO[bytes]) -> list[Report]:
    reports: list[Report] = [{}]
    with open(log.fileno(), "rb", closefd=False) as buffered:
        while True:
            try:
                part = pickle.load(buffered)
            except (EOFError, pickle.UnpicklingError):  # the latter if the child died in mid-write
                return reports
            if part == _DONE:
                reports.append({})
            else:
                reports[-1].update(part)


def _cap_memory() -> None:
    if sys.platform == "linux":
        with open("/proc/self/statm") as statm:
            held = int(statm.read().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (held + _HEADROOM, held + _HEADROOM))


def die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
