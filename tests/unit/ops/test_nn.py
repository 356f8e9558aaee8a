"""Edge cases of `paddle.nn.functional`."""

from itertools import groupby, product
from math import e, inf, log, nan

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.generate import notation
from conformance.generate.notation import parse
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.reference import InvalidArgument, contract
from conformance.worker.modes import execute
from tests.unit.ops.helpers import gradient

F = paddle.nn.functional


def tensor(values, grad=False):
    return paddle.to_tensor(values, "float64", stop_gradient=not grad)


def required_result(call):
    """The result of a call that the contract leaves no freedom to refuse."""
    with contract.interpretation() as interpretation:
        out = call()
    assert interpretation.unspecified is None
    assert interpretation.may_refuse is None
    return out.tolist()


def results_by_reading(call):
    """The results under each of the first interpretations of the contract."""
    results = []
    for number in range(7):
        with contract.interpretation(number):
            results.append(call().item())
    return results


def row(*values, **options):
    return paddle.to_tensor([[list(map(float, values))]], "float64", **options)


def floats(values, **options):
    return paddle.to_tensor(values, "float64", **options)


def integers(values):
    return paddle.to_tensor(values, "int64")


def sampled(*across, **options):
    return F.grid_sample(floats([[[[1, 3, 7]]]]), floats([[[[x, 0] for x in across]]]), **options)


def triplet(**options):
    return F.triplet_margin_with_distance_loss(
        floats([[0, 0]]), floats([[3, 4]]), floats([[3, 0]]), **options
    )


def ctc(scores, labels, steps, lengths, **options):
    """The loss, and the gradient of its sum."""
    x = paddle.to_tensor(scores, "float64", stop_gradient=False)
    loss = F.ctc_loss(
        x, paddle.to_tensor(labels, "int32"), *map(paddle.to_tensor, (steps, lengths)), **options
    )
    loss.sum().backward()
    return loss.numpy(), x.grad.numpy()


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
    assert F.softmax(x).max().item() == 0.25
    assert x.softmax().max().item() == 0.5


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
    assert centre.item() == 1
    assert variance.item() == 2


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
    with contract.interpretation() as interpretation, pytest.raises(InvalidArgument):
        call(paddle.ones([2, 3]))
    assert not interpretation.unspecified


def test_the_default_ignored_label_is_left_out_of_the_mean():
    logits, label = paddle.zeros([2, 4], "float64"), paddle.to_tensor([1, -100])
    assert required_result(lambda: F.cross_entropy(logits, label)) == pytest.approx(log(4))
    assert results_by_reading(lambda: F.cross_entropy(logits, label)) == pytest.approx([log(4)] * 7)


@pytest.mark.parametrize("ignored", [-100, 1, 255])
def test_smoothing_leaves_out_ignored_labels(ignored):
    logits, label = tensor([[0.0, -100.0], [1.0, 2.0]]), paddle.to_tensor([0, ignored])
    assert (
        required_result(lambda: F.cross_entropy(logits, label, ignore_index=ignored, label_smoothing=0.5))
        == 25
    )


def test_a_hard_label_may_be_a_whole_float():
    assert required_result(lambda: F.cross_entropy(tensor([[0.0, -100.0]]), tensor([1.0]))) == 100


def test_causal_attention_ignores_a_mask():
    x, value, mask = tensor([[[0.0]], [[0.0]]]), tensor([[[2.0]], [[4.0]]]), tensor([[0.0, 9.0], [0.0, 9.0]])
    assert required_result(lambda: F.scaled_dot_product_attention(x, x, value, mask, is_causal=True)) == [
        [[2]],
        [[3]],
    ]


@pytest.mark.parametrize("axis", [-1, 0, 1])
def test_a_0_dim_tensor_is_normalised_to_its_sign(axis):
    with contract.interpretation() as interpretation:
        out = F.normalize(tensor(2.0), axis=axis)
    assert out.item() == 1
    assert interpretation.unspecified is None


def test_epsilon_has_no_upper_limit():
    assert required_result(lambda: F.layer_norm(tensor([[-1.0, 1.0]]), 2, epsilon=3.0)) == [[-0.5, 0.5]]


