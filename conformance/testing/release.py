"""What a test can do with a release."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from typing import Any

import numpy as np
import pytest

from conformance.check.call import call_result
from conformance.check.mistyped import mistyped_api_message
from conformance.check.prepare import Skipped, Uncovered, prepare
from conformance.errors import ConformanceError
from conformance.generate import catalogue, notation, trace
from conformance.generate.inputs import Input
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.nested import map_instances
from conformance.record.schema import Environment
from conformance.reference.dtypes import INEXACT, as_dtype
from conformance.reference.places import Place
from conformance.reference.registry import OP_OF_API
from conformance.releases.select import Release
from conformance.run.op_run import right_answer
from conformance.run.runner import OpRunner
from conformance.testing.session import Session
from conformance.triage import known_issues

_NAME = re.compile(r"[\w.]+")
_PLACE = re.compile(r"Place\((cpu|gpu:\d+|gpu_pinned)\)")


class PaddleRelease:
    """The value of the `paddle_release` fixture: one release, with a worker that is already running."""

    def __init__(
        self, release: Release, runner: OpRunner, known: Sequence[known_issues.KnownIssue], session: Session
    ) -> None:
        self.name = release.name
        self.release = release
        self.runner = runner
        self.known = known
        self._session = session
        worker = runner.session(self.name).worker
        self.environment = Environment(**worker.fingerprint._asdict(), packages=worker.packages)

    def __repr__(self) -> str:
        return f"<Paddle {self.name}>"

    def check(self, call: str, /, *args: Any, **kwargs: Any) -> Verdict:
        """Fails the test if the release and the reference differ, and skips it if either lacks the call.

        An API that neither has is taken for a typing mistake, and fails the test.

        `call` is as for `conformance check`, or the name of an API whose arguments follow, with NumPy arrays for
        its tensors. The verdict is `pass`, or `unspecified` where the contract allows any result.
        """
        __tracebackhide__ = True
        expected = self._expected(call, args, kwargs)
        judgement = self.runner.session(self.name).run_once(expected)
        result = call_result(judgement)
        if result.verdict is Verdict.ERROR:
            raise ConformanceError(result.note)
        if result.verdict.is_symptom:
            lines = [f"{result.verdict} on Paddle {self.name}: {notation.summary(expected.case)}"]
            for failure in judgement.failures:
                lines.append(f"expected: {right_answer(expected, failure.facet, failure.first_wrong)}")
                lines.append(f"observed: {failure.observed}")
                op, traits = expected.case.op, expected.traits_for(failure.facet)
                if issue := known_issues.match(self.known, op, failure, traits):
                    lines.append(f"known as {self._session.described(issue.id, issue.title, op)}")
            raise AssertionError("\n".join(lines))
        if result.verdict not in (Verdict.PASS, Verdict.UNSPECIFIED):
            pytest.skip(f"{result.verdict} on Paddle {self.name}: {result.note}")
        return result.verdict

    def run(self, *arguments: str | PathLike[str], timeout: float = 600) -> str:
        """Returns what the release's Python prints, given these arguments. Fails the test unless it exits with 0."""
        __tracebackhide__ = True
        python = self.runner.pythons[self.name]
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
            if not (args or kwargs or _NAME.fullmatch(call)):
                return prepare(call, self.runner.backend)
            api = trace.full_name(call)
            if api not in OP_OF_API:
                raise Uncovered(api, by_hand=True)
        except Skipped as skipped:
            if isinstance(skipped, Uncovered) and (message := mistyped_api_message(skipped.api, self.runner)):
                raise pytest.fail.Exception(message, pytrace=False) from None
            raise pytest.skip.Exception(str(skipped)) from None
        named = {name: _with_tensors(value) for name, value in kwargs.items()}
        return Expected(notation.call_of(api, *_with_tensors(args), **named), self.runner.backend)


@contextmanager
def started(release: Release, session: Session) -> Iterator[PaddleRelease]:
    known = known_issues.load()
    witnesses = known_issues.witnesses(known, catalogue.covered())
    with release.in_use() as python, closing(OpRunner([python], session.settings, witnesses)) as runner:
        yield PaddleRelease(release, runner, known, session)


def _with_tensors(value: Any) -> Any:
    """Turns the NumPy arrays in an argument into inputs of a case."""
    return map_instances(value, object, _as_argument)


def _as_argument(value: Any) -> Any:
    if type(value).__name__.endswith("Place") and (place := _PLACE.fullmatch(repr(value))):
        return Place(place[1])  # It comes from a Paddle in the test's own process.
    if not isinstance(value, np.ndarray):
        return value
    if value.size > notation.MAX_ELEMENTS:
        raise ConformanceError(f"A tensor may have at most {notation.MAX_ELEMENTS:,} elements.")
    dtype = as_dtype(value.dtype.name)
    return Input(np.array(value, dtype.storage, order="C"), grad=dtype in INEXACT)
