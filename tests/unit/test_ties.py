"""Verdicts on synthetic answers to calls that have several valid ones."""

from itertools import permutations, product
from math import nan

import numpy as np
import pytest

import conformance.reference as paddle
from conformance.generate.notation import parse
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.reference import contract
from conformance.worker.protocol import Report, Stage, pack

POOL = "paddle.nn.functional.max_pool1d"


def expect(call):
    return Expected(parse(call.replace("T(", "paddle.to_tensor(")))


def verdict(call, *outputs, gradient=None):
    expected = expect(call)
    pairs = zip(outputs, expected.outputs, strict=True)
    packed = [pack(np.array(values, answer.packed.dtype)) for values, answer in pairs]
    report = Report(Stage.CLEANUP, packed, expected.is_sequence)
    if gradient is not None:
        report = report._replace(targets=[0], grads=[pack(np.array(gradient, "float32"))])
    return judge(expected, report).verdict


ANSWERS = {
    "paddle.argsort(T([2.0, 2.0, 5.0]))": {
        "pass": [[[0, 1, 2]], [[1, 0, 2]]],
        "wrong-value": [[[999, -7, 2]], [[0, 0, 2]], [[-3, 1, 2]], [[0, 2, 1]]],
    },
    "paddle.argsort(T([2.0, 2.0]), stable=True)": {"pass": [[[0, 1]]], "wrong-value": [[[1, 0]]]},
    "paddle.argsort(T([[nan, 1.0], [nan, 0.0]]), 0)": {
        "pass": [[[[1, 1], [0, 0]]]],
        "wrong-value": [[[[1, 1], [1, 0]]], [[[1, 0], [0, 1]]]],
    },
    "paddle.topk(T([7.0, 1.0, 7.0, 7.0]), 2)": {
        "pass": [[[7, 7], [3, 0]]],
        "wrong-value": [[[7, 7], [2, 2]], [[7, 7], [0, 1]], [[7, 1], [0, 1]]],
    },
    "paddle.topk(T([3.0, 1.0, 7.0]), 2, sorted=False)": {
        "pass": [[[7, 3], [2, 0]], [[3, 7], [0, 2]]],
        "wrong-value": [[[3, 7], [2, 0]], [[7, 1], [2, 1]], [[7, 7], [2, 2]], [[5, 5], [2, 0]]],
    },
    "paddle.kthvalue(T([4.0, 1.0, 4.0]), 2)": {"pass": [[4, 0], [4, 2]], "wrong-value": [[4, 1], [4, 3]]},
    'paddle.median(T([4.0, 1.0, 4.0]), 0, mode="min")': {"pass": [[4, 0], [4, 2]], "wrong-value": [[4, 1]]},
    'paddle.nanmedian(T([4.0, nan, 4.0]), 0, mode="min")': {"pass": [[4, 2]], "wrong-value": [[4, 1]]},
    "paddle.mode(T([1.0, 3.0, 2.0, 3.0, 1.0]))": {
        "pass": [[1, 0], [1, 4], [3, 1], [3, 3]],
        "wrong-value": [[2, 2], [1, 1], [3, -2]],
    },
    "paddle.cummax(T([5.0, 5.0, 1.0, 5.0]))": {
        "pass": [[[5] * 4, [0, 0, 1, 3]], [[5] * 4, [0, 1, 0, 1]]],
        "wrong-value": [[[5] * 4, [0, 3, 1, 3]], [[5] * 4, [0, 1, 2, 2]]],
    },
    "paddle.cummin(T([[1.0, 2.0], [1.0, 0.0]]), 0)": {
        "pass": [[[[1, 2], [1, 0]], [[0, 0], [0, 1]]]],
        "wrong-value": [[[[1, 2], [1, 0]], [[1, 0], [0, 1]]]],
    },
    "paddle.unique(T([[5.0], [4.0], [5.0]]), return_index=True, axis=0)": {
        "pass": [[[[4], [5]], [1, 0]], [[[4], [5]], [1, 2]]],
        "wrong-value": [[[[4], [5]], [1, 1]], [[[4], [5]], [1, 3]]],
    },
    "paddle.argmax(T([[1.0, nan, 3.0], [2.0, 2.0, 0.0]]), 1)": {
        "pass": [[[1, 0]], [[2, 0]]],
        "wrong-value": [[[0, 0]], [[3, 0]], [[1, 1]]],
    },
    f"{POOL}(T([[[6.0, 1.0, 6.0, 6.0]]]), 3, return_mask=True)": {
        "pass": [[[[[6]]], [[[0]]]], [[[[6]]], [[[2]]]]],
        "wrong-value": [[[[[6]]], [[[1]]]], [[[[6]]], [[[3]]]], [[[[6]]], [[[-1]]]]],
    },
    "paddle.mean(T([1, 4]))": {"pass": [[2], [3]], "wrong-value": [[1], [4]]},
}


