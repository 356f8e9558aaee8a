"""Runs tasks in job processes, each of which has an `OpRunner` of its own."""

import gc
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
_ALLOCATIONS_PER_COLLECTION = (
    100_000  # An op's cases all live to its end, so most collections would find nothing.
)
_runner: OpRunner  # Only a job process has one.


def imap_unordered(
    task: Callable[[OpRunner, Any], T],
    arguments: Sequence[Any],
    make_runner: Callable[[], OpRunner],
    jobs: int,
    label: str,
) -> Generator[T]:
    """Yields `task(runner, argument)` for each argument, as the results come. `label` names the progress."""
    processes = max(min(jobs, len(arguments)), 1)
    executor = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _set_up, (make_runner,))
    try:
        with _ctrl_c_blocked():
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
    """Shows a bar on a terminal. A log needs only a sign of life."""
    started = last_logged = time.monotonic()
    bar = tqdm(items, desc=label, total=total, leave=False, delay=0.5, disable=None)
    for count, item in enumerate(bar, 1):
        now = time.monotonic()
        if not sys.stderr.isatty() and now > last_logged + _LOG_SECONDS:
            last_logged = now
            left = tqdm.format_interval((now - started) * (total / count - 1))
            print(f"{label}: {count} of {total} done, about {left} left", file=sys.stderr)
        yield item


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Processes that start meanwhile never see Ctrl-C, since the host decides what it means."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _set_up(make_runner: Callable[[], OpRunner]) -> None:
    global _runner
    die_with_parent()
    host = multiprocessing.parent_process()
    if not host or not host.is_alive():
        os._exit(1)
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    _runner = make_runner()
    Finalize(None, _runner.close, exitpriority=0)


def _perform(task: Callable[[OpRunner, Any], T], argument: Any) -> T:
    return task(_runner, argument)
