"""The values that are guessed for the tensors of a traced call."""

import numpy as np
import pytest

from conformance.check.prepare import Skipped, prepare, traceable_apis
from conformance.generate.trace import Malformed
from conformance.reference.backend import NumPy


def case_of(line):
    return prepare(line.replace("F)", '"float32")').replace("I)", '"int64")'), NumPy())


def test_values_are_distinct_not_zero_and_need_gradients():
    x, y = case_of("paddle.add(Tensor([7, 9],F), Tensor([9],F), name=None)").case.inputs.values()
    assert len(np.unique(x.values)) == 63
    assert x.values.all()
    assert x.values.min() < 0
    assert x.grad
    assert y.grad


def test_a_call_has_the_same_values_however_it_is_written():
    plain = case_of("paddle.sum(Tensor([2, 3],F), 1)")
    assert (
        case_of("paddle.sum( x=Tensor(paddle.Size([2,3]),F), axis=1, name=None, )").case.key == plain.case.key
    )


@pytest.mark.parametrize(
    "line",
    [
        "paddle.log(Tensor([30],F))",
        "paddle.acos(Tensor([30],F))",
        "paddle.pow(Tensor([30],F), Tensor([30],F))",
        "paddle.pow(Tensor([30],I), Tensor([30],I))",
        "paddle.cholesky(Tensor([2, 5, 5],F))",
        "paddle.clip(Tensor([30],F), Tensor([1],F), Tensor([1],F))",
        "paddle.gather(Tensor([9, 2],F), Tensor([30],I), axis=1)",
        "paddle.gather_nd(Tensor([9, 2, 4],F), Tensor([30, 2],I))",
        "paddle.index_sample(Tensor([9, 2],F), Tensor([9, 5],I))",
        "paddle.shard_index(Tensor([30, 1],I), 6, 2, 0)",
        "paddle.reshape(Tensor([6, 35],F), list[5,Tensor([],I),2,])",
        "paddle.expand(Tensor([7, 1],F), Tensor([3],I))",
        "paddle.split(Tensor([2, 11],F), list[4,Tensor([1],I),], axis=1)",
        "paddle.split(Tensor([2, 9],F), 3, axis=Tensor([1],I))",
        "paddle.sum(Tensor([2, 3, 4],F), list[0,Tensor([1],I),Tensor([1],I),])",
        "paddle.topk(Tensor([2],F), Tensor([],I))",
        "paddle.Tensor.__getitem__(Tensor([9, 2],F), tuple(Ellipsis,Tensor([5],I),))",
        'paddle.Tensor.__setitem__(Tensor([9],F), Tensor([9],"bool"), Tensor([2],F))',
    ],
)
def test_values_are_valid(line):
    expected = case_of(line)
    assert expected.is_specified
    assert expected.all_finite


def test_an_index_covers_its_axis():
    index = case_of("paddle.gather(Tensor([9, 4],F), Tensor([4],I), axis=1)").case.inputs["index"]
    assert sorted(index.values) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("paddle.Tensor.__rsub__(Tensor([2],F), 3, )", "out = 3 - y"),
        ("paddle.Tensor.astype(Tensor([2],F), Dtype(int8), )", 'out = x.astype("int8")'),
        ("paddle.Tensor.abs(x=Tensor([2],F), )", "out = x.abs()"),
        ("paddle.Tensor.expand(Tensor([2],F), 3, 2, )", "out = x.expand(3, 2)"),
        ('paddle.tanh(Tensor([2],F), "a name", )', "out = paddle.tanh(x)"),
    ],
)
def test_spellings(line, code):
    assert case_of(line).case.code == code


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("paddle.utils.run_check()", "no such API"),
        ("paddle.abs(Tensor([2],F), colour=1)", "no such argument: colour="),
        ('paddle.abs(Tensor([2],"float8_e5m2"))', "no such dtype"),
        ("paddle.Tensor.__invert__(Tensor([2],I), out=Tensor([2],I))", "no such argument: out="),
        ("paddle.Tensor.__rmul__(Tensor([2],F), [[0.5]])", "no such argument"),
        ("paddle.dot(tuple(Tensor([2],F),), Tensor([2],F))", "tuple in the place of a tensor"),
        ("paddle.cast(Tensor([2],F), Dtype(float8_e5m2))", "no such dtype"),
        ("paddle.gather(Tensor([0],F), Tensor([2],I))", "no valid values"),
        ("paddle.abs(Tensor([10000001],F))", "too large"),
        ("paddle.ones(list[10000001,])", "too large"),
        ("paddle.tile(Tensor([9],F), list[90000000,])", "too large"),
    ],
)
def test_reasons_to_skip(line, reason):
    with pytest.raises(Skipped, match=reason):
        case_of(line)


def test_a_call_that_no_values_could_mend_is_judged_as_invalid():
    assert (
        case_of("paddle.add(Tensor([2],F), Tensor([3],F))").invalid_reason == "shapes that do not broadcast"
    )


def test_a_method_needs_a_tensor():
    with pytest.raises(Malformed):
        case_of("paddle.Tensor.abs(2)")


def test_contract_leaves_empty_tensors_of_axes_and_terms_open():
    assert case_of("paddle.prod(Tensor([2, 3],F), Tensor([0],I))").interpretation.unspecified
    assert case_of("paddle.add_n(list[Tensor([0],F),Tensor([1],F),])").interpretation.unspecified


def test_the_tracer_is_reported_of_reflected_operators():
    assert {"paddle.abs", "paddle.Tensor.abs", "paddle.Tensor.__rmul__"} <= set(traceable_apis())
