"""Runs a module as `python -m` does, in a Python that lacks what Python on Windows lacks."""

import ctypes
import importlib
import os
import runpy
import signal
import sys

MODULES = "fcntl grp pty pwd readline resource syslog termios tty"
NAMES = {
    os: "fork getpgid getuid killpg mkfifo nice register_at_fork sched_getaffinity setsid sysconf wait"
    " WEXITSTATUS WIFSIGNALED WNOHANG WTERMSIG",
    signal: "alarm ITIMER_PROF pthread_sigmask setitimer SIGALRM SIGBUS SIGCHLD SIGHUP SIGKILL SIGPIPE SIGPROF",
}


class NamedLibrary(ctypes.CDLL):
    def __init__(self, name, *args, **kwargs):
        if name is None:
            raise TypeError("Windows cannot open the process itself as a library")
        super().__init__(name, *args, **kwargs)


def hide_unix():
    # These have other code for Windows, which they would not choose here.
    for name in ["asyncio", "multiprocessing.connection", "subprocess"]:
        importlib.import_module(name)
    for name in MODULES.split():
        sys.modules[name] = None
    for module, names in NAMES.items():
        for name in names.split():
            if hasattr(module, name):
                delattr(module, name)
    ctypes.CDLL = NamedLibrary


if __name__ == "__main__":
    hide_unix()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
