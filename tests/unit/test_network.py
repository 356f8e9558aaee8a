"""Activations, normalisations and losses, at their edges."""

from math import inf, log, nan

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.generate import notation
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.reference import contract
from conformance.worker.modes import execute

F = paddle.nn.functional


def tensor(values, grad=False):
    return paddle.to_tensor(values, "float64", stop_gradient=not grad)


def gradient(function, values):
    x = tensor(values, grad=True)
    function(x).sum().backward()
    return x.grad.tolist()


def test_activations_keep_a_number_near_the_largest():
    x = paddle.to_tensor([3e38])
    assert F.gelu(x).tolist() == F.gelu(x, True).tolist() == F.hardswish(x).tolist() == x.tolist()


def test_activations_at_thresholds_and_specials():
    assert F.hardshrink(tensor([-0.5, 0.5, 0.75])).tolist() == [0, 0, 0.75]
    assert F.softshrink(tensor([inf, -inf, 2.0])).tolist() == [inf, -inf, 1.5]
    assert F.thresholded_relu(tensor([-inf, 1.0, 2.0])).tolist() == [0, 0, 2]
    assert np.isnan(F.relu(tensor([nan])).item())
    assert F.maxout(tensor([[[[-inf]], [[-inf]], [[1.0]], [[2.0]]]]), 2).tolist() == [[[[-inf]], [[2]]]]


def test_gradients_far_from_zero_are_finite():
    assert gradient(F.celu, [1000.0]) == [1]
    assert gradient(F.silu, [-1000.0]) == [0]


def test_softmax_has_no_floor():
    assert F.softmax(tensor([0.0, -inf])).tolist() == [1, 0]
    assert F.log_softmax(tensor([0.0, -100.0])).tolist() == [0, -100]
    assert F.cross_entropy(tensor([[0.0, -100.0]]), paddle.to_tensor([1])).item() == 100


def test_the_two_softmaxes_default_to_different_axes():
    x = paddle.ones([2, 1, 4])
    assert (F.softmax(x).max().item(), x.softmax().max().item()) == (0.25, 0.5)


def test_an_ignored_label_counts_for_nothing():
    loss = F.cross_entropy(paddle.zeros([2, 4], "float64"), paddle.to_tensor([1, 255]), ignore_index=255)
    assert loss.item() == pytest.approx(log(4))


def test_smoothing_follows_the_axis_and_the_shape_of_the_label():
    logits = tensor([[0.0], [-100.0]])
    loss = F.cross_entropy(logits, paddle.to_tensor([0]), reduction="none", axis=0, label_smoothing=0.5)
    assert loss.tolist() == [25]


def test_the_logistic_loss_is_smooth_at_zero():
    label = tensor([0.0, 1.0])
    assert gradient(lambda x: F.binary_cross_entropy_with_logits(x, label), [0.0, 0.0]) == [0.25, -0.25]


def test_causal_attention_sees_nothing_later():
    query, key, value = (tensor([[[a]], [[b]]]) for a, b in ((2e4, 1.0), (1.0, 2.0), (3.0, 4.0)))
    assert F.scaled_dot_product_attention(query, key, value, is_causal=True)[0].item() == 3


def test_normalising_survives_a_large_mean_and_large_lengths():
    assert F.group_norm(tensor([[[1e9, 1e9 + 2]]]), 1, 0.0).tolist() == [[[-1, 1]]]
    assert F.cosine_similarity(*[paddle.to_tensor([[1e10]])] * 2).tolist() == [1]


def test_training_moves_the_running_statistics():
    centre, variance = tensor([0.0]), tensor([3.0])
    F.batch_norm(tensor([[1.0], [3.0]]), centre, variance, training=True, momentum=0.5)
    assert (centre.item(), variance.item()) == (1, 2)


@pytest.mark.parametrize(("training", "verdict"), [(True, Verdict.PASS), (False, Verdict.WRONG_VALUE)])
def test_only_training_may_change_them(training, verdict):
    inputs = "paddle.ones([2, 1]), paddle.zeros([1]), paddle.ones([1])"
    call = notation.parse(f"paddle.nn.functional.batch_norm({inputs}, training={training})")
    *_, report = execute(paddle, call.job)
    assert judge(Expected(call), report._replace(changed=["running_mean"])).verdict is verdict


@pytest.mark.parametrize(
    "call",
    [
        lambda x: F.kl_div(x, x, reduction="average"),
        lambda x: F.nll_loss(x, paddle.to_tensor([0, 3])),
        lambda x: F.group_norm(x, 2),
        lambda x: F.layer_norm(x, [2]),
        lambda x: F.glu(x),
    ],
)
def test_invalid_input_is_refused(call):
    with contract.reading() as reading, pytest.raises(paddle.InvalidArgument):
        call(paddle.ones([2, 3]))
    assert not reading.unspecified


def judged(call):
    """The result of a call that the contract leaves no freedom to refuse."""
    with contract.reading() as reading:
        out = call()
    assert reading.unspecified is None
    assert reading.may_refuse is None
    return out.tolist()


