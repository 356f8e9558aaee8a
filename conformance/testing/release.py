"""What a test can do with a release."""

import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from typing import Any

import numpy as np
import pytest

from conformance.check.calls import result_of
from conformance.check.prepare import NO_REFERENCE, Skipped, prepare
from conformance.errors import ConformanceError
from conformance.generate import notation
from conformance.generate.case import Input
from conformance.judge import known
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.reference.dtypes import INEXACT, as_dtype
from conformance.reference.registry import OP_OF_API
from conformance.releases.select import Release
from conformance.run.bench import Bench
from conformance.run.examination import example, right_answer
from conformance.run.record import Environment, Settings


class PaddleRelease:
    def __init__(self, release: Release, bench: Bench) -> None:
        self.name = release.name
        self.release = release
        self.bench = bench
        self.environment = Environment(**bench.trial(self.name).worker.fingerprint)

    def __repr__(self) -> str:
        return f"<Paddle {self.name}>"

    def check(self, call: str, /, *args: Any, **kwargs: Any) -> Verdict:
        """Fails the test if the release and the reference differ, and skips it if either lacks the call.

        `call` is as for `conformance check`, or the name of an API whose arguments follow, with NumPy arrays for
        its tensors. The verdict is `pass`, or `unspecified` where the contract allows any result.
        """
        __tracebackhide__ = True
        expected = self._expected(call, args, kwargs)
        judgement = self.bench.trial(self.name).once(expected)
        result = result_of(expected, judgement)
        if result.verdict is Verdict.ERROR:
            raise ConformanceError(result.note)
        if result.verdict.is_symptom:
            lines = [f"{result.verdict} on Paddle {self.name}: {example(expected.case)}"]
            for it in judgement.failures:
                lines += [f"expected: {right_answer(expected, it.facet)}", f"observed: {it.observed}"]
            raise AssertionError("\n".join(lines))
        if result.verdict not in (Verdict.PASS, Verdict.UNSPECIFIED):
            pytest.skip(f"{result.verdict} on Paddle {self.name}: {result.note}")
        return result.verdict

    def run(self, *arguments: str | PathLike[str], timeout: float = 600) -> str:
        """What the release's Python prints, given these arguments. Fails the test unless it exits with 0."""
        __tracebackhide__ = True
        python = self.bench.pythons[self.name]
        done = subprocess.run(
            [*python.command, *arguments],
            env=python.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        if done.returncode:
            raise AssertionError(f"exit status {done.returncode} on Paddle {self.name}\n{done.stderr}")
        return done.stdout

    def _expected(self, call: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Expected:
        __tracebackhide__ = True
        try:
            if not (args or kwargs):
                return prepare(call, self.bench.backend, literal=True)
            if call not in OP_OF_API:
                raise Skipped(NO_REFERENCE, call)
        except Skipped as skipped:
            raise pytest.skip.Exception(str(skipped)) from None
        named = {name: _with_tensors(it) for name, it in kwargs.items()}
        return Expected(notation.call_of(call, *_with_tensors(args), **named), self.bench.backend)


@contextmanager
def started(release: Release, settings: Settings) -> Iterator[PaddleRelease]:
    with release.in_use() as python, closing(Bench([python], settings, known.load())) as bench:
        yield PaddleRelease(release, bench)


def _with_tensors(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_with_tensors, value))
    if not isinstance(value, np.ndarray):
        return value
    if value.size > notation.MAX_ELEMENTS:
        raise ConformanceError(f"A tensor may have at most {notation.MAX_ELEMENTS:,} elements.")
    dtype = as_dtype(value.dtype.name)
    return Input(np.array(value, dtype.storage, order="C"), grad=dtype in INEXACT)
