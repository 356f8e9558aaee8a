"""Static graphs in the reference."""

import ctypes
import os

import numpy as np
import pytest

import conformance.reference as paddle
from conformance.generate.scenarios import written
from conformance.judge.expected import Expected
from conformance.reference import contract, static
from conformance.worker.printed import printed

SCENARIOS = {
    name: scenario
    for scenario in written()
    for name in scenario.labels
    if name.startswith(("print-", "static-"))
}


@pytest.fixture
def run():
    paddle.enable_static()
    yield lambda *fetched, **feed: static.Executor().run(feed=feed, fetch_list=fetched)
    paddle.disable_static()


def floats(*values):
    return np.array(values, "float32")


@pytest.mark.parametrize(
    ("call", "shapes", "inferred"),
    [
        (lambda x, y: x + y, [[-1, 3], [3]], [-1, 3]),
        (lambda x, y: x + y, [[-1, 3], [4, 1]], [4, 3]),
        (lambda x, y: x * y, [[None], [-1]], [-1]),
        (lambda x, y: x + y, [[-1, 5], [4, -1]], [4, 5]),
        (lambda x: 2 - x, [[-1, 0]], [-1, 0]),
        (lambda x: x.sum(axis=1), [[2, -1]], [2]),
        (lambda x: x.broadcast_to(paddle.to_tensor([7, 3])), [[3]], [7, 3]),
        (lambda x, y: paddle.broadcast_tensors([x, y])[1], [[-1, 1], [2]], [-1, 2]),
    ],
)
def test_shapes_are_inferred(run, call, shapes, inferred):
    assert call(*(static.data(f"x{index}", shape) for index, shape in enumerate(shapes))).shape == inferred


def test_stand_ins_leave_no_mark(run):
    x, y = static.data("x", [2], "int32"), static.data("y", [2], "int32")
    with contract.interpretation() as interpretation:
        (quotient,) = run(x // (x - y), x=np.array([7, 9], "int32"), y=np.array([5, 6], "int32"))
    assert quotient.tolist() == [3, 3]
    assert not interpretation.unspecified
    assert not interpretation.may_refuse


def test_refusals(run):
    x = static.data("x", [-1, 2])
    with pytest.raises(paddle.InvalidArgument, match="do not broadcast"):
        static.data("y", [2]) + static.data("z", [3])
    with pytest.raises(paddle.InvalidArgument, match="outside a run"):
        x.numpy()
    with contract.interpretation():
        with pytest.raises(paddle.InvalidArgument, match="another shape"):
            run(x, x=floats([1, 2, 3]))
        with pytest.raises(paddle.InvalidArgument, match="neither fed"):
            run(x + 1)
    with pytest.raises(paddle.InvalidArgument, match="do not match"):
        paddle.base.create_lod_tensor(floats(1, 2, 3), [[1, 3]], None)


def test_nothing_outlives_static_mode(run):
    outer = static.default_main_program()
    with static.program_guard(static.Program()):
        static.Print(static.data("x", [1]))
    assert not outer.steps
    static.Print(static.data("x", [1]))
    paddle.disable_static()
    assert paddle.in_dynamic_mode()
    assert not static.default_main_program().steps
    assert (paddle.to_tensor(1.0) + 1).item() == 2


def test_first_n_counts_each_phase(run):
    x = static.data("x", [1])
    x.stop_gradient = False
    (gradient,) = static.gradients(static.Print(x, first_n=2) * 10, x)
    _, prints = printed(lambda: [run(gradient, x=floats(value)) for value in (1, 2, 3)])
    assert [entry["data"] for entry in prints] == [[1], [10], [2], [10]]


@pytest.mark.parametrize(
    ("name", "observed"),
    [
        ("print-first-n", ["[[1.0], [2.0]]"]),
        ("print-lod", ["[[0, 1, 4]]", "[None, [[0, 1, 4]]]"]),
        ("print-phase-both", [[14, -32, 54], "[[1.0, 2.0, 3.0], [14.0, -32.0, 54.0]]"]),
        ("print-result-unused", ["[[1.0, 2.0, 3.0]]"]),
        ("static-gradients", [[[2.5, 2, 13], [8.5, 8, 19]], [5, 7, 9]] * 2),
        ("static-gradients-stopped", [[7, -32, 81]]),
        ("static-gradients-unused", ["[False, True]"]),
        ("static-pow-integer", [[1, 4, 9]] * 2),
        ("static-sequence-expand-rows", [[[1, 2], [1, 2], [5, 6], [5, 6], [5, 6]]]),
    ],
)
def test_scenarios(name, observed):
    assert [output.values.tolist() for output in Expected(SCENARIOS[name]).outputs] == observed


def test_documented_expansion():
    rows, offsets, _ = (output.values for output in Expected(SCENARIOS["static-sequence-expand"]).outputs)
    np.testing.assert_array_equal(rows.ravel(), floats(1.1, *[2.2, 3.3, 4.4] * 3))
    assert offsets == "[[0, 1, 4, 7, 10]]"


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenarios_are_steady_and_silent(name, capfd):
    """Text that differed between samples would let any text pass."""
    expected = Expected(SCENARIOS[name])
    expected.sample_fully()
    assert expected.reference_error is None
    assert expected.interpretation.unspecified is None
    assert bool(expected.invalid_reason) == (name == "static-pow-mixed")
    assert all(np.isfinite(output.tolerance).all() for output in expected.outputs)
    assert not capfd.readouterr().out


@pytest.mark.parametrize(
    "text",
    [
        "17\tM: n\tThe place is:CPUPlace\nTensor[x]\n\tshape: [2,1,]\n\tdtype: f\n"
        "\tLoD: [[ 0,2, ][ 0,1,2, ]]\n\tdata: -1.5,2e+06,\n",
        "Variable: x\n  - message: M: n\n  - lod: {{0, 2}{0, 1, 2}}\n  - place: CPUPlace\n"
        "  - shape: [2, 1]\n  - dtype: float\n  - data: [-1.500000 2000000.000000]\n",
    ],
)
def test_both_layouts_give_the_same_fields(text):
    fields = {"name": "x", "message": "M: n", "place": "CPUPlace", "shape": [2, 1], "dtype": "float32"}
    fields |= {"lod": [[0, 2], [0, 1, 2]], "data": [-1.5, 2e6]}
    assert printed(lambda: ctypes.CDLL(None).printf(b"%s", text.encode() * 2))[1] == [fields, fields]


def test_stdout_comes_back_after_an_exception(capfd):
    with pytest.raises(ZeroDivisionError):
        printed(lambda: 1 / 0)
    os.write(1, b"back")
    assert capfd.readouterr().out == "back"
