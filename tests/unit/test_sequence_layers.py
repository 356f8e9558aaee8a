"""Recurrent layers, attention, decoding and `nn.utils`, in what torch's oracles do not reach."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from conformance import reference as paddle
from conformance.generate.draw import Draw
from conformance.judge.expected import Expected
from conformance.reference.classes import CLASSES
from conformance.reference.contract import interpretation

nn = paddle.nn


@pytest.fixture(autouse=True)
def seeded():
    paddle.seed(0)


def values(*shape):
    return paddle.to_tensor(np.random.default_rng(0).normal(size=shape), "float32")


def test_a_stack_has_each_parameter_under_a_flat_name_and_in_its_cell():
    layer = nn.LSTM(2, 3, num_layers=2, direction="bidirect", proj_size=1)
    state = layer.state_dict()
    assert state["weight_ih_l1_reverse"] is state["1.cell_bw.weight_ih"]
    assert state["weight_ih_l1_reverse"].shape == [12, 2]
    assert len(layer.parameters()) == 20


@pytest.mark.parametrize("kind", ["SimpleRNN", "GRU", "LSTM"])
def test_a_padded_sequence_gives_what_it_gives_alone(kind):
    layer, x = getattr(nn, kind)(2, 3, num_layers=2, direction="bidirect"), values(1, 4, 2)
    padded, _ = layer(x, sequence_length=paddle.to_tensor([2]))
    assert_allclose(padded[:, :2], layer(x[:, :2])[0], atol=1e-6)
    assert not padded[:, 2:].numpy().any()


def test_each_cell_of_a_birnn_starts_from_its_own_state():
    outputs, (ahead, back) = nn.BiRNN(nn.GRUCell(2, 3), nn.LSTMCell(2, 4, proj_size=2))(values(1, 5, 2))
    assert outputs.shape == [1, 5, 5]
    assert ahead.shape == [1, 3]
    assert [state.shape for state in back] == [[1, 2], [1, 4]]


def test_decoding_with_a_cache_is_decoding_with_a_causal_mask():
    model = nn.Transformer(4, 2, 1, 2, 3, dropout=0.0)
    target, memory = values(2, 3, 4), values(2, 5, 4)
    whole = model.decoder(target, memory, model.generate_square_subsequent_mask(3))
    cache = model.decoder.gen_cache(memory)
    for step in range(3):
        output, cache = model.decoder(target[:, step : step + 1], memory, cache=cache)
        assert_allclose(output[:, 0], whole[:, step], atol=1e-5)


def test_the_layers_of_a_stack_share_their_options_and_not_their_weights():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 3, normalize_before=True), 2)
    assert encoder.layers[1].normalize_before
    assert encoder.layers[1].linear1.weight.tolist() != encoder.layers[0].linear1.weight.tolist()


def test_a_beam_of_three_finds_the_best_of_all_sequences_of_two_tokens_out_of_three():
    cell, embedding, state = nn.GRUCell(2, 3), nn.Embedding(3, 2), values(1, 3)
    end = 2

    def log_probability(tokens):
        total, hidden = 0.0, state
        for last, token in itertools.pairwise([0, *tokens]):
            if last == end:
                return total if token == end else -np.inf
            logits, hidden = cell(embedding(paddle.to_tensor([last])), hidden)
            total += float(nn.functional.log_softmax(logits)[0, token])
        return total

    best = sorted(itertools.product(range(3), repeat=2), key=log_probability, reverse=True)[:3]
    ids, final = nn.dynamic_decode(nn.BeamSearchDecoder(cell, 0, end, 3, embedding), state, max_step_num=1)
    assert ids[0].numpy().T.tolist() == [list(tokens) for tokens in best]
    assert_allclose(final.log_probs[0], [log_probability(tokens) for tokens in best], rtol=1e-5)


def test_decoding_that_never_ends_is_given_up(monkeypatch):
    monkeypatch.setattr("conformance.reference.nn.decode._MOST_STEPS", 5)
    never_the_end = paddle.to_tensor([0.0, 0.0, -1e9])
    decoder = nn.BeamSearchDecoder(nn.GRUCell(2, 3), 0, 2, 1, nn.Embedding(3, 2), never_the_end.add)
    with interpretation(), pytest.raises(paddle.InvalidArgument, match="may never end"):
        nn.dynamic_decode(decoder, values(1, 3))


def test_a_weight_norm_leaves_the_weight_as_it_is_and_can_be_removed():
    layer = nn.Linear(3, 2)
    weight = layer.weight.numpy()
    nn.utils.weight_norm(layer, dim=1)
    assert sorted(layer.state_dict()) == ["bias", "weight_g", "weight_v"]
    layer.weight_g.set_value(layer.weight_g * 2)
    nn.utils.remove_weight_norm(layer)
    assert sorted(layer.state_dict()) == ["bias", "weight"]
    assert_allclose(layer.weight, 2 * weight, rtol=1e-6)


def test_the_gradient_of_a_spectral_norm_is_the_slope_once_its_vectors_have_settled():
    layer = nn.utils.spectral_norm(nn.Linear(2, 2, bias_attr=False), n_power_iterations=20)
    layer.weight_orig.set_value(paddle.to_tensor([[2.0, 0.0], [0.0, 1.0]]))
    layer(paddle.to_tensor([[0.0, 1.0]]))[0, 1].backward()
    assert_allclose(layer.weight_orig.grad, [[-0.25, 0], [0, 0.5]], atol=1e-6)


def test_gradients_are_clipped_though_the_parameters_come_from_a_generator():
    w = paddle.to_tensor([1.5, 2.0], stop_gradient=False)
    (w * w).sum().backward()
    assert float(nn.utils.clip_grad_norm_(iter([w]), 1.0)) == 5
    assert_allclose(w.grad, [0.6, 0.8], rtol=1e-5)


@pytest.mark.parametrize("name", ["paddle.nn.LSTM", "paddle.nn.Transformer"])
def test_the_bound_of_a_deep_layer_shows_an_error_of_a_thousandth(name):
    expected = Expected(Draw(CLASSES[name]).object_case())
    output, gradient = expected.outputs[0], expected.grads[0]
    assert expected.mismatches(output, output.values * 1.001).any()
    assert expected.gradient_mismatches(gradient, gradient.values * 1.01).any()
