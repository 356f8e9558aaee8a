"""A temporary folder that goes away however the processes that use it end."""

import subprocess
import tempfile

# `read` returns when the host sends a line, and also when the host is killed.
_WAIT_AND_REMOVE = 'read line; rm -rf -- "$0"'


class ScratchFolder:
    """Holds the files of a worker's children. They are killed, so they cannot clean up after themselves."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="conformance-")
        self._remover = subprocess.Popen(
            ["/bin/sh", "-c", _WAIT_AND_REMOVE, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # It has to outlast Ctrl-C.
        )

    def close(self) -> None:
        if self._remover.returncode is None:
            self._remover.communicate(b"\n")
