"""Limits on a process, for the host and the workers alike. They hold on Linux only."""

import ctypes
import resource
import signal
import sys

_LIBC = ctypes.CDLL(None)
_PR_SET_PDEATHSIG = 1
_INHERITED_CAP = resource.getrlimit(resource.RLIMIT_DATA)[0]


def die_with_parent() -> None:
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def cap_memory(headroom: int) -> None:
    """Lets the process allocate `headroom` more bytes, but never more than the user's own limit allows."""
    if sys.platform != "linux":
        return
    with open("/proc/self/statm", "rb") as statm:
        data_pages = int(statm.read().split()[5])
    cap = data_pages * resource.getpagesize() + headroom
    if _INHERITED_CAP != resource.RLIM_INFINITY:
        cap = min(cap, _INHERITED_CAP)
    _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (cap, hard_limit))
