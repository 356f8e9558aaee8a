"""The calls of a model around the judged one."""

from dataclasses import replace

import pytest

from conformance.errors import ConformanceError
from conformance.generate import catalogue
from conformance.generate.notation import parse, write
from conformance.generate.object_notation import parse_witness
from conformance.generate.shrink import smaller_cases
from conformance.generate.traits import traits_of
from conformance.worker.modes import Mode

BATCH_NORM = """
# mode: to_static
# called again
x = unknown_dims(paddle.to_tensor([[1.0, 2.0], [3.0, 5.0], [0.0, 1.0]]))
layer = paddle.nn.BatchNorm1D(2)
{}
out = [layer(x), layer._mean]
"""


def again(call, unknown_dims=True):
    return parse(f"called_again(to_static({call}, unknown_dims={unknown_dims}))")


def declared(case):
    return {feed.name: feed.declared_shape for feed in case.job.feeds}


def test_lengths_that_belong_together_grow_together():
    case = again("paddle.matmul(paddle.ones([2, 3]), paddle.ones([3, 5]))")
    assert [x.shape for x in case.other_arguments.values()] == [(3, 4), (4, 6)]


def test_a_length_that_cannot_change_is_declared():
    case = again("paddle.reshape(paddle.ones([2, 3]), [-1, 3, 1])")
    assert case.other_arguments["x"].shape[0] == 3
    case = again("paddle.nn.functional.pixel_shuffle(paddle.ones([2, 4, 3, 5]), 2)")
    assert declared(case) == {"x": (-1, 4, -1, -1)}


def test_with_known_lengths_the_values_differ():
    case = again("paddle.exp(paddle.to_tensor([2.0, 6.0]))", unknown_dims=False)
    assert case.other_arguments["x"].values.tolist() == [1, 3]
    assert declared(case) == {"x": (2,)}


def test_the_later_call_halves_only_floats():
    case = again("paddle.gather(paddle.ones([3, 2]), paddle.to_tensor([2]))")
    assert case.job.halved_feeds == ("x",)


def test_a_layer_whose_call_changes_its_state_is_called_once():
    assert not parse_witness(BATCH_NORM.format("")).other_arguments
    assert parse_witness(BATCH_NORM.format("layer.eval()")).other_arguments


def test_a_layer_whose_state_only_other_values_change_is_called_once():
    forgetful = BATCH_NORM.format("").replace("BatchNorm1D(2)", "BatchNorm1D(2, momentum=0.0)")
    assert not parse_witness(forgetful).other_arguments


@pytest.mark.parametrize(
    "case", [again("paddle.exp(paddle.ones([2, 3]))"), parse_witness(BATCH_NORM.format("layer.eval()"))]
)
def test_a_case_that_is_called_again_is_read_back_and_shrinks_to_one_call(case):
    once = replace(case, is_called_again=False)
    assert parse_witness(write(case)).key == case.key
    assert once.key != case.key
    assert "called-again" in traits_of(case) - traits_of(once)
    assert once.key in [smaller.key for smaller in smaller_cases(case)]


def test_only_a_model_can_be_called_again():
    with pytest.raises(ConformanceError, match="no model to call again"):
        parse("called_again(paddle.exp(paddle.ones([2])))")


def test_a_layer_is_sampled_as_it_is_trained():
    samples = [case for case in catalogue.fixed_mode_cases("paddle.nn.Linear") if case.mode is Mode.TO_STATIC]
    case = next(case for case in samples if case.other_arguments)
    assert case.inputs["weight"].grad
    assert not case.inputs["x"].grad
