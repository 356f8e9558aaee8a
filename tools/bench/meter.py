"""What a command costs, with all the processes that it starts."""

import compileall
import ctypes
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import psutil

from conformance.releases.home import home

PR_SET_CHILD_SUBREAPER = 36
CHECKOUT = Path(__file__).parents[2]


class Row(NamedTuple):
    """A line of the benchmark's table."""

    what: str
    measured: str
    target: str = ""


class Cost(NamedTuple):
    wall: float
    cpu: float
    host_mb: float  # at its peak, of conformance's own processes together
    stdout: str


def compile_package(source):
    """An installed package has its bytecode, even where the environment keeps Python from writing any."""
    compileall.compile_dir(source / "conformance", quiet=1)


@contextmanager
def empty_cache():
    """Commands within have the installed releases, and a cache of their own."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("releases", "bundles"):
            Path(folder, name).symlink_to(home() / name)
        with patch.dict(os.environ, CONFORMANCE_HOME=folder):
            yield


def cost(*arguments, watch_memory=False, source=CHECKOUT):
    """Runs the command line of the conformance in `source`, and measures it."""
    return cost_of_program([sys.executable, "-m", "conformance", *arguments], source, watch_memory)


def cost_of_program(command, cwd, watch_memory=False):
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # The time of orphans counts too.
    before, started, peak = _children_cpu(), time.perf_counter(), 0
    with subprocess.Popen(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                stdout, stderr = process.communicate(timeout=0.5 if watch_memory else None)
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
    """The processor time of this process and of its descendants, whether they still run or not."""
    total = time.process_time() + _children_cpu()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def _children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _host_mb(host):
    with suppress(psutil.Error):
        return sum(process.memory_info().rss for process in [host, *host.children()]) / 1e6
    return 0