def test_a_batch_of_one_value_gives_the_bias():
    with contract.interpretation() as interpretation:
        out = F.batch_norm(tensor([[5.0]]), tensor([0.0]), tensor([1.0]), bias=tensor([2.0]), training=True)
    assert out.tolist() == [[2]]
    assert interpretation.unspecified is None


@pytest.mark.parametrize("length", [1e-6, 1e10])
def test_the_cosine_does_not_depend_on_length(length):
    x, label = paddle.to_tensor([[length]]), paddle.to_tensor([1])
    assert required_result(lambda: F.cosine_embedding_loss(x, x, label)) == 0
    assert results_by_reading(lambda: F.cosine_embedding_loss(x, x, label)) == [0] * 7


def test_binary_cross_entropy_has_no_bounds():
    label = tensor([1.0])
    assert required_result(lambda: F.binary_cross_entropy(tensor([1e-50]), label)) == pytest.approx(
        50 * log(10)
    )
    assert required_result(lambda: F.binary_cross_entropy(label, label)) == 0
    assert gradient(lambda x: F.binary_cross_entropy(x, label), [1e-50]) == pytest.approx([-1e50])


def test_a_vector_of_weights_is_for_the_samples():
    x, weight = paddle.zeros([2, 2], "float64"), tensor([0.0, 1.0])
    losses = required_result(lambda: F.binary_cross_entropy_with_logits(x, x, weight, "none"))
    assert losses == [[0, 0], [log(2), log(2)]]


def test_the_focal_loss_is_linear_in_a_soft_label():
    def loss(label):
        return required_result(lambda: F.sigmoid_focal_loss(tensor([2.0]), tensor([label])))

    assert loss(0.5) == pytest.approx((loss(0.0) + loss(1.0)) / 2)


def test_dice_adds_epsilon_above_and_below():
    x, label = tensor([[0.0, 1.0]]), paddle.to_tensor([[1]])
    assert results_by_reading(lambda: F.dice_loss(x, label, epsilon=0.5)) == [0] * 7


def test_large_arguments_do_not_overflow():
    x = paddle.to_tensor([100.0])
    assert required_result(lambda: F.soft_margin_loss(-x, paddle.to_tensor([1.0]))) == 100
    assert required_result(lambda: F.softplus(x, threshold=200)) == [100]


def test_hardswish_is_zero_at_minus_infinity():
    assert required_result(lambda: F.hardswish(tensor([-inf]))) == [0]


def test_embedding_shortens_only_the_rows_that_it_looks_up():
    table = tensor([[0.0, 4.0], [0.0, 8.0]])
    assert required_result(lambda: F.embedding(paddle.to_tensor([0]), table, max_norm=1.0)) == [[0, 1]]
    assert table.tolist() == [[0, 1], [0, 8]]


def test_a_class_weight_need_not_get_a_gradient():
    logits, weight = tensor([[0.0, 1.0]], grad=True), tensor([1.0, 2.0], grad=True)
    with contract.interpretation(promised_gradients_only=True):
        F.nll_loss(logits, paddle.to_tensor([1]), weight, reduction="sum").backward()
    assert logits.grad.tolist() == [[0, -2]]
    assert weight.grad is None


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
def test_values_of_convolution_pooling_and_resizing(call, right):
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
    assert out.tolist() == [[1], [0], [1]]
    assert weight.grad.tolist() == [[2], [0]]


@pytest.mark.parametrize(
    "call",
    [
        lambda: F.pad(row(1, 2), [2, 0], "reflect"),
        lambda: F.conv1d(row(1, 2), row(1), stride=0),
        lambda: F.one_hot(paddle.to_tensor([3]), 3),
    ],
)
def test_invalid_padding_strides_and_classes_are_refused(call):
    with contract.interpretation() as interpretation, pytest.raises(InvalidArgument):
        call()
    assert not interpretation.unspecified


@pytest.mark.parametrize(
    "call",
    [
        "max_pool1d(paddle.ones([1, 1, 2]), 3)",
        "avg_pool1d(paddle.ones([1, 1, 3]), 2, padding=2)",
        'interpolate(paddle.ones([1, 1, 10]), scale_factor=0.7, mode="linear")',
        "one_hot(paddle.to_tensor([1000000000000]))",
    ],
)
def test_unspecified_pooling_and_resizing(call):
    assert Expected(notation.parse(f"paddle.nn.functional.{call}")).interpretation.unspecified


