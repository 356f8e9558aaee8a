"""The cases of classes: their program, text, traits and shrinking, and the ops that they call."""

import importlib
import pickle
from dataclasses import replace

import pytest

from conformance import reference as paddle
from conformance.errors import ConformanceError
from conformance.generate import catalogue, notation
from conformance.generate.draw import CLASS_DOMAINS, Draw
from conformance.generate.inner_calls import inner_calls
from conformance.generate.object_notation import parse_witness
from conformance.generate.objects import new
from conformance.generate.shrink import smaller_cases
from conformance.generate.traits import traits_of
from conformance.judge.expected import Expected
from conformance.reference.classes import CLASSES
from conformance.run.provenance import source_tree

DENSE = """\
x = paddle.to_tensor([[1.0, 2.0]], "float64")
weight = paddle.to_tensor([[3.0], [4.0]], "float64", stop_gradient=False)
paddle.set_default_dtype("float64")
layer = paddle.nn.Linear(2, 1, None, False)
layer.weight.set_value(weight)
weight = layer.weight
out = layer(x)"""


@pytest.mark.parametrize(
    "name", ["nn.functional", "nn.initializer", "nn.utils", "optimizer.lr", "linalg", "fft"]
)
def test_a_module_can_be_imported_and_names_what_it_lacks(name):
    module = importlib.import_module(f"conformance.reference.{name}")
    with pytest.raises(AttributeError, match=rf"paddle\.{name}\.novel"):
        _ = module.novel


def test_every_class_is_covered_and_every_domain_has_a_class():
    assert set(CLASSES) - set(catalogue.covered()) <= {"paddle.optimizer.Optimizer"}  # It is only a base.
    assert set(CLASS_DOMAINS) <= set(CLASSES)


def test_the_ordinary_case_of_every_class_is_read_back_from_its_text():
    cases = [Draw(CLASSES[name]).object_case() for name in CLASS_DOMAINS]
    assert [case.op for case in cases if parse_witness(notation.write(case)).key != case.key] == []


def test_a_witness_keeps_its_text_and_its_traits():
    assert notation.write(parse_witness(DENSE)) == DENSE
    for case in catalogue.fixed_cases("paddle.nn.BatchNorm1D"):
        assert traits_of(parse_witness(notation.write(case))) == traits_of(case)


def test_a_case_is_plain_data():
    case = parse_witness(DENSE)
    assert pickle.loads(pickle.dumps(case)).key == case.key


def test_arguments_by_position_carry_the_defaults_between_them():
    constructor = new("nn.BatchNorm1D", num_features=4, epsilon=0.5)
    assert repr(constructor) == "paddle.nn.BatchNorm1D(4, epsilon=0.5)"
    assert repr(constructor.by_position()) == "paddle.nn.BatchNorm1D(4, 0.9, 0.5)"
    assert repr(constructor.by_keyword()) == "paddle.nn.BatchNorm1D(num_features=4, epsilon=0.5)"


def test_the_gradient_of_a_parameter_is_judged():
    expected = Expected(parse_witness(DENSE))
    [gradient] = expected.grads
    assert expected.outputs[0].values.tolist() == [[11.0]]
    assert gradient.values[1] == 2 * gradient.values[0] != 0


def test_the_default_dtype_does_not_outlast_a_case():
    Expected(parse_witness(DENSE))
    assert paddle.get_default_dtype() == "float32"


def test_a_weight_that_is_not_loaded_leaves_the_result_open():
    assert "random" in Expected(replace(parse_witness(DENSE), state={})).interpretation.unspecified


def test_shrinking_offers_keywords_and_float32():
    codes = [case.code for case in smaller_cases(parse_witness(DENSE))]
    assert any("Linear(2, 1, bias_attr=False)" in code for code in codes)
    assert any("set_default_dtype" not in code for code in codes)


def test_the_calls_of_a_layer_are_cases_of_their_own():
    [call] = inner_calls(parse_witness(DENSE))
    assert call.op == "paddle.nn.functional.linear"
    assert call.inputs["weight"].values.tolist() == [[3.0], [4.0]]
    assert call.inputs["weight"].grad


def test_the_source_of_a_class_counts_only_for_what_uses_it():
    assert source_tree().digest([CLASSES["paddle.nn.Linear"].source_module]) != source_tree().digest([])


@pytest.mark.parametrize(
    "line",
    [
        "import os",
        'open("file", "w")',
        'paddle.save(x, "file")',
        'x.numpy().tofile("file")',
        'layer.tofile = 1; x.numpy().tofile("file")',
        "layer.__class__",
        "layer.children().gi_frame",
        'exec("1"); exec = 1',
        "module = np",
    ],
)
def test_a_witness_cannot_reach_beyond_paddle(line):
    with pytest.raises(ConformanceError, match="line 3: a witness may not use"):
        parse_witness(f"x = paddle.ones([1])\nlayer = paddle.nn.Tanh()\n{line}\nout = layer(x)")


def test_a_witness_belongs_to_the_object_that_is_made_from_the_others():
    text = (
        "half = paddle.nn.initializer.Constant(0.5)\nlayer = paddle.nn.Linear(1, 1, half)\nout = layer.weight"
    )
    assert parse_witness(text).op == "paddle.nn.Linear"
    assert parse_witness(f"# covers: paddle.nn.initializer.Constant\n{text}").variable == "half"
