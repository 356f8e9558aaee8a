"""Verdicts on synthetic answers to real cases."""

from math import inf, nan

import numpy as np
import pytest

from conformance.generate.notation import parse
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.noise import Noisy
from conformance.judge.refusals import normalize_message
from conformance.reference.dtypes import DType
from conformance.worker.protocol import Report, Stage, pack


def expect(call):
    return Expected(parse(call.replace("T(", "paddle.to_tensor(")))


def verdict(call, values, dtype="float32", **more):
    return judge(expect(call), Report(Stage.CLEANUP, [pack(np.array(values, dtype))], **more)).verdict


@pytest.mark.parametrize(
    ("call", "values", "dtype", "expected"),
    [
        ("T([1.1]) * T([3.0])", [3.3000004], "float32", "pass"),
        ("T([1.1]) * T([3.0])", [3.3003], "float32", "wrong-value"),
        ('T([1.1], "float64") * 3.0', [3.30000001], "float64", "wrong-value"),
        ("T([1.0]) + T([nan])", [1.0], "float32", "wrong-value"),
        ("T([1.0]) / T([0.0])", [-inf], "float32", "wrong-value"),
        ("T([7]) * T([3])", [22], "int64", "wrong-value"),
        ("T([7]) * T([3])", [21], "int32", "wrong-dtype"),
        ('T([0.5], "float16") // 1e-9', [5e8], "float32", "wrong-dtype"),
        ('T([0.5], "float16") // 1e-9', [-5e8], "float32", "wrong-value"),
        ("paddle.broadcast_to(T([1.1]), [1])", [1.1000001], "float32", "wrong-value"),
        ("paddle.broadcast_to(T([-0.0]), [1])", [0.0], "float32", "wrong-value"),
        ("paddle.sum(T([1.0, 2.0]))", [3.0], "float32", "wrong-shape"),
        ("paddle.sum(T([1.0, 2.0]))", [4.0], "float32", "wrong-value"),
        ("T([1.0, 2.0]) + T([1.0, 2.0, 3.0])", [2.0, 4.0], "float32", "accepts-invalid"),
        ("T([1.5]) + T([2])", [3.0], "float32", "unspecified"),
        ("paddle.ones([1.0])", [1.0], "float32", "unspecified"),
        ("paddle.ones([1.5])", [1.0], "float32", "accepts-invalid"),
        # What an honest float32 kernel may do: cancel, overflow on the way, or wrap. That proves nothing.
        ("paddle.sum(T([1e8, 1.0, -1e8]))", 0.0, "float32", "unspecified"),
        ("paddle.sum(T([3e38, 3e38, -3e38]))", inf, "float32", "unspecified"),
        ('paddle.sum(T([1.5, 1.6e308, -1.6e308], "float64"))', 1.5, "float64", "unspecified"),
        ("paddle.sum(T([1.0, 2.0]))", nan, "float32", "wrong-value"),
        ("T([0.28j]) ** T([complex(3e38, 0)])", [complex(nan, nan)], "complex64", "unspecified"),
        ("T([3, 3]) ** T([2, 60])", [9, 5], "int64", "unspecified"),
        ("T([3, 3]) ** T([2, 60])", [8, 5], "int64", "wrong-value"),
    ],
)
def test_values(call, values, dtype, expected):
    assert verdict(call, values, dtype) == expected


@pytest.mark.parametrize(
    ("gradient", "expected"), [(6.0, "pass"), (6.001, "wrong-grad"), (nan, "wrong-grad")]
)
def test_gradients(gradient, expected):
    grads = [pack(np.array([gradient], "float32"))]
    assert verdict("T([2.0], stop_gradient=False) ** 2", [4.0], targets=[0], grads=grads) == expected


def test_a_changed_input_and_a_wrongly_inferred_shape_are_symptoms():
    assert verdict("T([1.0]) + 1", [2.0], changed=["x"]) == "wrong-value"
    assert verdict("T([1.0]) + 1", [2.0], inferred=[[2]]) == "wrong-shape"
    assert verdict("T([1.0]) + 1", [2.0], inferred=[[-1]]) == "pass"


