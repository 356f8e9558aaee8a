"""Standard streams that outlive their reader, so that `| head` changes neither the work nor the exit status."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO


class _Tolerant:
    """A text stream that discards what it is given once nobody reads it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._discarding_if_unread():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding_if_unread():
            self._stream.flush()

    @contextmanager
    def _discarding_if_unread(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports the second.
                raise
            _discard(self._stream.fileno())


@contextmanager
def tolerant_streams() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A title may hold what the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    stdout: Any = _Tolerant(sys.stdout or _reopened(1))
    stderr: Any = _Tolerant(sys.stderr or _reopened(2))
    with redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            yield
        finally:
            # Python would flush them as it exits, and turn a closed pipe into status 120.
            for stream in (stdout, stderr):
                with suppress(OSError):
                    stream.flush()


def _reopened(descriptor: int) -> TextIO:
    """Stands in for a stream that was closed from the start, as by `2>&-`."""
    _discard(descriptor)
    return open(descriptor, "w", encoding="utf-8", closefd=False)


def _discard(descriptor: int) -> None:
    null = os.open(os.devnull, os.O_WRONLY)
    if null != descriptor:
        os.dup2(null, descriptor)
        os.close(null)
    os.set_inheritable(descriptor, True)
