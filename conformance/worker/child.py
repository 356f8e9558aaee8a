"""A forked process that does the risky work. It logs as it goes, so what it finished outlives it."""

from __future__ import annotations

import ctypes
import os
import pickle
import signal
import sys
import tempfile
from math import inf
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Callable, Iterable

from conformance.worker.execute import Report
from conformance.worker.process import die_with_parent

PROTOCOL = 4  # the newest that is the same in Python 3.8 and later
DONE = "done"  # a key of the part that ends a report
_TICK = 0.25  # seconds
_MADV_COLLAPSE = 25  # Linux before 6.1 refuses it, which does no harm
_LIBC = ctypes.CDLL(None)

Work = Callable[[Any], Iterable[Report]]


class Child:
    def __init__(self, work: Work) -> None:
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._orders, theirs = Pipe()
        self._pid = os.fork()
        if self._pid == 0:
            self._orders.close()
            self._obey(work, theirs)
        theirs.close()
        self.alive = True

    def perform(self, order: Any, patience: float, asleep: float = inf) -> list[Report]:
        """If the child dies or hangs, the last report says so.

        It hangs if it logs nothing for `patience` seconds, or spends `asleep` of them waiting for itself.
        """
        self._log.seek(0)
        self._log.truncate()
        death = self._await(order, patience, asleep)
        *reports, unfinished = self._read()
        return [*reports, {**unfinished, "death": death}] if death else reports

    def kill(self) -> str:
        """How it ended."""
        os.kill(self._pid, signal.SIGKILL)
        status = os.waitpid(self._pid, 0)[1]
        self.alive = False
        if os.WIFSIGNALED(status):
            return (
                "hang" if os.WTERMSIG(status) == signal.SIGPROF else signal.Signals(os.WTERMSIG(status)).name
            )
        return f"exit status {os.WEXITSTATUS(status)}"

    def close(self) -> None:
        if self.alive:
            self.kill()
        self._orders.close()
        self._log.close()

    def _await(self, order: Any, patience: float, asleep: float) -> str | None:
        logged, waited, slept = 0, 0.0, 0.0
        try:
            self._orders.send(order)
            while not self._orders.poll(_TICK):
                before, logged = logged, os.fstat(self._log.fileno()).st_size
                waited, slept = (
                    (0, 0) if logged > before else (waited + _TICK, slept + _TICK * self._sleeps())
                )
                if waited > patience or slept > asleep:
                    self.kill()
                    return "hang"
            self._orders.recv()
        except (EOFError, OSError):
            return self.kill()
        return None

    def _sleeps(self) -> bool:
        """As in a deadlock. A child that a loaded machine keeps waiting is runnable, stopped or paging."""
        try:
            states = [
                path.read_text().rpartition(") ")[2][0]
                for path in Path(f"/proc/{self._pid}/task").glob("*/stat")
            ]
        except (OSError, IndexError):  # a thread has just ended
            return False
        return set(states) == {"S"}

    def _obey(self, work: Work, orders: Any) -> None:
        try:
            die_with_parent()
            while True:
                for part in work(orders.recv()):
                    self._log.write(pickle.dumps(part, PROTOCOL))
                orders.send(None)
        except Exception as error:
            self._log.write(pickle.dumps({"stage": "worker", "error": f"{type(error).__name__}: {error}"}))
        finally:
            os._exit(0)

    def _read(self) -> list[Report]:
        reports: list[Report] = [{}]
        self._log.seek(0)
        with open(self._log.fileno(), "rb", closefd=False) as buffered:
            while True:
                try:
                    part = pickle.load(buffered)
                except (EOFError, pickle.UnpicklingError):  # the latter if the child died in mid-write
                    return reports
                reports[-1].update(part)
                if reports[-1].pop(DONE, False):
                    reports.append({})


def cheapen_forks() -> None:
    """A fork copies an entry for each page, and a release holds up to 600 MB. Huge pages need 512 times fewer."""
    if sys.platform != "linux":
        return
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, access, _, _, inode, *_ = line.split()
        if access == "rw-p" and inode == "0":
            start, end = (int(address, 16) for address in span.split("-"))
            _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _MADV_COLLAPSE)


def soil_memory(on: bool) -> None:
    """Fresh memory is often zero, which lets a kernel that reads it pass by luck."""
    if hasattr(_LIBC, "mallopt"):
        _LIBC.mallopt(-6, 0xA5 * on)  # M_PERTURB
