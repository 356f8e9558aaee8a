"""Right values for the ops that follow paths through time, by hand and by listing every path."""

from itertools import groupby, product
from math import inf, log, nan

import numpy as np
import pytest

from conformance import reference as paddle

F = paddle.nn.functional


def ctc(scores, labels, steps, lengths, **options):
    """The loss, and the gradient of its sum."""
    x = paddle.to_tensor(scores, "float64", stop_gradient=False)
    loss = F.ctc_loss(
        x, paddle.to_tensor(labels, "int32"), *map(paddle.to_tensor, (steps, lengths)), **options
    )
    loss.sum().backward()
    return loss.numpy(), x.grad.numpy()


@pytest.mark.parametrize(("label", "blank"), [([1, 2], 0), ([1, 1], 0), ([0, 1, 0], 2), ([2], 1), ([], 0)])
def test_ctc_loss_sums_over_the_paths_that_spell_the_label(label, blank):
    scores = np.random.default_rng(0).normal(size=(4, 3))
    chances = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    paths = [it for it in product(range(3), repeat=4) if [c for c, _ in groupby(it) if c != blank] == label]
    weights = [chances[range(4), path].prod() for path in paths]
    loss, gradient = ctc(scores[:, None], [label], [4], [len(label)], blank=blank, reduction="sum")
    assert loss == pytest.approx(-log(sum(weights)))
    assert gradient[:, 0] == pytest.approx(chances - np.average(np.eye(3)[paths], 0, weights))


def test_ctc_loss_ignores_padding_and_divides_by_label_lengths():
    scores = np.zeros((2, 2, 3))
    scores[1, 1] = nan
    assert ctc(scores, [[1, 2], [1, -1]], [2, 1], [2, 1])[0] == pytest.approx((log(9) / 2 + log(3)) / 2)


def test_a_label_that_does_not_fit_has_an_infinite_loss():
    call = (np.zeros((2, 1, 2)), [[1, 1]], [2], [2])
    assert ctc(*call)[0] == inf
    assert not any(it.any() for it in ctc(*call, zero_infinity=True))


def test_norm_by_times_scales_only_the_gradient():
    loss, gradient = ctc(np.zeros((2, 1, 2)), [[1]], [2], [1], reduction="sum", norm_by_times=True)
    assert loss == pytest.approx(-log(3 / 4))
    assert gradient.ravel() == pytest.approx([1 / 12, -1 / 12] * 2)


def test_gather_tree_walks_back_from_the_last_step():
    ids = paddle.to_tensor([[[1, 2]], [[3, 4]], [[5, 6]]])
    parents = paddle.to_tensor([[[0, 0]], [[1, 1]], [[1, 0]]])
    assert F.gather_tree(ids, parents).tolist() == [[[2, 2]], [[4, 3]], [[5, 6]]]
    with pytest.raises(paddle.InvalidArgument, match="parent out of range"):
        F.gather_tree(ids, parents + 1)
