"""Calls as people write them: aliases, `out=`, `name=`, places, complex numbers and short names."""

import numpy as np
import pytest

from conformance.check.prepare import Skipped, op_of, prepare
from conformance.errors import ConformanceError
from conformance.generate import catalogue, notation
from conformance.generate.grid import grid
from conformance.generate.shrink import smaller_cases
from conformance.generate.traits import phrase
from conformance.judge.expected import Expected
from conformance.reference.backend import NumPy
from conformance.reference.registry import OPS
from conformance.usage.scan import scan

X = "paddle.to_tensor([[1.0, -2.0], [3.0, 4.0]])"


def expected_of(text):
    return prepare(text.replace("X", X), NumPy())


@pytest.mark.parametrize(
    ("text", "code", "answer"),
    [
        ("paddle.sum(X, dim=0)", "out = paddle.sum(x, dim=0)", [4, 2]),
        ("paddle.sum(input=X, dim=None)", "out = paddle.sum(input=x, dim=None)", 6),
        ("X.sum(dim=1)", "out = x.sum(dim=1)", [-1, 7]),
        ("paddle.pow(input=X, y=2)", "out = paddle.pow(input=x, y=2)", [[1, 4], [9, 16]]),
        ("paddle.median(input=X)", "out = paddle.median(input=x)", 1),
        ("paddle.median(input=X, mode='avg')", 'out = paddle.median(input=x, mode="avg")', 2),
        ("X.transpose(dim0=0, dim1=1)", "out = x.transpose(dim0=0, dim1=1)", [[1, 3], [-2, 4]]),
        ("F.relu(X, name='act')", 'out = paddle.nn.functional.relu(x, name="act")', [[1, 0], [3, 4]]),
        ("nn.functional.relu(X, name=None)", "out = paddle.nn.functional.relu(x)", [[1, 0], [3, 4]]),
        ("paddle.abs(X, out=paddle.empty([2, 2]))", "paddle.abs(x, out=out)", [[1, 2], [3, 4]]),
        ("paddle.conj(paddle.to_tensor([1+2j, -1j, 2j - 1]))", "out = paddle.conj(x)", [1 - 2j, 1j, -1 - 2j]),
        ("paddle.to_tensor([2.0]) * (1 - 1j)", "out = x * complex(1.0, -1.0)", [2 - 2j]),
        ("paddle.abs(paddle.to_tensor([-1.0], place='cpu'))", "out = paddle.abs(x)", [1]),
        ("paddle.abs(paddle.to_tensor([-1], 'int32', paddle.CPUPlace()))", "out = paddle.abs(x)", [1]),
        (
            "paddle.to_tensor([1.0], place=paddle.CPUPlace())",
            "out = paddle.to_tensor([1.0], place=paddle.CPUPlace())",
            [1],
        ),
        ("paddle.eye(1, device='cpu')", 'out = paddle.eye(1, device="cpu")', [[1]]),
    ],
)
def test_a_call_runs_as_it_is_spelled(text, code, answer):
    expected = expected_of(text)
    assert expected.case.code == code
    assert expected.outputs[0].values.tolist() == answer
    assert notation.parse(notation.write(expected.case)).key == expected.case.key


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('F.relu(Tensor([2],"float32"), )', "out = paddle.nn.functional.relu(x)"),
        ("Tensor([2], 'complex64') * (1+2j)", "out = x * complex(1.0, 2.0)"),
        ('paddle.add(Tensor([2],"float32"), other=X)', "out = paddle.add(x, other=y)"),
        ('paddle.exp(Tensor([2],"float32"), out=Tensor([2],"float32"), )', "paddle.exp(x, out=out)"),
    ],
)
def test_the_tracers_tensors_take_the_same_spellings(text, code):
    expected = expected_of(text)
    assert expected.case.code == code
    assert expected.is_specified


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("paddle.sum(X, axis=0, dim=0)", "multiple values"),
        ("paddle.sum(X, input=X)", "multiple values"),
        ("paddle.sum(X, axiss=0)", "Did you mean axis"),
        ("paddle.abs(X, out=3)", "out= takes a tensor"),
        ("paddle.abs(X, name=X)", "name= takes no"),
        ("paddle.Tensor.abs(input=X)", "has no alias"),
        ("X.abs_(out=X)", "takes no out="),
        ("paddle.abs(paddle.to_tensor([1.0], place='moon'))", "not on 'moon'"),
        ("paddle.abs(paddle.to_tensor([1 + 2]))", "not a literal value"),
    ],
)
def test_a_call_that_cannot_be_read_says_why(text, message):
    with pytest.raises(ConformanceError, match=message):
        expected_of(text)


def test_a_witness_needs_values():
    with pytest.raises(ConformanceError, match="gives no values"):
        notation.parse('paddle.abs(Tensor([2], "float32"))')


def test_an_input_is_not_moved_to_another_device_in_silence():
    with pytest.raises(Skipped, match="give --device cuda"):
        expected_of("paddle.abs(paddle.to_tensor([1.0], place=paddle.CUDAPlace(0)))")


def test_what_the_docstrings_leave_open_has_its_reason():
    assert "another shape" in expected_of("paddle.abs(X, out=paddle.zeros([1]))").interpretation.may_refuse
    assert (
        "another dtype"
        in expected_of("paddle.abs(X, out=paddle.zeros([2, 2], 'int8'))").interpretation.unspecified
    )
    assert "does not mention" in expected_of("paddle.argmax(X, dim=0)").interpretation.may_refuse
    assert expected_of("paddle.logical_not(X, out=paddle.zeros([1]))").is_specified


def test_the_grid_ends_with_a_few_cases_for_the_documented_keywords():
    cases = list(grid(OPS["paddle.cumsum"]))
    spelled = [case for case in cases if case.aliases or case.extras]
    traits = {trait for case in spelled for trait in Expected(case).traits}
    assert cases[-len(spelled) :] == spelled
    assert len(spelled) < 20
    assert {"alias:input", "alias:dim", "with-out"} <= traits
    assert "partial-gradient" not in traits
    assert phrase("alias:dim") == "the keyword dim is used"


def test_an_undocumented_keyword_gets_no_case():
    assert not any(case.aliases or case.extras for case in catalogue.fixed_cases("paddle.tan"))


def test_shrinking_drops_each_keyword_and_keeps_out_fitting():
    call = expected_of("paddle.abs(input=X, out=paddle.zeros([2, 2]))").case
    smaller = list(smaller_cases(call))
    shapes = {(case.arguments["x"].shape, case.buffers[0].shape) for case in smaller if case.buffers}
    assert any(not case.aliases for case in smaller)
    assert any(not case.extras for case in smaller)
    assert ((2,), (2,)) in shapes
    assert all(np.array_equal(*pair) for pair in shapes)


@pytest.mark.parametrize(
    ("text", "op"),
    [(f"{X} + 1", "paddle.add"), (f"{X}.abs()", "paddle.abs"), (f"static(paddle.exp({X}))", "paddle.exp")],
)
def test_a_literal_line_belongs_to_its_outermost_op(text, op):
    assert op_of(text) == op


def test_a_scan_reads_the_literal_lines_of_a_trace(tmp_path):
    (tmp_path / "trace.txt").write_text(f"{X}.abs()\nF.relu({X})")
    assert {form.api for form in scan([tmp_path / "trace.txt"]).uses} == {
        "paddle.Tensor.abs",
        "paddle.nn.functional.relu",
    }
