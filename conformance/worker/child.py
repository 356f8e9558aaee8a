"""A forked process that does the risky work. It logs as it goes, so what it finished outlives it."""

from __future__ import annotations

import ctypes
import os
import pickle
import signal
import struct
import sys
import tempfile
from math import inf
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Callable, Iterable, NamedTuple

from conformance.worker.process import die_with_parent
from conformance.worker.protocol import HANG, PICKLE_PROTOCOL, Fingerprint, Report, Stage, describe_error

_HEADER = struct.Struct("?Q")  # It precedes each message in the log, with `is_final` and the length.
_POLL_SECONDS = 0.25
_MADV_COLLAPSE = 25  # Linux before 6.1 refuses it, which does no harm.
_M_PERTURB = -6
_POISON = 0xA5
_LIBC = ctypes.CDLL(None)


class Progress(NamedTuple):
    """What a child logs. A message that is not final is of use only if the child dies before the next."""

    message: Report | list[Report] | Fingerprint
    is_final: bool
    is_last: bool = False  # whether the child is spoiled, and has to leave the rest of its work to another


class Child:
    """A fork of the worker that handles one request at a time, until it dies, retires or is closed."""

    def __init__(self, handle: Callable[[Any], Iterable[Progress]]) -> None:
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._requests, childs_end = Pipe()
        self._pid = os.fork()
        if self._pid == 0:
            self._requests.close()
            self._serve(handle, childs_end)
        childs_end.close()
        self.alive = True

    def perform(self, request: Any, timeout: float, idle_timeout: float = inf) -> list[bytes]:
        """The final messages, still pickled. If the child dies or hangs, the last is a `Report` that says so.

        It hangs if it logs nothing for `timeout` seconds, or sleeps for `idle_timeout` of them.
        """
        self._log.seek(0)
        self._log.truncate()
        death = self._await(request, timeout, idle_timeout)
        messages, unfinished = self._read_log()
        if death:
            report = pickle.loads(unfinished) if unfinished else Report()
            messages.append(pickle.dumps(report._replace(death=death), PICKLE_PROTOCOL))
        return messages

    def close(self) -> None:
        if self.alive:
            self._kill()
        self._requests.close()
        self._log.close()

    def _kill(self) -> str:
        """Returns how the child ended, which may have been before this signal."""
        os.kill(self._pid, signal.SIGKILL)
        _, status = os.waitpid(self._pid, 0)
        self.alive = False
        if not os.WIFSIGNALED(status):
            return f"exit status {os.WEXITSTATUS(status)}"
        killer = signal.Signals(os.WTERMSIG(status))
        return HANG if killer is signal.SIGPROF else killer.name

    def _await(self, request: Any, timeout: float, idle_timeout: float) -> str | None:
        """Returns how the child died, if it did."""
        logged, waited, slept = 0, 0.0, 0.0
        try:
            self._requests.send(request)
            while not self._requests.poll(_POLL_SECONDS):
                size = os.fstat(self._log.fileno()).st_size
                if size > logged:
                    logged, waited, slept = size, 0.0, 0.0
                    continue
                waited += _POLL_SECONDS
                if self._is_asleep():
                    slept += _POLL_SECONDS
                if waited > timeout or slept > idle_timeout:
                    self._kill()
                    return HANG
            has_retired = self._requests.recv()
        except (EOFError, OSError):
            return self._kill()
        if has_retired:
            self._kill()
        return None

    def _is_asleep(self) -> bool:
        """True in a deadlock. A child that a loaded machine keeps waiting is runnable, stopped or paging."""
        try:
            states = [
                path.read_text().rpartition(") ")[2][0]
                for path in Path(f"/proc/{self._pid}/task").glob("*/stat")
            ]
        except (OSError, IndexError):  # A thread has just ended.
            return False
        return set(states) == {"S"}

    def _serve(self, handle: Callable[[Any], Iterable[Progress]], requests: Any) -> None:
        """This runs in the child, and never returns."""
        try:
            die_with_parent()
            while True:
                has_retired = False
                for progress in handle(requests.recv()):
                    self._write_log(progress)
                    if has_retired := progress.is_last:
                        break
                requests.send(has_retired)
        except Exception as error:
            self._write_log(Progress(Report(Stage.WORKER, error=describe_error(error)), is_final=False))
        finally:
            os._exit(0)

    def _write_log(self, progress: Progress) -> None:
        pickled = pickle.dumps(progress.message, PICKLE_PROTOCOL)
        self._log.write(_HEADER.pack(progress.is_final, len(pickled)) + pickled)

    def _read_log(self) -> tuple[list[bytes], bytes | None]:
        """The final messages, and the last one after those."""
        finished, unfinished = [], None
        self._log.seek(0)
        log = self._log.read()
        end = 0
        while end + _HEADER.size <= len(log):
            is_final, length = _HEADER.unpack_from(log, end)
            start = end + _HEADER.size
            end = start + length
            if end > len(log):  # The child died in the middle of a write.
                break
            if is_final:
                finished.append(log[start:end])
                unfinished = None
            else:
                unfinished = log[start:end]
        return finished, unfinished


def cheapen_forks() -> None:
    """A fork copies an entry for each page, and a release holds up to 600 MB. Huge pages need 512 times fewer."""
    if sys.platform != "linux":
        return
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, access, _, _, inode, *_ = line.split()
        if access == "rw-p" and inode == "0":
            start, end = (int(address, 16) for address in span.split("-"))
            _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _MADV_COLLAPSE)


def set_memory_poisoning(enabled: bool) -> None:
    """Fresh memory is often zero, which lets a kernel that reads it pass by luck."""
    if hasattr(_LIBC, "mallopt"):
        _LIBC.mallopt(_M_PERTURB, _POISON if enabled else 0)
