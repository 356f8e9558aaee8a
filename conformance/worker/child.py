"""A forked process that does the risky work. It logs as it goes, so what it finished outlives it."""

from __future__ import annotations

import ctypes
import os
import pickle
import signal
import sys
import tempfile
from multiprocessing import Pipe
from typing import Any, Callable, Iterable

from conformance.worker.execute import Report

PROTOCOL = 4  # the newest that is the same in Python 3.8 and later
DONE = {"done": True}  # the part that ends a report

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

    def perform(self, order: Any, patience: float) -> list[Report]:
        """If the child dies, or logs nothing for `patience` seconds, the last report says so."""
        self._log.seek(0)
        self._log.truncate()
        death = self._await(order, patience)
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

    def _await(self, order: Any, patience: float) -> str | None:
        logged = 0
        try:
            self._orders.send(order)
            while not self._orders.poll(patience):
                before, logged = logged, os.fstat(self._log.fileno()).st_size
                if logged == before:
                    self.kill()
                    return "hang"
            self._orders.recv()
        except (EOFError, OSError):
            return self.kill()
        return None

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
                if part == DONE:
                    reports.append({})
                else:
                    reports[-1].update(part)


def die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
