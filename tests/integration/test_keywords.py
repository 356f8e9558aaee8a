"""Aliases, `out=` and short names on real releases."""

import json
import re

import pytest

from conformance.check.prepare import prepare
from conformance.reference.backend import NumPy
from conformance.reference.registry import OP_OF_API, OPS
from conformance.run.session import ReleaseSession
from conformance.worker.modes import script_job
from conformance.worker.protocol import unpack

X = "paddle.to_tensor([[1.0, -2.0], [3.0, 4.0]])"
NEWEST = ["--paddle", "3.3.1", "-j", "1"]

_DOCSTRINGS = """
import inspect, json
found = {{}}
for api in {apis!r}:
    try:
        found[api] = [eval(api).__doc__ or "", []]
        found[api][1] = list(inspect.signature(eval(api)).parameters)
    except (AttributeError, ValueError):
        pass
out = json.dumps(found)
"""
_ALIAS = re.compile(
    r"(\w+)`* +can be used as an(?=\s+alias)|(\w+)`*: An alias for|[Aa]lias: *`*(\w+)`*(?: or `*(\w+))?"
    r"|alias for `*(target)|(dim0)`* & `*(dim1)`* can replace"
)
_MISPRINTS = {"esp": "eps", "oth": "other"}


def expected_of(text):
    return prepare(text.replace("X", X), NumPy())


def keywords_in(api, docstring, signature):
    op = OP_OF_API[api]
    parameters = op.signature.parameters
    documented = {_MISPRINTS.get(word, word) for match in _ALIAS.findall(docstring) for word in match if word}
    known = {*op.forms.aliases, *op.forms.extra_keywords}
    found = documented | (set(signature) & known)
    if re.search(r"^\s*out ?\(", docstring.partition("Returns")[0], re.MULTILINE):
        found.add("out")
    return found - {*parameters, "name", "pin_memory"}


def test_the_table_is_what_the_contract_release_documents(worker):
    apis = [api for api, op in OP_OF_API.items() if api == op.name or ".Tensor." not in api]
    job = script_job(_DOCSTRINGS.format(apis=[api for api in apis if api in OPS or not api.endswith("_")]))
    texts = json.loads(str(unpack(worker.run_isolated(job).outputs[0])))
    documented = {
        (api, keyword)
        for api, text in texts.items()
        if api in OPS or text != texts.get(OP_OF_API[api].name)
        for keyword in keywords_in(api, *text)
    }
    declared = {(api, keyword) for api, op in OP_OF_API.items() for keyword in op.keywords.get(api, ())}
    # These go only as a pair, and `from` cannot be written as a keyword.
    assert declared == documented - {("paddle.Tensor.uniform_", "from"), ("paddle.Tensor.uniform_", "to")}


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("paddle.topk(X, 1, out=(paddle.zeros([2, 1]), paddle.zeros([2, 1], 'int64')))", "pass"),
        ("paddle.sin(X, out=paddle.zeros([2, 2]))", "pass"),
        ("paddle.sin(paddle.to_tensor([1, 2]), out=paddle.zeros([2]))", "wrong-value"),
    ],
)
def test_the_tensor_that_was_written_to_is_judged(worker, text, verdict):
    assert ReleaseSession(worker).run_once(expected_of(text)).verdict == verdict


def test_a_trace_may_mix_literal_calls_with_traced_ones(cli, tmp_path):
    lines = {
        'paddle.abs(Tensor([2],"float32"), )': ["pass", "pass"],
        "paddle.to_tensor([2.0]) ** paddle.to_tensor([[3.0, 5.0]])": ["wrong-value", "pass"],
        f"F.relu({X})  # by hand": ["pass", "pass"],
        f"paddle.sum({X}, dim=0)": ["absent", "pass"],
        f"paddle.linalg.svd_lowrank({X})": ["skipped", "skipped"],
        f"paddle.summ({X})": ["error", "error"],
    }
    (tmp_path / "trace.txt").write_text("\n".join(lines))
    done = cli("check", tmp_path / "trace.txt", "--paddle", "2.4.2", *NEWEST, "--format", "json")
    answer = json.loads(done.stdout)
    assert {call["call"]: list(call["verdicts"].values()) for call in answer["calls"]} == lines
    assert [finding["lines"] for finding in answer["findings"]] == [[2]]
    assert "trace.txt:6: error: Neither Paddle 2.4.2, 3.3.1 nor the reference has paddle.summ." in done.stderr


@pytest.mark.parametrize(
    ("api", "meant"),
    [("paddle.matmull", "paddle.matmul"), ("paddle.dropout", "paddle.nn.functional.dropout")],
)
def test_check_says_that_an_api_is_mistyped(cli, api, meant):
    done = cli("check", f"{api}({X})", *NEWEST)
    assert done.returncode == 2
    assert f"nor the reference has {api}. Did you mean {meant}?" in done.stderr
