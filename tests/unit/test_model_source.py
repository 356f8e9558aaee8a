"""A job as the function or the layer that `paddle.jit` takes."""

import inspect
from dataclasses import replace

import numpy as np

import conformance.reference as paddle
from conformance.generate import catalogue
from conformance.generate.case import Scenario
from conformance.generate.inputs import Input
from conformance.generate.notation import parse, write
from conformance.judge.expected import Expected
from conformance.worker.executors.dynamic import tensors_of
from conformance.worker.executors.model import build_model
from conformance.worker.model_source import model_source

EARLY_RETURN = "x = x * 2\nif x.sum() > 1:\n    return x + 1\nout = x - 1"


def scenario(script, **values):
    tensors = {name: Input(np.array(value, "float32")) for name, value in values.items()}
    return Scenario(("paddle.add",), script, tensors)


def test_a_call_becomes_a_function_of_its_inputs():
    case = parse("paddle.add(paddle.ones([2]), paddle.ones([2]))")
    assert model_source(case.job).definition == "def model(x, y):\n    return paddle.add(x, y)"


def test_a_call_in_place_writes_to_a_copy_and_is_not_assigned():
    case = parse("paddle.ones([2]).add_(paddle.ones([2]))")
    body = model_source(case.job).definition.split("\n    ")[1:]
    assert body == ["out = x.clone()", "out.add_(y)", "return out"]


def test_a_parameter_is_a_member_and_no_argument():
    job = parse("paddle.nn.functional.linear(paddle.ones([1, 2]), paddle.ones([2, 2]), paddle.ones([2]))").job
    feeds = tuple(feed._replace(is_parameter=feed.name == "bias") for feed in job.feeds)
    source = model_source(job._replace(feeds=feeds))
    assert source.arguments == ["x", "weight"]
    assert "linear(x, weight, bias=self.bias)" in source.definition


def test_a_parameter_changes_no_key_where_no_model_is_made():
    case = parse("paddle.abs(paddle.ones([2]))")
    marked = case.with_inputs(lambda x: replace(x, is_parameter=True))
    assert marked.key == case.key
    assert parse(write(marked)).inputs["x"].is_parameter


def test_only_the_call_of_a_layer_is_in_its_model():
    case = catalogue.fixed_cases("paddle.nn.Linear")[0]
    job = case.job._replace(eager_lines=case.eager_lines)
    model = build_model(paddle, job, tensors_of(paddle, job))
    assert case.is_convertible
    assert inspect.getsource(model.callable.forward).split("\n")[1].strip() == "return self.layer(x)"
    assert model.variables["weight"] is model.callable.layer.weight


def test_code_may_return_early():
    case = scenario(EARLY_RETURN, x=[1, 2])
    model = build_model(paddle, case.job, tensors_of(paddle, case.job))
    assert Expected(case).outputs[0].values.tolist() == [3, 5]
    assert model.callable(*model.arguments).tolist() == [3, 5]


def test_what_reads_values_or_trains_is_not_convertible():
    assert scenario(EARLY_RETURN, x=[1]).is_convertible
    assert not scenario("out = x.numpy()", x=[1]).is_convertible
    assert not catalogue.fixed_cases("paddle.optimizer.SGD")[0].is_convertible
    assert not catalogue.fixed_cases("paddle.optimizer.lr.StepDecay")[0].is_convertible
    assert not catalogue.fixed_cases("paddle.rand")[0].is_convertible