def test_an_op_can_give_a_case_a_trait():
    def traits(padding):
        return Expected(
            notation.parse(f"paddle.nn.functional.avg_pool1d(paddle.ones([1, 1, 4]), 2, 2, {padding})")
        ).traits

    assert "uneven-padding" in traits([0, 1]) - traits([1, 1])


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: F.multi_margin_loss(floats([[1, 3, 0.5, -4]]), integers([0])), [3.5 / 4]),
        (lambda: F.multi_margin_loss(floats([[1, 3]]), integers([0]), p=2, margin=-0.5), [2.25 / 2]),
        (lambda: F.multi_margin_loss(floats([[1, 3]]), integers([0]), weight=floats([4, 9])), [6]),
        (lambda: F.multi_label_margin_loss(floats([[1, 2, 4]]), integers([[0, -1, 2]])), [2]),
        (lambda: F.multi_label_margin_loss(floats([[1, 2, 4]]), integers([[0, 1, -1]])), [7 / 3]),
        (lambda: F.multi_label_margin_loss(floats([[1, 2]]), integers([[-1, 0]])), [0]),
        (triplet, [3]),
        (lambda: triplet(distance_function=lambda x, y: (x - y).abs().sum(-1)), [5]),
        (
            lambda: F.npair_loss(floats([[1], [0]]), floats([[1], [0]]), integers([0, 1]), 4),
            [log(2 + 2 / e) / 2 + 1],
        ),
        (
            lambda: F.npair_loss(floats([[1], [0]]), floats([[1], [0]]), integers([5, 5]), 0),
            [log(2 + 2 * e) / 2 - 0.25],
        ),
        (lambda: F.max_unpool1d(floats([[[5, 7]]]), integers([[[1, 2]]]), 2), [0, 5, 7, 0]),
        (lambda: F.max_unpool1d(floats([[[5, 5]]]), integers([[[1, 1]]]), 2, 1), [0, 5, 0]),
        (
            lambda: F.max_unpool2d(floats([[[[5]]]]), integers([[[[3]]]]), 2, output_size=[2, 3]),
            [0, 0, 0, 5, 0, 0],
        ),
        (
            lambda: F.max_unpool3d(floats([[[[[5]]]]]), integers([[[[[1]]]]]), [1, 3, 2], padding=[0, 1, 0]),
            [0, 5],
        ),
        (lambda: F.temporal_shift(floats(np.arange(1, 9).reshape(2, 4, 1, 1)), 2), [0, 6, 3, 4, 1, 0, 7, 8]),
        (lambda: F.affine_grid(floats([[[2, 0, 1], [0, 1, 0]]]), [1, 1, 2, 2]), [-1, -1, 3, -1, -1, 1, 3, 1]),
        (lambda: F.affine_grid(floats([[[2, 0, 1], [0, 1, 5]]]), [1, 1, 1, 2], False), [0, 5, 2, 5]),
        (lambda: sampled(-0.5, 1.25, 3), [2, 5.25, 0]),
        (lambda: sampled(-9, 1.25, padding_mode="border"), [1, 7]),
        (lambda: sampled(-1.5, 1.25, 3.5, padding_mode="reflection"), [2, 6, 2]),
        (lambda: sampled(-1, 1 / 3, align_corners=False), [0.5, 5]),
        (lambda: sampled(1, 5 / 3, padding_mode="reflection", align_corners=False), [7, 5]),
        (lambda: sampled(-0.4, 1.4, 1.6, mode="nearest"), [3, 7, 0]),
    ],
)
def test_values_of_margin_losses_unpooling_and_sampling(call, right):
    np.testing.assert_allclose(call().numpy().reshape(-1), right, rtol=1e-6)


def test_either_slope_is_valid_on_a_reflecting_edge():
    def slope(number):
        with contract.interpretation(number):
            grid = floats([[[[1, 0]]]], stop_gradient=False)
            out = F.grid_sample(floats([[[[1, 3, 7]]]]), grid, padding_mode="reflection")
            return paddle.grad(out, grid)[0].numpy().flat[0]

    assert {slope(number) for number in range(5)} == {-4, 0, 4}


