"""Spreads jobs over processes, each with a bench of its own."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.util import Finalize
from typing import Any

from conformance.errors import ConformanceError
from conformance.run.bench import Bench, Yield
from conformance.worker.child import die_with_parent

Job = tuple[Callable[[Bench, Any], Yield], Any]  # a method of Bench, and its argument
Submit = Callable[[Sequence[Job]], Iterator[Yield]]

_bench: list[Bench] = []


@contextmanager
def benches(count: int, make: Callable[[], Bench]) -> Iterator[Submit]:
    def submit(jobs: Sequence[Job]) -> Iterator[Yield]:
        try:
            for future in as_completed([executor.submit(_perform, *job) for job in jobs]):
                yield future.result()
        except BrokenProcessPool:
            raise ConformanceError(
                "A job process was killed, perhaps for lack of memory. Try -j 1."
            ) from None

    executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _set_up, (make,))
    try:
        yield submit
    except BaseException:
        for process in multiprocessing.active_children():
            process.terminate()
        raise
    finally:
        executor.shutdown(cancel_futures=True)


def _set_up(make: Callable[[], Bench]) -> None:
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the host decides what Ctrl-C means
    _bench.append(make())
    Finalize(None, _bench[0].close, exitpriority=0)


def _perform(method: Callable[[Bench, Any], Yield], argument: Any) -> Yield:
    return method(_bench[0], argument)