@pytest.mark.parametrize(
    ("call", "outputs", "right"),
    [
        (call, outputs, right)
        for call, by_verdict in ANSWERS.items()
        for right, answers in by_verdict.items()
        for outputs in answers
    ],
)
def test_outputs(call, outputs, right):
    assert verdict(call, *outputs) == right


@pytest.mark.parametrize(
    ("gradient", "right"),
    [
        ([1.5, 0, 0], "pass"),
        ([0, 0, 1.5], "pass"),
        ([0.75, 0, 0.75], "pass"),
        ([3, 0, 0], "wrong-grad"),
        ([-0.5, 0, 1.5], "wrong-grad"),
        ([1.5, 0.1, 0], "wrong-grad"),
        ([nan, 0, 0], "wrong-grad"),
    ],
)
@pytest.mark.parametrize("call", ["paddle.kthvalue({}, 3)", "paddle.mode({})"])
def test_the_gradient_of_one_of_two_equal_elements(call, gradient, right):
    x = "T([7.0, 1.0, 7.0], stop_gradient=False)"
    assert verdict(call.format(x), 7, 0, gradient=gradient) == right


def gradient_range(function, values, upstream):
    gradients = []
    for number in range(25):
        with contract.interpretation(number):
            x = paddle.to_tensor(values, "float64", stop_gradient=False)
            function(x).backward(paddle.to_tensor(upstream, "float64"))
            gradients.append(x.grad.tolist())
    return np.min(gradients, 0), np.max(gradients, 0)


def sorting_orders(values):
    orders = permutations(range(len(values)))
    return [order for order in orders if [values[position] for position in order] == sorted(values)]


def maxima(values, window):
    return [position for position in window if values[position] == max(values[other] for other in window)]


VALUES = [2, 3, 1, 3, 3, 2, 4]


@pytest.mark.parametrize(
    ("function", "choices"),
    [
        (paddle.sort, sorting_orders(VALUES)),
        (lambda x: x.topk(3).values, [order[:-4:-1] for order in sorting_orders(VALUES)]),
        (
            lambda x: x.topk(3, sorted=False).values,
            [top for order in sorting_orders(VALUES) for top in permutations(order[-3:])],
        ),
        (lambda x: x.cummax().values, list(product(*(maxima(VALUES, range(end)) for end in range(1, 8))))),
        (
            lambda x: paddle.nn.functional.max_pool1d(x[None, None], 3, 1)[0, 0],
            list(product(*(maxima(VALUES, range(start, start + 3)) for start in range(5)))),
        ),
    ],
    ids=["sort", "topk", "unsorted topk", "cummax", "max_pool1d"],
)
def test_the_range_of_a_gradient_is_that_of_all_ways_to_break_the_ties(function, choices):
    upstream = [1, -2, 4, 8, -16, 32, 64][: len(choices[0])]
    gradients = [np.bincount(sources, upstream, len(VALUES)) for sources in choices]
    lowest, highest = gradient_range(function, VALUES, upstream)
    np.testing.assert_array_equal(lowest, np.min(gradients, 0))
    np.testing.assert_array_equal(highest, np.max(gradients, 0))


def test_two_equal_middle_elements_still_get_half_each():
    lowest, highest = gradient_range(paddle.median, [1, 5, 5, 9], 1.0)
    assert lowest.tolist() == [0, 0.5, 0.5, 0]
    assert highest.tolist() == [0, 0.5, 0.5, 0]
