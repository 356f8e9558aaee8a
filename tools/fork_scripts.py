"""Runs in a release's Python: imports Paddle once, and runs each script of a JSON list in a fork.

    python fork_scripts.py SCRIPTS.json SECONDS > ENDINGS.json

Each ending is the exit status, which is negative for a signal and None at the time limit, and the end of stderr.
"""

import gc
import json
import os
import resource
import signal
import sys
import tempfile
import time
import traceback

_HEADROOM = 4 << 30  # A script that allocates without end must not take the machine with it.


def run_forked(script, seconds):
    with tempfile.TemporaryFile() as stderr:
        pid = os.fork()
        if pid == 0:
            os.dup2(stderr.fileno(), 2)
            os._exit(_execute(script))
        status = _wait(pid, time.monotonic() + seconds)
        stderr.seek(0)
        return status, stderr.read()[-4000:].decode(errors="replace")


def _execute(script):
    try:
        with open("/proc/self/statm") as statm:
            cap = int(statm.read().split()[5]) * resource.getpagesize() + _HEADROOM
        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
        with open("repro.py", "w", encoding="utf-8") as file:  # to_static reads the source of a function.
            file.write(script)
        scope = {"__name__": "__main__"}
        exec(compile(script, "repro.py", "exec"), scope)
        scope.clear()  # Freeing the tensors is where a corrupted heap shows.
        gc.collect()
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
        return 1
    return 0


def _wait(pid, deadline):
    while time.monotonic() < deadline:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        time.sleep(0.005)
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    return None


def main():
    with open(sys.argv[1]) as file:
        scripts = json.load(file)
    results = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    import numpy.testing  # noqa: F401
    import paddle  # noqa: F401

    gc.freeze()
    with results:
        json.dump([run_forked(script, float(sys.argv[2])) for script in scripts], results)


if __name__ == "__main__":
    main()
