"""Right values, worked out by hand, for the ranking losses, unpooling and sampling on a grid."""

from math import e, log

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.generate.notation import parse
from conformance.judge.expected import Expected
from conformance.reference import contract

F = paddle.nn.functional


def real(values, **options):
    return paddle.to_tensor(values, "float64", **options)


def whole(values):
    return paddle.to_tensor(values, "int64")


def sampled(*across, **options):
    return F.grid_sample(real([[[[1, 3, 7]]]]), real([[[[it, 0] for it in across]]]), **options)


def triplet(**options):
    return F.triplet_margin_with_distance_loss(real([[0, 0]]), real([[3, 4]]), real([[3, 0]]), **options)


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: F.multi_margin_loss(real([[1, 3, 0.5, -4]]), whole([0])), [3.5 / 4]),
        (lambda: F.multi_margin_loss(real([[1, 3]]), whole([0]), p=2, margin=-0.5), [2.25 / 2]),
        (lambda: F.multi_margin_loss(real([[1, 3]]), whole([0]), weight=real([4, 9])), [6]),
        (lambda: F.multi_label_margin_loss(real([[1, 2, 4]]), whole([[0, -1, 2]])), [2]),
        (lambda: F.multi_label_margin_loss(real([[1, 2, 4]]), whole([[0, 1, -1]])), [7 / 3]),
        (lambda: F.multi_label_margin_loss(real([[1, 2]]), whole([[-1, 0]])), [0]),
        (triplet, [3]),
        (lambda: triplet(distance_function=lambda x, y: (x - y).abs().sum(-1)), [5]),
        (
            lambda: F.npair_loss(real([[1], [0]]), real([[1], [0]]), whole([0, 1]), 4),
            [log(2 + 2 / e) / 2 + 1],
        ),
        (
            lambda: F.npair_loss(real([[1], [0]]), real([[1], [0]]), whole([5, 5]), 0),
            [log(2 + 2 * e) / 2 - 0.25],
        ),
        (lambda: F.max_unpool1d(real([[[5, 7]]]), whole([[[1, 2]]]), 2), [0, 5, 7, 0]),
        (lambda: F.max_unpool1d(real([[[5, 5]]]), whole([[[1, 1]]]), 2, 1), [0, 5, 0]),
        (
            lambda: F.max_unpool2d(real([[[[5]]]]), whole([[[[3]]]]), 2, output_size=[2, 3]),
            [0, 0, 0, 5, 0, 0],
        ),
        (lambda: F.max_unpool3d(real([[[[[5]]]]]), whole([[[[[1]]]]]), [1, 3, 2], padding=[0, 1, 0]), [0, 5]),
        (lambda: F.temporal_shift(real(np.arange(1, 9).reshape(2, 4, 1, 1)), 2), [0, 6, 3, 4, 1, 0, 7, 8]),
        (lambda: F.affine_grid(real([[[2, 0, 1], [0, 1, 0]]]), [1, 1, 2, 2]), [-1, -1, 3, -1, -1, 1, 3, 1]),
        (lambda: F.affine_grid(real([[[2, 0, 1], [0, 1, 5]]]), [1, 1, 1, 2], False), [0, 5, 2, 5]),
        (lambda: sampled(-0.5, 1.25, 3), [2, 5.25, 0]),
        (lambda: sampled(-9, 1.25, padding_mode="border"), [1, 7]),
        (lambda: sampled(-1.5, 1.25, 3.5, padding_mode="reflection"), [2, 6, 2]),
        (lambda: sampled(-1, 1 / 3, align_corners=False), [0.5, 5]),
        (lambda: sampled(1, 5 / 3, padding_mode="reflection", align_corners=False), [7, 5]),
        (lambda: sampled(-0.4, 1.4, 1.6, mode="nearest"), [3, 7, 0]),
    ],
)
def test_value(call, right):
    np.testing.assert_allclose(call().numpy().reshape(-1), right, rtol=1e-6)


def test_either_slope_is_valid_on_a_reflecting_edge():
    def slope(number):
        with contract.reading(number):
            grid = real([[[[1, 0]]]], stop_gradient=False)
            out = F.grid_sample(real([[[[1, 3, 7]]]]), grid, padding_mode="reflection")
            return paddle.grad(out, grid)[0].numpy().flat[0]

    assert {slope(number) for number in range(5)} == {-4, 0, 4}


@pytest.mark.parametrize(
    "call",
    [
        lambda: F.multi_margin_loss(real([[1, 3]]), whole([2])),
        lambda: F.multi_label_margin_loss(real([[1, 3]]), whole([[-2, 0]])),
        lambda: triplet(margin=-1),
        lambda: F.max_unpool1d(real([[[5]]]), whole([[[-1]]]), 2),
        lambda: F.temporal_shift(paddle.ones([3, 4, 1, 1]), 2),
        lambda: F.affine_grid(paddle.ones([1, 3, 3]), [1, 1, 2, 2]),
        lambda: sampled(0, padding_mode="wrap"),
    ],
)
def test_invalid(call):
    with contract.reading() as freedom, pytest.raises(paddle.InvalidArgument):
        call()
    assert not freedom.unspecified


@pytest.mark.parametrize(
    "call",
    [
        'max_unpool1d(paddle.to_tensor([[[1.0, 2.0]]]), paddle.ones([1, 1, 2], "int32"), 2, 1)',
        "affine_grid(paddle.ones([1, 2, 3]), [1, 1, 1, 2])",
        "grid_sample(paddle.ones([1, 1, 2, 2]), paddle.to_tensor([[[[nan, 0.0]]]]))",
    ],
)
def test_left_open(call):
    assert Expected(parse(f"paddle.nn.functional.{call}")).reading.unspecified
