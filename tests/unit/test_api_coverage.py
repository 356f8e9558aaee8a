"""The engine has all of the Tensor that Paddle 2.1 documents, and a run reaches every op."""

import json

import pytest

from conformance import reference as paddle
from conformance.cli import main
from conformance.generate import catalogue
from conformance.generate.draw import DOMAINS
from conformance.reference.registry import OPS
from conformance.run import uncovered

ATTRIBUTES = ["dtype", "grad", "name", "ndim", "persistable", "place", "shape", "stop_gradient"]
_METHODS = """
    abs acos add add_n addmm allclose argmax argmin argsort asin astype atan backward bmm broadcast_to cast
    ceil cholesky chunk clear_gradient clip clone concat cos cosh cpu cross cuda cumsum detach dim dist
    divide dot equal equal_all erf exp expand expand_as flatten flip floor floor_divide floor_mod gather
    gather_nd gradient greater_equal greater_than histogram increment index_sample index_select inverse
    is_empty isfinite isinf isnan kron less_equal less_than log log1p logical_and logical_not logical_or
    logical_xor logsigmoid logsumexp masked_select matmul max maximum mean min minimum mm mod multiplex
    multiply ndimension nonzero norm not_equal numel numpy pin_memory pow prod rank reciprocal register_hook
    remainder reshape reverse roll round rsqrt scale scatter scatter_nd scatter_nd_add set_value shard_index
    sign sin sinh size slice sort split sqrt square squeeze stack stanh std strided_slice sum sums t tanh
    tile topk trace transpose unbind unique unique_with_counts unsqueeze unstack var where
"""
METHODS = _METHODS.split()
CREATION = ["to_tensor", "ones", "zeros", "full", "ones_like", "zeros_like", "full_like"]
ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"]
OTHER_OPERATORS = ["eq", "ne", "lt", "le", "gt", "ge", "neg", "getitem", "setitem"]


def test_the_lists_are_whole():
    assert len(set(METHODS)) == 134
    assert len(set(ATTRIBUTES)) == 8


def test_a_tensor_has_every_attribute_and_method():
    x = paddle.to_tensor([1.0])
    assert [name for name in ATTRIBUTES if not hasattr(x, name)] == []
    assert [name for name in [*METHODS, "clear_grad"] if not callable(getattr(x, name, None))] == ["size"]
    assert x.size == 1  # documented as a method, and a property in every release


def test_a_tensor_has_every_operator():
    names = [*ARITHMETIC, *(f"r{name}" for name in ARITHMETIC), *OTHER_OPERATORS]
    assert [name for name in names if f"__{name}__" not in vars(paddle.Tensor)] == []


def test_the_module_has_the_functions_that_are_no_methods():
    assert [name for name in [*CREATION, "broadcast_tensors"] if not hasattr(paddle, name)] == []


def test_every_op_has_a_domain_and_every_domain_an_op():
    assert set(OPS) ^ set(DOMAINS) == {"paddle.Tensor.dim"}  # it returns no tensor, so a scenario covers it
    assert catalogue.written_cases("paddle.Tensor.dim")


def test_a_run_covers_every_method():
    covered = {api.rpartition(".")[2] for apis in catalogue.spellings().values() for api in apis}
    assert [name for name in METHODS if name not in covered] == []


@pytest.fixture
def no_release(monkeypatch, tmp_path):
    monkeypatch.setenv("CONFORMANCE_HOME", str(tmp_path))


@pytest.mark.usefixtures("no_release")
def test_ops_lists_spellings_dtypes_and_cases(capsys):
    assert main(["ops", "--op", "remainder", "--cases", "--format", "json"]) == 0
    [op] = json.loads(capsys.readouterr().out)["ops"]
    assert op["op"] == "paddle.mod"
    assert {"paddle.floor_mod", "paddle.Tensor.__mod__"} <= set(op["spellings"])
    assert "int32" in op["dtypes"]
    assert "complex64" not in op["dtypes"]
    assert op["cases"] == len(catalogue.fixed_cases("paddle.mod"))


@pytest.mark.usefixtures("no_release")
@pytest.mark.parametrize(("output_format", "heading"), [("table", 2), ("markdown", 2), ("csv", 1)])
def test_ops_has_a_row_for_all_that_is_covered(capsys, monkeypatch, output_format, heading):
    monkeypatch.delenv("COLUMNS", raising=False)
    assert main(["ops", "--format", output_format]) == 0
    assert len(capsys.readouterr().out.splitlines()) == heading + len(catalogue.covered())


def test_a_name_in_no_table_says_so():
    assert uncovered.reasons(["paddle.abs", "paddle.novel"], ["paddle.abs"]) == {
        "paddle.novel": uncovered.UNLISTED
    }
