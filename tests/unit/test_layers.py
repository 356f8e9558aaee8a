"""What the deterministic layers add to their functional ops."""

import numpy as np
import pytest

from conformance import reference as paddle
from conformance.generate.catalogue import fixed_cases
from conformance.reference import InvalidArgument

nn = paddle.nn


def row(*values):
    return paddle.to_tensor([[list(values)]], "float32")


@pytest.mark.parametrize(
    ("mode", "sums"),
    [("zeros", [3, 7, 6]), ("reflect", [5, 7, 8]), ("replicate", [4, 7, 10]), ("circular", [7, 7, 7])],
)
def test_a_convolution_pads_in_its_mode(mode, sums):
    layer = nn.Conv1D(1, 1, 3, padding=1, padding_mode=mode, weight_attr=nn.initializer.Constant(1.0))
    assert layer(row(1, 2, 4)).tolist() == [[sums]]


def test_only_the_first_transposed_convolution_takes_its_groups_before_its_dilation():
    assert nn.Conv1DTranspose(2, 2, 3, 1, 0, 0, 2).weight.shape == [2, 1, 3]
    assert nn.Conv2DTranspose(2, 2, 3, 1, 0, 0, 2).weight.shape == [2, 2, 3, 3]


def test_an_option_is_an_attribute_that_may_be_changed():
    layer = nn.MaxPool1D(2)
    layer.stride = 1
    assert layer(row(1, 2, 4)).tolist() == [[[2, 4]]]


def test_a_constructor_takes_its_other_keywords():
    assert nn.Softshrink(lambd=2.0)(row(1, 3)).tolist() == [[[0, 1]]]


def test_an_embedding_starts_with_zeros_for_its_padding():
    weight = nn.Embedding(3, 2, padding_idx=-1).weight
    assert weight.numpy().any(1).tolist() == [True, True, False]
    assert weight.is_leaf
    assert not weight.stop_gradient


def test_the_old_batch_norm_ends_with_its_activation():
    out = nn.BatchNorm(1, "relu", epsilon=0.0)(row(1, 3))
    assert out.tolist() == [[[0, 1]]]


def test_a_synchronised_batch_norm_takes_over_the_state():
    plain = nn.BatchNorm1D(1)
    model = nn.SyncBatchNorm.convert_sync_batchnorm(nn.Sequential(plain, nn.ReLU()))
    assert isinstance(model[0], nn.SyncBatchNorm)
    assert model[0].weight is plain.weight
    assert model[0]._mean is plain._mean


def test_spectral_norm_leaves_a_largest_singular_value_of_one():
    out = nn.SpectralNorm([2, 2], power_iters=30)(paddle.to_tensor([[3.0, 1.0], [0.0, 1.0]]))
    assert np.linalg.norm(out.numpy(), 2) == pytest.approx(1, rel=1e-5)


def test_an_adaptive_softmax_trains_the_weights_of_its_clusters():
    layer = nn.AdaptiveLogSoftmaxWithLoss(4, 7, [2, 4], div_value=2.0)
    assert [weight.shape for weight in layer.parameters()] == [[4, 4], [4, 2], [2, 2], [4, 1], [1, 3]]
    assert layer.log_prob(paddle.ones([1, 4])).exp().sum().item() == pytest.approx(1, rel=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.Conv2D(3, 4, 1, groups=2),
        lambda: nn.Conv2D(2, 2, 1, padding_mode="mirror"),
        lambda: nn.Embedding(3, 2, padding_idx=3),
        lambda: nn.AdaptiveLogSoftmaxWithLoss(4, 5, [3, 2]),
    ],
)
def test_a_constructor_refuses_what_makes_no_layer(make):
    with pytest.raises(InvalidArgument):
        make()


def test_a_layer_takes_the_options_of_its_op_but_not_its_edges():
    cases = fixed_cases("paddle.nn.LeakyReLU")
    assert any("negative_slope=-0.5" in case.code for case in cases)
    assert {x.shape for case in cases for x in case.inputs.values()} == {(2, 3)}
    assert all(np.isfinite(x.values).all() for case in cases for x in case.inputs.values())


def test_each_other_keyword_of_a_constructor_has_a_case():
    code = "\n".join(case.code for case in fixed_cases("paddle.nn.Fold"))
    assert "output_size=" in code
    assert "dilation=" in code
