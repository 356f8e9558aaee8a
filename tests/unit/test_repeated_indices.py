"""The verdicts on writes to one place, of which any may win."""

import numpy as np
import pytest

import conformance.reference
from conformance.generate.notation import parse
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.worker.modes import execute
from conformance.worker.protocol import pack

X = "paddle.to_tensor([1.0, 2.0])"
INDEX = "paddle.to_tensor([1, 1, 0])"
UPDATES = "paddle.to_tensor([4.0, 8.0, 16.0], stop_gradient=False)"
WRITES = [
    f"paddle.scatter({X}, {INDEX}, {UPDATES})",
    f"paddle.index_put({X}, ({INDEX},), {UPDATES})",
    f"paddle.put_along_axis({X}, {INDEX}, {UPDATES}, 0)",
    f"{X}.__setitem__({INDEX}, {UPDATES})",
]
FAILURES = (Verdict.WRONG_VALUE, Verdict.WRONG_GRAD)


def verdict_on(code, **replaced):
    case = parse(code)
    *_, report = execute(conformance.reference, case.job)
    report = report._replace(
        **{kind: [pack(np.array(values, "float32"))] for kind, values in replaced.items()}
    )
    return judge(Expected(case), report).verdict


@pytest.mark.parametrize("code", WRITES)
def test_the_first_update_may_win(code):
    assert verdict_on(code, outputs=[16, 4]) not in FAILURES


@pytest.mark.parametrize("code", WRITES)
@pytest.mark.parametrize("element", [2, 6, 12, 16])
def test_an_element_that_is_none_of_its_updates_is_wrong(code, element):
    assert verdict_on(code, outputs=[16, element]) is Verdict.WRONG_VALUE


@pytest.mark.parametrize("code", WRITES)
def test_each_update_may_get_the_gradient_of_its_place(code):
    assert verdict_on(code, grads=[2.375, 2.375, 1.5]) not in FAILURES


@pytest.mark.parametrize("code", WRITES)
@pytest.mark.parametrize("gradient", [[0, 4.75, 1.5], [0, 2.375, 3], [0, 2.375, 0]])
def test_a_doubled_or_lost_gradient_is_wrong(code, gradient):
    assert verdict_on(code, grads=gradient) is Verdict.WRONG_GRAD
