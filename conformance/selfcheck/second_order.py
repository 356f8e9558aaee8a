"""Holds the second derivatives, which come from differences, against torch's double backward."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conformance.generate.case import Case
from conformance.generate.in_modes import in_mode, runs_in
from conformance.generate.second_order import in_float64
from conformance.judge.expected import Expected
from conformance.judge.second_derivatives import SecondDerivatives
from conformance.selfcheck.checks import Problem, first_difference
from conformance.selfcheck.differences import upstream_of
from conformance.selfcheck.oracle_result import run_oracle
from conformance.worker.modes import Mode
from conformance.worker.protocol import Report


def check_second_order(case: Case) -> Iterator[Problem]:
    """Yields what differs, or None. It yields nothing unless both sides have a second derivative."""
    if not runs_in(case, Mode.SECOND_ORDER):
        return
    case = in_float64(in_mode(replace(case, is_summed=False), Mode.SECOND_ORDER))
    expected = Expected(case)
    if not (expected.is_specified and any(expected.grads) and expected.all_finite):
        return
    grads = [answer.packed if answer else None for answer in expected.grads]
    second = SecondDerivatives(expected, Report(targets=expected.targets, grads=grads))
    directions = [second.directions.get(name) for name, x in case.inputs.items() if x.grad]
    oracle = run_oracle(case)
    found = oracle and oracle.both_orders(upstream_of(expected), directions)
    if not (second.derivatives and found):
        return
    pairs = zip(expected.grads, found.grads, strict=True)
    if any(answer and expected.gradient_mismatches(answer, theirs).any() for answer, theirs in pairs):
        return  # The checks of the first order tell which side is wrong.
    for derivative in second.derivatives:
        answer, theirs = derivative.answer, found.second_grads[derivative.position]
        wrong = second.compare(derivative, np.where(np.isfinite(theirs), theirs, answer.values)).wrong
        if wrong.any():
            yield first_difference(wrong, derivative.label, answer, theirs, "torch's double backward")
            return
    yield None
