"""Generated programs are valid by construction, can be read back, and shrink to sound programs."""

from functools import cache

import pytest

from conformance.errors import ConformanceError
from conformance.generate import catalogue, notation
from conformance.generate.object_notation import parse_witness
from conformance.generate.programs import topics
from conformance.generate.programs.program import CHAINS, CONTROL_FLOW, CONV_FUSION, TOPICS, WRITES
from conformance.generate.programs.shrinking import shorter_programs
from conformance.generate.programs.soundness import calls_of
from conformance.generate.traits import traits_of
from conformance.judge.expected import Expected
from conformance.worker.modes import Mode

INPUT = "x1 = paddle.to_tensor([[3.0, -1.5], [0.5, 2.0]], stop_gradient=False)"


def program(*lines, mode="dynamic"):
    return parse_witness("\n".join([f"# covers: {CHAINS}", f"# mode: {mode}", INPUT, *lines]))


@cache
def explored(topic):
    return catalogue.explored_cases(topic, 0, 10)


@pytest.mark.parametrize("topic", TOPICS)
def test_every_fixed_recipe_gives_a_program(topic):
    lacking = [
        name
        for recipes, _ in topics.FIXED[topic]
        for name, recipe in recipes()
        if not topics.build(topic, recipe, Mode.DYNAMIC, name)
    ]
    assert lacking == []


@pytest.mark.parametrize("topic", TOPICS)
def test_explored_programs_are_specified(topic):
    assert len(explored(topic)) >= 3
    for case in explored(topic):
        assert 2 <= len(case.steps) <= 12
        assert Expected(case).is_specified


@pytest.mark.parametrize("topic", TOPICS)
def test_a_program_is_read_back(topic):
    for case in explored(topic):
        assert parse_witness(notation.write(case)).key == case.key


def test_the_seed_decides_the_programs():
    def scripts(seed):
        return [case.script for case in catalogue.explored_cases(WRITES, seed, 3)]

    assert scripts(1) == scripts(1)
    assert scripts(1) != scripts(2)


def test_a_convolution_has_parameters_for_weights():
    for case in explored(CONV_FUSION):
        assert "w1" in case.parameters


def test_a_shape_is_unknown_where_it_decides():
    cases = [case for case in explored(CONTROL_FLOW) if ".shape" in case.script]
    assert cases
    assert all(case.has_unknown_dims for case in cases)


@pytest.mark.parametrize(
    ("lines", "mode", "reason"),
    [
        (["v1 = x1 * 2", "if v1.sum() > 8.01:", "    v1 = v1 * 2"], "to_static", "a decision is close"),
        (["v1 = x1 * 2", "while v1.sum() > 1:", "    v1 = v1 * 1"], "to_static", "too many rounds"),
        (["v1 = x1 * 2", "if v1.sum() > 1:", "    v1 = v1[0]"], "to_static", "different shapes"),
        (["v1 = x1 * 2", "if v1.sum() > 1:", "    v1 = v1 * 2"], "static", "static mode"),
        (["v2 = x1 * 2", "v1 = paddle.floor(v2)"], "dynamic", "rounding may change"),
        (["v2 = x1 * 2", "v1 = paddle.log(v2)"], "dynamic", "extreme"),
        (["v1 = paddle.exp(x1)", "v1[0] = 2.0"], "dynamic", "kept for backward"),
        (["v1 = x1 * 2", "v2 = v1[0]", "v2[0] = 2.0"], "dynamic", "share memory"),
        (["v1 = x1 * 2", "v2 = paddle.flatten(v1)", "v2[0] = 2.0"], "to_static", "share memory"),
        (["x2 = paddle.ones([2])", "v1 = x1 * 2", "v2 = x2 * 2"], "predictor", "reach an output"),
        (["v1 = x1 * 2", "if v1.sum() > 1:", "    v1 = None"], "to_static", "no tensor"),
        (["x1 = x1 * 2", "v1 = x1 * 2"], "dynamic", "assigns to an input"),
        (["import os", "v1 = x1 * 2"], "dynamic", "may not use"),
        (["v1 = x1 * 2", "if v1:"], "dynamic", "line 6"),
    ],
)
def test_a_program_without_one_right_answer_is_refused(lines, mode, reason):
    with pytest.raises(ConformanceError, match=reason):
        program(*lines, "out = v1", mode=mode)


def test_a_documented_view_may_be_written_through():
    case = program("v1 = x1 * 2", "v2 = paddle.flatten(v1)", "v2[0] = 2.0", "out = v1")
    assert "write-through-view" in traits_of(case)
    assert Expected(case).grads[0].values[0, 0] == 0


def test_line_ends_and_blanks_do_not_matter():
    case = program("v1 = x1 * 2", "v2 = paddle.sin(v1)", "out = v2")
    assert parse_witness("\n" + notation.write(case).replace("\n", " \r\n\r\n")).key == case.key


def test_traits_name_ops_and_forms_but_no_filler():
    lines = ["v1 = x1 * 2", "while v1.sum() > 3:", "    v1 = v1 * 0.5", "v2 = v1.cumsum(axis=1)", "out = v2"]
    traits = Expected(program(*lines, mode="to_static")).traits
    assert traits == {"loop-on-data", "calls:cumsum", "with-axis", "gradient", "to_static"}


def test_the_calls_of_a_branch_that_is_not_taken_are_found():
    lines = ["v1 = x1 * 2", "if v1.sum() > 20:", "    v1 = paddle.sin(v1)", "out = v1"]
    assert "paddle.sin" in [call.api for call in calls_of(program(*lines))]


@pytest.mark.parametrize(
    "script",
    [
        "v1 = paddle.sin(x1)\nv2 = v1.clip(min=-0.7, max=0.7)\nout = v2",  # without the last step
        "v1 = x1.clip(min=-0.7, max=0.7)\nv2 = paddle.exp(v1)\nout = v2",  # without the first
        "v1 = paddle.sin(x1)\nv2 = v1 * 2\nv3 = paddle.exp(v2)\nout = v3",
        "v1 = paddle.sin(x1)\nv2 = v1.clip(max=0.7)\nv3 = paddle.exp(v2)\nout = v3",
    ],
)
def test_shrinking_offers(script):
    case = program(
        "v1 = paddle.sin(x1)", "v2 = v1.clip(min=-0.7, max=0.7)", "v3 = paddle.exp(v2)", "out = v3"
    )
    assert script in [shorter.script for shorter in shorter_programs(case) if shorter.is_sound]


def test_no_sound_form_of_a_program_fails_on_the_reference():
    for case in explored(CONTROL_FLOW)[:2] + explored(WRITES)[:2]:
        for shorter in shorter_programs(case):
            assert not shorter.is_sound or Expected(shorter).is_specified


@pytest.mark.parametrize("unknown", [0, 1])
@pytest.mark.parametrize("use", ["v2 = paddle.tanh(v1)", "for _ in range(2):\n    v2 = paddle.tanh(v1)"])
def test_a_program_does_not_go_on_after_squeezing_an_unknown_length(unknown, use):
    def squeezing(axis):
        x9 = "x9 = unknown_dims(paddle.to_tensor([[[1.0], [2.0]], [[3.0], [4.0]]]))"
        lines = [x9, f"v1 = paddle.squeeze(x9, axis={axis})", use, "out = v2"]
        return parse_witness("\n".join([f"# covers: {CHAINS}", "# mode: to_static", *lines]))

    assert squeezing([-1]).is_sound
    with pytest.raises(ConformanceError, match="whether an unknown length is 1"):
        squeezing([unknown, -1])
