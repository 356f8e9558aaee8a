"""The in-place variants of ops."""

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.errors import ConformanceError
from conformance.generate import catalogue, notation
from conformance.generate.views import writes_through_views
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.reference import contract
from conformance.reference.registry import OP_OF_API
from conformance.worker.protocol import Report, Stage, pack


def expected(text):
    return Expected(notation.parse(text.replace("T(", "paddle.to_tensor(")))


def test_the_result_is_stored_in_the_input_and_returned():
    x = paddle.to_tensor([-1.0, 2.0])
    assert paddle.abs_(x) is x
    assert x.add_(x, alpha=2).tolist() == [3, 6]


def test_only_the_spellings_that_paddle_has_exist():
    assert {"paddle.Tensor.add_", "paddle.erf_", "paddle.floor_mod_"} <= set(OP_OF_API)
    assert not {"paddle.add_", "paddle.Tensor.erf_", "paddle.maximum_"} & set(OP_OF_API)


def test_where_writes_to_x():
    condition, x, y = map(paddle.to_tensor, ([True, False], [1, 2], [3, 4]))
    paddle.where_(condition, x, y)
    assert condition.tolist() == [True, False]
    assert x.tolist() == [1, 4]


def test_the_gradient_is_taken_at_the_overwritten_values():
    x = paddle.to_tensor([3.0], stop_gradient=False)
    x.clone().square_().square_().backward()
    assert x.grad.tolist() == [4 * 3**3]


def test_a_parameter_is_written_only_without_a_graph():
    x = paddle.to_tensor([3.0], stop_gradient=False)
    with pytest.raises(paddle.InvalidArgument, match="leaf"):
        x.square_()
    with paddle.no_grad():
        x.square_()
    assert x.tolist() == [9]
    assert not x.stop_gradient


def test_an_earlier_graph_notices_the_write():
    x = paddle.to_tensor([3.0], stop_gradient=False).clone()
    y = x.sin()
    x.square_()
    with contract.interpretation() as interpretation:
        y.backward()
    assert interpretation.unspecified


@pytest.mark.parametrize(
    ("text", "may_refuse", "unspecified"),
    [
        ("T([[1.0], [2.0]]).add_(T([1.0]))", False, False),
        ("T([1.0]).add_(T([1.0, 2.0]))", True, False),
        ("T([7.0]).floor_divide_(2)", True, False),
        ("T([1.0]).equal_(T([1.0]))", True, False),
        ('T([1.0]).cast_("float64")', False, False),
        ('T([1.0]).add_(T([1.0], "float64"))', True, True),
    ],
)
def test_a_result_that_does_not_fit(text, may_refuse, unspecified):
    interpretation = expected(text).interpretation
    assert bool(interpretation.may_refuse) == may_refuse
    assert bool(interpretation.unspecified) == unspecified


def test_a_release_that_only_returns_the_result_is_wrong():
    answer = expected("T([-2.0]).abs_()")
    assert answer.case.written_input == "x"
    assert answer.case.code == "out.abs_()"
    report = Report(Stage.CLEANUP, [pack(np.float32([-2]))])
    assert judge(answer, report).verdict is Verdict.WRONG_VALUE


def test_static_mode_has_no_in_place_cases():
    with pytest.raises(ConformanceError, match="static mode"):
        expected("static(T([-2.0]).abs_())")


def test_a_few_cases_meet_dtypes_broadcasting_and_gradients():
    cases = [case for case in catalogue.fixed_cases("paddle.subtract") if case.in_place]
    traits = [Expected(case).traits for case in cases]
    assert len(cases) <= 20
    assert all("in-place" in case_traits and "static" not in case_traits for case_traits in traits)
    assert set().union(*traits) >= {
        "integer",
        "complex",
        "right-lower-rank",
        "partial-gradient",
        "with-alpha",
    }
    assert [notation.parse(notation.write(case)).key for case in cases] == [case.key for case in cases]


@pytest.mark.parametrize(
    ("shape", "options", "positions"),
    [
        ((2, 3), {"offset": 1}, [1, 5]),
        ((4, 2), {"offset": -1}, [2, 5]),
        ((5, 2), {"wrap": True}, [0, 3, 6, 9]),
        ((2, 2, 2), {}, [0, 7]),
    ],
)
def test_a_diagonal_is_filled(shape, options, positions):
    x = paddle.ones(shape).zero_()
    x.fill_diagonal_(7, **options)
    assert np.flatnonzero(x.numpy() == 7).tolist() == positions


@pytest.mark.parametrize("op", ["paddle.scale", "paddle.Tensor.zero_", "paddle.Tensor.__setitem__"])
def test_a_write_through_a_view_keeps_the_gradient_of_the_base_in_step(op):
    cases = list(writes_through_views(op))
    assert cases
    for case in cases:
        expected = Expected(case)
        assert expected.is_specified, case.code
        assert not expected.outputs[0].values.any(), case.code
