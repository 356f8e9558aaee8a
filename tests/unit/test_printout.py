import pytest

from conformance.check.printout import Printout
from conformance.reference.dtypes import DType


def alike(a, b, *samples):
    return Printout(a).is_like(Printout(b), DType.float32, [Printout(it) for it in samples])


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
    assert Printout(a).symptom(Printout(b), 'print("same" if ok else "different")') == symptom


def test_samples_widen_the_bound_of_their_own_number_only():
    assert alike("0.0 5.0", "2e-6 5.0", "1e-6 5.0")
    assert not alike("0.0 5.0", "0.0 5.1", "0.1 5.0")
