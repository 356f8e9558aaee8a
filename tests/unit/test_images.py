"""Right values for the edge cases of convolution, pooling and resizing."""

from math import inf, nan

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.generate.notation import parse
from conformance.judge.expected import Expected
from conformance.reference import contract

F = paddle.nn.functional


def row(*values, **options):
    return paddle.to_tensor([[list(map(float, values))]], "float64", **options)


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: F.conv1d(row(1, 2, 3), row(1, 10), padding="SAME"), [21, 32, 3]),
        (lambda: F.conv1d(row(1, 2, 3), row(1, 10), padding=[1, 0], dilation=2), [20, 31]),
        (lambda: F.conv1d_transpose(row(1, 2), row(1, 10), stride=2, padding=1), [10, 2]),
        (lambda: F.conv1d_transpose(row(1, 2), row(1, 10), stride=2, padding=1, output_size=3), [10, 2, 20]),
        (lambda: F.avg_pool1d(row(4), 2, padding=[0, 1]), [4]),
        (lambda: F.avg_pool1d(row(4), 2, padding=[0, 1], exclusive=False), [2]),
        (lambda: F.avg_pool2d(row(3)[None], 3, padding=1, divisor_override=3), [1]),
        (lambda: F.max_pool1d(row(2, nan, 1), 3), [nan]),
        (lambda: F.max_pool1d(row(-inf, -5), 2, padding=1), [-inf, -5]),
        (lambda: F.max_pool1d(row(-inf, -5), 2, padding=1, return_mask=True)[1], [0, 1]),
        (lambda: F.max_pool1d(row(1, 2, 3), 2, ceil_mode=True), [2, 3]),
        (lambda: F.avg_pool1d(row(1, 2, 4), 2, padding=1, ceil_mode=True), [1, 3]),
        (lambda: F.avg_pool1d(row(1, 2, 4), 2, padding="VALID", ceil_mode=True), [1.5, 4]),
        (lambda: F.conv1d(row(1, 2, 3), row(1, 10), padding="SAME", dilation=2), [20, 31, 2]),
        (lambda: F.lp_pool1d(row(1, -3), 1, 2), [-2]),
        (lambda: F.lp_pool1d(row(3, -4), 2, 2), [5]),
        (lambda: F.adaptive_avg_pool1d(row(1, 3, 7), 2), [2, 5]),
        (lambda: F.interpolate(row(1, 3), size=[1], mode="linear"), [2]),
        (lambda: F.interpolate(row(1, 3), size=[4], mode="linear"), [1, 1.5, 2.5, 3]),
        (lambda: F.interpolate(row(1, 3), size=[4], mode="linear", align_mode=1), [1, 2, 3, 3]),
        (lambda: F.interpolate(row(1, 3), size=[3], mode="linear", align_corners=True), [1, 2, 3]),
        (lambda: F.interpolate(row(1, 3), scale_factor=3), [1, 1, 1, 3, 3, 3]),
        (lambda: F.pad(row(1, 2, 3), [2, 1], "reflect"), [3, 2, 1, 2, 3, 2]),
        (lambda: F.pad(row(1, 2, 3), [1, 1], "circular"), [3, 1, 2, 3, 1]),
        (lambda: F.fold(paddle.ones([1, 4, 2]), [2, 2], 2, paddings=[1, 0, 0, 0]), [2, 2, 1, 1]),
    ],
)
def test_values(call, right):
    np.testing.assert_allclose(call().numpy().ravel(), right, rtol=1e-15)


@pytest.mark.parametrize(
    ("rank", "sides", "options", "shape"),
    [
        (2, [1, 0, 0, 2], {}, [2, 3]),
        (2, [1, 0, 0, 2], {"pad_from_left_axis": False}, [3, 2]),
        (2, [1, 0], {}, [1, 2]),
        (4, [1, 0, 0, 2], {}, [1, 1, 3, 2]),
        (4, [1, 0, 0, 2], {"data_format": "NHWC"}, [1, 3, 2, 1]),
    ],
)
def test_the_number_of_paddings_decides_their_order(rank, sides, options, shape):
    assert F.pad(paddle.ones([1] * rank), sides, **options).shape == shape


def test_the_padding_row_of_an_embedding_is_zero_and_learns_nothing():
    weight = paddle.to_tensor([[1.0], [2.0]], stop_gradient=False)
    out = F.embedding(paddle.to_tensor([0, 1, 0]), weight, padding_idx=-1)
    out.backward()
    assert (out.tolist(), weight.grad.tolist()) == ([[1], [0], [1]], [[2], [0]])


@pytest.mark.parametrize(
    "call",
    [
        lambda: F.pad(row(1, 2), [2, 0], "reflect"),
        lambda: F.conv1d(row(1, 2), row(1), stride=0),
        lambda: F.one_hot(paddle.to_tensor([3]), 3),
    ],
)
def test_invalid(call):
    with contract.reading() as freedom, pytest.raises(paddle.InvalidArgument):
        call()
    assert not freedom.unspecified


@pytest.mark.parametrize(
    "call",
    [
        "max_pool1d(paddle.ones([1, 1, 2]), 3)",
        "avg_pool1d(paddle.ones([1, 1, 3]), 2, padding=2)",
        'interpolate(paddle.ones([1, 1, 10]), scale_factor=0.7, mode="linear")',
        "one_hot(paddle.to_tensor([1000000000000]))",
    ],
)
def test_left_open(call):
    assert Expected(parse(f"paddle.nn.functional.{call}")).reading.unspecified


def test_an_op_can_give_a_case_a_trait():
    def traits(padding):
        return Expected(
            parse(f"paddle.nn.functional.avg_pool1d(paddle.ones([1, 1, 4]), 2, 2, {padding})")
        ).traits

    assert "uneven-padding" in traits([0, 1]) - traits([1, 1])