@pytest.mark.parametrize(
    "call",
    [
        lambda: F.multi_margin_loss(floats([[1, 3]]), integers([2])),
        lambda: F.multi_label_margin_loss(floats([[1, 3]]), integers([[-2, 0]])),
        lambda: triplet(margin=-1),
        lambda: F.max_unpool1d(floats([[[5]]]), integers([[[-1]]]), 2),
        lambda: F.temporal_shift(paddle.ones([3, 4, 1, 1]), 2),
        lambda: F.affine_grid(paddle.ones([1, 3, 3]), [1, 1, 2, 2]),
        lambda: sampled(0, padding_mode="wrap"),
    ],
)
def test_invalid_labels_indices_and_grids_are_refused(call):
    with contract.interpretation() as interpretation, pytest.raises(InvalidArgument):
        call()
    assert not interpretation.unspecified


@pytest.mark.parametrize(
    "call",
    [
        'max_unpool1d(paddle.to_tensor([[[1.0, 2.0]]]), paddle.ones([1, 1, 2], "int32"), 2, 1)',
        "affine_grid(paddle.ones([1, 2, 3]), [1, 1, 1, 2])",
        "grid_sample(paddle.ones([1, 1, 2, 2]), paddle.to_tensor([[[[nan, 0.0]]]]))",
    ],
)
def test_unspecified_unpooling_and_sampling(call):
    assert Expected(notation.parse(f"paddle.nn.functional.{call}")).interpretation.unspecified


@pytest.mark.parametrize(("label", "blank"), [([1, 2], 0), ([1, 1], 0), ([0, 1, 0], 2), ([2], 1), ([], 0)])
def test_ctc_loss_sums_over_the_paths_that_spell_the_label(label, blank):
    scores = np.random.default_rng(0).normal(size=(4, 3))
    chances = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    paths = [
        path
        for path in product(range(3), repeat=4)
        if [token for token, _ in groupby(path) if token != blank] == label
    ]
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
    assert not any(array.any() for array in ctc(*call, zero_infinity=True))


def test_norm_by_times_scales_only_the_gradient():
    loss, gradient = ctc(np.zeros((2, 1, 2)), [[1]], [2], [1], reduction="sum", norm_by_times=True)
    assert loss == pytest.approx(-log(3 / 4))
    assert gradient.ravel() == pytest.approx([1 / 12, -1 / 12] * 2)


def test_gather_tree_walks_back_from_the_last_step():
    ids = paddle.to_tensor([[[1, 2]], [[3, 4]], [[5, 6]]])
    parents = paddle.to_tensor([[[0, 0]], [[1, 1]], [[1, 0]]])
    assert F.gather_tree(ids, parents).tolist() == [[[2, 2]], [[4, 3]], [[5, 6]]]
    with pytest.raises(InvalidArgument, match="parent out of range"):
        F.gather_tree(ids, parents + 1)


def test_fractional_pooling_cuts_the_documented_windows():
    x = tensor([[[[2, 4, 3, 1, 5, 2, 3]]]])
    assert F.fractional_max_pool2d(x, [1, 5], random_u=0.3).tolist() == [[[[2, 4, 1, 5, 3]]]]


@pytest.mark.parametrize("classes", [2, 5, 8])
def test_the_chances_of_a_hierarchical_sigmoid_add_up_to_one(classes):
    weight = tensor(np.linspace(-1, 2, classes - 1)[:, None])
    losses = F.hsigmoid_loss(tensor([[0.7]] * classes), paddle.arange(classes), classes, weight)
    assert np.exp(-losses.numpy()).sum() == pytest.approx(1)


def test_fast_emit_strengthens_only_the_gradient_of_the_labels():
    logs = tensor(np.full([1, 1, 2, 2], log(0.5)), grad=True)
    ones = [paddle.to_tensor(value, "int32") for value in ([[1]], [1], [1])]
    loss = F.rnnt_loss(logs, *ones, fastemit_lambda=0.5)
    loss.backward()
    assert loss.item() == pytest.approx(log(4))
    np.testing.assert_allclose(logs.grad.numpy()[0, 0], [[0, -1.5], [-1, 0]])


def test_softshrink_at_a_threshold_that_float32_rounds_may_be_zero():
    expected = Expected(parse("paddle.nn.functional.softshrink(paddle.to_tensor([0.1, 2.0]), 0.1)"))
    [answer] = expected.outputs
    assert not expected.mismatches(answer, np.array([0.0, 1.9])).any()
    assert expected.mismatches(answer, np.array([1e-4, 1.9])).any()
