"""Spreads jobs over processes, each with a bench of its own."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.util import Finalize
from typing import Any, TypeVar

from tqdm import tqdm

from conformance.errors import ConformanceError
from conformance.run.runner import OpRunner
from conformance.worker.process import die_with_parent

T = TypeVar("T")

_LOG_SECONDS = 30
_runner: list[OpRunner] = []


def spread(
    task: Callable[[OpRunner, Any], T],
    arguments: Sequence[Any],
    make: Callable[[], OpRunner],
    jobs: int,
    label: str,
) -> Generator[T]:
    """The results of `task(bench, argument)`, as they come."""
    count = max(min(jobs, len(arguments)), 1)
    executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _set_up, (make,))
    try:
        with _ctrl_c_held():
            done = as_completed([executor.submit(_perform, task, argument) for argument in arguments])
        for future in _with_progress(done, len(arguments), label):
            yield future.result()
    except BaseException as error:
        for process in multiprocessing.active_children():
            process.terminate()
        if isinstance(error, BrokenProcessPool):
            raise ConformanceError(
                "A job process was killed, perhaps for lack of memory. Try -j 1."
            ) from None
        raise
    finally:
        executor.shutdown(cancel_futures=True)


def _with_progress(items: Iterator[T], total: int, label: str) -> Iterator[T]:
    """A bar on a terminal. A log needs only a sign of life."""
    started = told = time.monotonic()
    for count, item in enumerate(tqdm(items, label, total, False, delay=0.5, disable=None), 1):
        if not sys.stderr.isatty() and (now := time.monotonic()) > told + _LOG_SECONDS:
            left, told = tqdm.format_interval((now - started) * (total / count - 1)), now
            print(f"{label}: {count} of {total} done, about {left} left", file=sys.stderr)
        yield item


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Processes that start meanwhile never see it: the host decides what it means."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _set_up(make: Callable[[], OpRunner]) -> None:
    die_with_parent()
    if not (host := multiprocessing.parent_process()) or not host.is_alive():
        os._exit(1)
    _runner.append(make())
    Finalize(None, _runner[0].close, exitpriority=0)


def _perform(task: Callable[[OpRunner, Any], T], argument: Any) -> T:
    return task(_runner[0], argument)
