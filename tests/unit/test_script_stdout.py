"""How what a script prints is held against what the reference prints."""

import pytest

from conformance.check.script.bound import Sample, judge_numbers
from conformance.check.script.source import named_dtypes
from conformance.check.script.stdout import Stdout
from conformance.judge.verdicts import Verdict
from conformance.reference.dtypes import DType


def verdict(expected, observed, samples=(), precision=DType.float32):
    return judge_numbers(Stdout(expected), Stdout(observed), precision, samples)


def sample(exact, noisy=None, **facts):
    return Sample(Stdout(exact), Stdout(noisy or exact), **facts)


def alike(a, b):
    return Stdout(a).words == Stdout(b).words and verdict(a, b) is Verdict.PASS


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (
            "Tensor(shape=[2], dtype=float32, stop_gradient=True, [1.5, nan])",
            "Tensor(shape=[2], dtype=float32, place=CUDAPlace(0), stop_gradient=True,\n  [1.50000000, nan])",
        ),
        ("float32 [2, 3]", "VarType.FP32 paddle.Size([2, 3])"),
        ("[0.5, True]", "[np.float32(0.5), np.True_]"),
        ("Paddle 3.3.1 in /opt/a/b.py", "Paddle 2.0.0rc1 in /srv/c9/d.py"),
        ("0.33333334", "0.3333333"),
        ("[1.+2.j]", "[(1+2j)]"),
    ],
)
def test_trivial_differences(a, b):
    assert alike(a, b)


@pytest.mark.parametrize(
    ("a", "b", "symptom"),
    [
        ("9007199254740993", "9007199254740992", "wrong-value"),
        ("[1.0, nan]", "[1.0, 1.0]", "wrong-value"),
        ("-inf", "inf", "wrong-value"),
        ("same", "different", "wrong-value"),
        ("1.0", "[1.0]", "wrong-shape"),
        ("int64", "paddle.int32", "wrong-dtype"),
        ("<class 'Tensor'>", "<class 'VarBase'>", "unspecified"),
    ],
)
def test_real_differences(a, b, symptom):
    assert not alike(a, b)
    assert Stdout(a).symptom(Stdout(b), 'print("same" if ok else "different")') == symptom


@pytest.mark.parametrize(
    ("expected", "observed", "samples", "right"),
    [
        # Rounding widens the bound of its own number only, by the margin that a call has.
        ("0.0 5.0", "2e-6 5.0", [sample("0.0 5.0", "1e-6 5.0")], "pass"),
        ("0.0 5.0", "2.5e-6 5.0", [sample("0.0 5.0", "1e-6 5.0")], "wrong-value"),
        ("0.0 5.0", "0.0 5.1", [sample("0.0 5.0", "0.1 5.0")], "wrong-value"),
        # Between two interpretations all is valid, and nothing beyond.
        ("0.0", "0.5", [sample("1.0")], "pass"),
        ("0.0", "-0.5", [sample("1.0")], "wrong-value"),
        ("0.0", "1.5", [sample("1.0")], "wrong-value"),
        ("[0 1]", "[1 0]", [sample("[1 0]")], "pass"),
        ("[0 1]", "[999 0]", [sample("[1 0]")], "wrong-value"),
        ("[0 1 7]", "[2 0 7]", [sample("[1 0 7]", has_validators=True)], "unspecified"),
        ("[0 1 7]", "[1 0 8]", [sample("[1 0 7]", has_validators=True)], "wrong-value"),
        # A bound that would let an error through proves nothing, whatever else is printed.
        ("1.0", "1.5", [sample("1.0", "1.4")], "unspecified"),
        ("1.0 1e6", "1.5 1e6", [sample("1.0 1e6", "1.4 1e6")], "unspecified"),
        ("[1.0 1e6]", "[1.5 1e6]", [sample("[1.0 1e6]", "[1.4 1e6]")], "pass"),
        ("3", "9", [sample("3", "4")], "unspecified"),
        ("3", "4", [sample("3", "nan")], "unspecified"),
        ("1.0", "2.0", [None], "unspecified"),
    ],
)
def test_printed_numbers_have_the_bound_of_a_call(expected, observed, samples, right):
    assert verdict(expected, observed, samples) == right


def test_samples_are_drawn_only_until_the_verdict_is_known():
    samples = iter([sample("0.0"), sample("0.0", "1e-6"), sample("0.0")])
    assert verdict("0.0", "1e-6", samples) is Verdict.PASS
    assert len(list(samples)) == 1


@pytest.mark.parametrize(
    ("expected", "observed", "right"),
    [
        ("0.3333333333333333", "0.33333333333333337", "pass"),
        ("0.3333333333333333", "0.3333333432674408", "wrong-value"),
        ("1.1102230246251565e-16", "4.440892098500626e-16", "pass"),
        ("0.5", "0.500000001", "wrong-value"),
        ("[1.23456789e+10]", "[12345678901.23456764]", "pass"),
        ("[1.23456789e-05]", "[0.00001235]", "pass"),
    ],
)
def test_float64_is_judged_to_the_digits_that_are_printed(expected, observed, right):
    assert verdict(expected, observed, precision=DType.float64) == right


def test_only_code_names_a_dtype():
    source = "x.astype('float16')  # not bfloat16\npaddle.int8\nprint('no float64')"
    assert named_dtypes(source) == {DType.float16, DType.int8}
