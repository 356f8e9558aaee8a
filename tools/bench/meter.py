"""What a command costs, with all the processes that it starts."""

import ctypes
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    wall: float
    cpu: float
    host_mb: float  # at its peak, of conformance's own processes together
    stdout: str


def cost(*arguments, watch=False):
    ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER, so that the time of orphans counts too
    before, started, peak = _children_cpu(), time.perf_counter(), 0
    command = [sys.executable, "-m", "conformance", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                stdout, stderr = process.communicate(timeout=0.5 if watch else None)
                break
            peak = max(peak, _host_mb(psutil.Process(process.pid)))
    wall = time.perf_counter() - started
    if process.returncode > 1:
        sys.exit(stderr)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return Cost(wall, _children_cpu() - before, peak, stdout)


def family_cpu():
    """Of this process and its descendants, the living and the dead."""
    total = time.process_time() + _children_cpu()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def _children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _host_mb(host):
    with suppress(psutil.Error):
        return sum(it.memory_info().rss for it in [host, *host.children()]) / 1e6
    return 0