def options(call):
    """The results under each of the first readings of the contract."""
    results = []
    for number in range(7):
        with contract.reading(number):
            results.append(call().item())
    return results


def test_the_default_ignored_label_is_left_out_of_the_mean():
    logits, label = paddle.zeros([2, 4], "float64"), paddle.to_tensor([1, -100])
    assert judged(lambda: F.cross_entropy(logits, label)) == pytest.approx(log(4))
    assert options(lambda: F.cross_entropy(logits, label)) == pytest.approx([log(4)] * 7)


@pytest.mark.parametrize("ignored", [-100, 1, 255])
def test_smoothing_leaves_out_ignored_labels(ignored):
    logits, label = tensor([[0.0, -100.0], [1.0, 2.0]]), paddle.to_tensor([0, ignored])
    assert judged(lambda: F.cross_entropy(logits, label, ignore_index=ignored, label_smoothing=0.5)) == 25


def test_a_hard_label_may_be_a_whole_float():
    assert judged(lambda: F.cross_entropy(tensor([[0.0, -100.0]]), tensor([1.0]))) == 100


def test_causal_attention_ignores_a_mask():
    x, value, mask = tensor([[[0.0]], [[0.0]]]), tensor([[[2.0]], [[4.0]]]), tensor([[0.0, 9.0], [0.0, 9.0]])
    assert judged(lambda: F.scaled_dot_product_attention(x, x, value, mask, is_causal=True)) == [[[2]], [[3]]]


@pytest.mark.parametrize("axis", [-1, 0, 1])
def test_a_0_dim_tensor_is_normalised_to_its_sign(axis):
    with contract.reading() as reading:
        out = F.normalize(tensor(2.0), axis=axis)
    assert out.item() == 1
    assert reading.unspecified is None


def test_epsilon_has_no_upper_limit():
    assert judged(lambda: F.layer_norm(tensor([[-1.0, 1.0]]), 2, epsilon=3.0)) == [[-0.5, 0.5]]


def test_a_batch_of_one_value_gives_the_bias():
    with contract.reading() as reading:
        out = F.batch_norm(tensor([[5.0]]), tensor([0.0]), tensor([1.0]), bias=tensor([2.0]), training=True)
    assert out.tolist() == [[2]]
    assert reading.unspecified is None


@pytest.mark.parametrize("length", [1e-6, 1e10])
def test_the_cosine_does_not_depend_on_length(length):
    x, label = paddle.to_tensor([[length]]), paddle.to_tensor([1])
    assert judged(lambda: F.cosine_embedding_loss(x, x, label)) == 0
    assert options(lambda: F.cosine_embedding_loss(x, x, label)) == [0] * 7


def test_binary_cross_entropy_has_no_bounds():
    label = tensor([1.0])
    assert judged(lambda: F.binary_cross_entropy(tensor([1e-50]), label)) == pytest.approx(50 * log(10))
    assert judged(lambda: F.binary_cross_entropy(label, label)) == 0
    assert gradient(lambda x: F.binary_cross_entropy(x, label), [1e-50]) == pytest.approx([-1e50])


def test_a_vector_of_weights_is_for_the_samples():
    x, weight = paddle.zeros([2, 2], "float64"), tensor([0.0, 1.0])
    losses = judged(lambda: F.binary_cross_entropy_with_logits(x, x, weight, "none"))
    assert losses == [[0, 0], [log(2), log(2)]]


def test_the_focal_loss_is_linear_in_a_soft_label():
    def loss(label):
        return judged(lambda: F.sigmoid_focal_loss(tensor([2.0]), tensor([label])))

    assert loss(0.5) == pytest.approx((loss(0.0) + loss(1.0)) / 2)


def test_dice_adds_epsilon_above_and_below():
    x, label = tensor([[0.0, 1.0]]), paddle.to_tensor([[1]])
    assert options(lambda: F.dice_loss(x, label, epsilon=0.5)) == [0] * 7


def test_large_arguments_do_not_overflow():
    x = paddle.to_tensor([100.0])
    assert judged(lambda: F.soft_margin_loss(-x, paddle.to_tensor([1.0]))) == 100
    assert judged(lambda: F.softplus(x, threshold=200)) == [100]


def test_hardswish_is_zero_at_minus_infinity():
    assert judged(lambda: F.hardswish(tensor([-inf]))) == [0]


def test_embedding_shortens_only_the_rows_that_it_looks_up():
    table = tensor([[0.0, 4.0], [0.0, 8.0]])
    assert judged(lambda: F.embedding(paddle.to_tensor([0]), table, max_norm=1.0)) == [[0, 1]]
    assert table.tolist() == [[0, 1], [0, 8]]


def test_a_class_weight_need_not_get_a_gradient():
    logits, weight = tensor([[0.0, 1.0]], grad=True), tensor([1.0, 2.0], grad=True)
    with contract.reading(promised_gradients_only=True):
        F.nll_loss(logits, paddle.to_tensor([1]), weight, reduction="sum").backward()
    assert logits.grad.tolist() == [[0, -2]]
    assert weight.grad is None
