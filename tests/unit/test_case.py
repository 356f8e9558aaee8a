"""Cases of either kind, their keys and their modes."""

from dataclasses import replace

import numpy as np
import pytest

from conformance.errors import ConformanceError
from conformance.generate import notation, scenarios
from conformance.generate.shrink import smaller_cases
from conformance.generate.trace_values import ValueGuesser
from conformance.generate.traits import phrase, traits_of
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Signature
from conformance.nested import instances_in, leaves, map_instances
from conformance.worker.modes import EXECUTORS, Mode

MATRIX = 'paddle.to_tensor([[1.0, 2.0], [3.0, 4.0]], "float32")'


def scenario_of(tmp_path, text):
    path = tmp_path / "mine.py"
    path.write_text(f"# covers: paddle.abs\n{text}\n")
    return scenarios.read(path)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (f"paddle.abs({MATRIX})", "f760e5c369bb7579"),
        (f"static(paddle.abs({MATRIX}))", "83d1225b24746350"),
        (f"static(paddle.abs({MATRIX}), unknown_dims=True)", "c74194ad6eb02ed8"),
    ],
)
def test_a_key_is_the_one_that_baselines_hold(text, key):
    assert notation.parse(text).key == key


def test_a_traced_call_keeps_its_values():
    call = notation.parse_with_specs('paddle.abs(Tensor([2, 3], "float32"))')
    assert next(ValueGuesser(call).candidates()).key == "dcd8e869dd2ec76a"


@pytest.mark.parametrize("mode", Mode)
def test_every_mode_has_an_executor(mode):
    assert mode in EXECUTORS


@pytest.mark.parametrize("mode", list(Mode)[1:])
def test_notation_traits_and_shrinking_know_every_mode(mode):
    text = f"{mode}(paddle.abs({MATRIX}))"
    case = notation.parse(text)
    assert notation.write(case) == text
    assert traits_of(case) == {mode.value}
    assert phrase(mode.value) == mode.executor.phrase
    assert Mode.DYNAMIC in {smaller.mode for smaller in smaller_cases(case)}


def test_unknown_lengths_belong_to_an_input():
    text = f"static(paddle.add(unknown_dims({MATRIX}), {MATRIX}))"
    case = notation.parse(text)
    assert [feed.declared_shape for feed in case.job.feeds] == [(-1, -1), (2, 2)]
    assert notation.write(case) == text
    assert case.key != notation.parse(f"static(paddle.add({MATRIX}, {MATRIX}), unknown_dims=True)").key


def test_a_scenario_with_inputs_has_their_gradients_and_traits(tmp_path):
    scenario = scenario_of(
        tmp_path, "# input: x = paddle.to_tensor([-2.0], stop_gradient=False)\nout = [x * x]"
    )
    expected = Expected(scenario)
    assert expected.grads[0].values.tolist() == [-6]  # 2x, times the 1.5 that is sent back
    assert expected.traits == {"mine", "gradient", "negative", "vector", "unit-dim"}
    assert notation.write(scenario).startswith("x = paddle.to_tensor([-2.0]")


def test_the_key_of_a_scenario_follows_its_inputs(tmp_path):
    first = scenario_of(tmp_path, "# input: x = paddle.ones([1])\nout = [x]")
    second = scenario_of(tmp_path, "# input: x = paddle.ones([2])\nout = [x]")
    assert first.key != second.key


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# input: paddle.ones([1])", r"mine\.py:2: an input is declared as"),
        ("# input: x = [1.0]", r"mine\.py:2: not a tensor"),
        ("# input: x = paddle.ones(", r"mine\.py:2: not a tensor"),
        ("# input: x = strided(3)", r"mine\.py:2: not a tensor"),
        ("# input: out = paddle.ones([1])", r"mine\.py:2: the name out is taken"),
        ("# input: x = paddle.ones([1])\n# input: x = paddle.ones([1])", r"mine\.py:3: the name x is taken"),
        ("# input: x = paddle.ones([1])\nx = x + 1", r"mine\.py:3: the input x may not be assigned"),
        ("# input: x = paddle.ones([1])\nout = [x +]", r"mine\.py:3: invalid syntax"),
        ("# mode: eager", r"mine\.py:2: the mode is one of dynamic, static"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(ConformanceError, match=message):
        scenario_of(tmp_path, text)


@pytest.mark.parametrize(
    "signature",
    [
        Signature(refusal="ValueError: item #N"),
        Signature(dtypes="int64"),
        Signature(dtypes="bool, int64", digest="c"),
    ],
)
def test_a_signature_is_read_back_from_its_stored_form(signature):
    assert Signature.parse(str(signature), returned=not signature.refusal) == signature


def test_nested_arguments_are_walked_through_slices():
    value = [1, (2.5, slice(None, 3))]
    assert leaves(value) == [1, 2.5, None, 3, None]
    assert instances_in(value, int) == [1, 3]
    assert map_instances(value, int, np.negative) == [-1, (2.5, slice(None, -3))]


@pytest.mark.parametrize("wrapper", ["backward({})", "backward(static({}))"])
def test_a_summed_call_has_the_gradient_of_the_plain_sum(wrapper):
    text = wrapper.format('paddle.square(paddle.to_tensor([1.0, 3.0], "float32", stop_gradient=False))')
    call = notation.parse(text)
    assert notation.write(call) == text
    assert notation.api_of(text) == "paddle.square"
    assert call.key != replace(call, is_summed=False).key
    assert Expected(call).grads[0].values.tolist() == [2.0, 6.0]
