"""The cases that the inference modes get."""

import pytest

from conformance.generate import catalogue
from conformance.worker.modes import Mode


def samples(op):
    return [case for case in catalogue.fixed_mode_cases(op) if case.mode is Mode.ONEDNN]


def test_a_layer_is_in_evaluation_and_returns_no_member():
    cases = samples("paddle.nn.BatchNorm1D")
    assert cases
    for case in cases:
        assert case.code.split("\n")[case.eager_lines - 1] == "layer.eval()"
        assert "_mean" not in case.result
        assert not any(x.grad for x in case.inputs.values())


@pytest.mark.parametrize("op", ["dropout", "batch_norm"])
def test_a_function_does_not_train(op):
    cases = samples(f"paddle.nn.functional.{op}")
    assert cases
    assert not any(case.is_random or "training=True" in case.code for case in cases)


def test_weights_are_parameters():
    assert samples("paddle.nn.functional.conv2d")[0].parameters == ["weight"]


def test_a_model_does_not_return_its_running_statistics():
    cases = samples("paddle.nn.functional.batch_norm")
    assert cases
    assert not any("detach" in case.code for case in cases)


def test_a_sample_has_an_input():
    assert all(case.inputs for case in samples("paddle.ones"))


def test_an_op_with_complex_results_has_no_samples():
    assert not samples("paddle.fft.fft")