def test_a_rank_that_depends_on_an_unknown_length_need_not_be_inferred():
    square, values = "T([[1.0, 2.0], [3.0, 4.0]])", [[1, 2], [3, 4]]
    assert (
        verdict(f"static(paddle.squeeze({square}, 1), unknown_dims=True)", values, inferred=[[-1]]) == "pass"
    )
    assert verdict(f"static({square} + 0, unknown_dims=True)", values, inferred=[[-1]]) == "wrong-shape"


def test_a_crash_counts_whatever_the_input():
    assert judge(expect("T([7]) % T([0])"), Report(Stage.CALL, death="SIGFPE")).verdict == "crash"


def test_a_crash_before_the_op_is_reached_says_so():
    [failure] = judge(expect("T([7]) + 1"), Report(death="SIGSEGV")).failures
    assert failure.symptom == "crash"
    assert failure.observed == "killed: SIGSEGV while the inputs were made"


def test_the_error_of_a_factorisation_does_not_vanish_with_the_length():
    column = np.ones((4096, 1))
    backend = Noisy(DType.float32, 1)
    shaken = np.asarray(backend.linalg.matrix_transpose(column))
    assert np.abs(shaken - 1).max() > 16 * backend.error


def test_a_python_number_may_be_rounded_before_it_cancels():
    call = "paddle.scale(paddle.to_tensor([-0.100097656]), bias=0.1, bias_after_scale=False)"
    assert [verdict(call, [value]) for value in (-9.765476e-05, -9.7e-05)] == ["pass", "wrong-value"]


def test_a_refusal_reads_the_same_whatever_ran_before():
    first, later = (f"ValueError: Tensor of generated_tensor_{n}_clone_{n}@GRAD is Empty" for n in (2, 815))
    assert (
        normalize_message(first)
        == normalize_message(later)
        == "ValueError: Tensor of generated_tensor@GRAD is Empty"
    )


def test_the_gist_of_a_static_error_has_no_path():
    frames = '    File "<string>", line 6, in <module>\n    File "/home/serve.py", line 9, in main\n      serve()\n'
    assert (
        normalize_message(f"EnforceNotMet: In user code:\n\n{frames}\n    Division by zero.")
        == "EnforceNotMet: Division by zero."
    )


def test_a_result_within_one_rounding_needs_no_sample():
    expected = expect("paddle.exp(T([1.0]))")
    assert judge(expected, Report(Stage.CLEANUP, [pack(np.float32([2.718282]))])).verdict == "pass"
    assert pack(np.float32([2.718282])) != expected.outputs[0].packed
    assert expected.outputs[0].samples == 0


@pytest.mark.parametrize(("is_reading", "right"), [(False, "pass"), (True, "accepts-invalid")])
def test_an_error_in_reading_the_result_is_no_refusal_of_invalid_input(is_reading, right):
    report = Report(Stage.CALL, is_reading=is_reading, error="ValueError: cannot reshape array")
    assert judge(expect("T([1.0, 2.0]) + T([1.0, 2.0, 3.0])"), report).verdict == right


@pytest.mark.parametrize(
    ("mode", "dx", "dweight", "expected"),
    [
        ("to_static", [[-1.0, 0.0]], [0.0, 0.0], "pass"),
        ("to_static", [[-1.0, 0.0]], [5.0, 0.0], "wrong-grad"),
        ("to_static", [[0.0, 0.0]], [0.0, 0.0], "wrong-grad"),
        ("", [[-1.0, 0.0]], [0.0, 0.0], "wrong-grad"),
    ],
)
def test_a_converted_function_may_give_zeros_only_for_a_gradient_that_is_not_promised(
    mode, dx, dweight, expected
):
    x, weight = "T([[2.0, 3.0]], stop_gradient=False)", "T([1.0, 1.0], stop_gradient=False)"
    call = f'paddle.nn.functional.nll_loss({x}, T([0]), {weight}, reduction="sum")'
    grads = [pack(np.array(values, "float32")) for values in (dx, dweight)]
    assert verdict(f"backward({mode}({call}))", -2.0, targets=[0], grads=grads) == expected
