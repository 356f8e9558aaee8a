"""What `diff --used-by` says of a call, on the shipped record."""

import json

import pytest

from conformance import shipped
from conformance.api import record
from conformance.api.changes import Apis
from conformance.compare.diff import comparison
from conformance.generate import notation
from conformance.generate.traits import traits_of
from conformance.record.sources import Source
from conformance.usage.call_traits import OF_ORDINARY_DATA, CallTraits
from conformance.usage.fit import Level
from conformance.usage.impact import impact
from conformance.usage.scan import scan
from conformance.usage.used_ops import UsedOps
from conformance.usage.written_calls import read_call

IMPORTS = "import paddle, paddle.nn.functional as F; from paddle import nn\n"
OLD, NEW = "2.6.2", "3.3.1"


@pytest.fixture(scope="module")
def apis():
    recorded = record.read(shipped.recorded())
    return Apis(recorded[OLD], recorded[NEW])


@pytest.fixture(scope="module")
def impact_of(tmp_path_factory):
    run = Source(shipped.recorded(), "the record").run_on(["2.4.2", OLD, NEW])
    recorded = record.read(shipped.recorded())
    file = tmp_path_factory.mktemp("project") / "app.py"

    def read(source, old=OLD):
        apis = Apis(recorded[old], recorded[NEW])
        file.write_text(IMPORTS + source)
        used = UsedOps(scan([file]), run, run.ops, apis.old)
        compared = comparison(run, old, run, NEW, used.uses)
        return impact(used, compared.diff(), compared, apis)

    return read


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("paddle.uniform([3])", "changes"),
        ("paddle.uniform([3], max=2)", "changes"),
        ("paddle.uniform([3], min=-1)", ""),
        ("paddle.uniform([3], None, low)", ""),
        ("paddle.uniform([3], **options)", "unknown"),
        ("paddle.zeros([3]).uniform_()", "changes"),
        ("weight.uniform_()", "unknown"),
        ("nn.Dropout(0.5, 1)", "changes"),
        ("nn.Dropout(0.5, axis=1)", ""),
        ("nn.Dropout(0.5, **options)", ""),
        ("nn.Dropout(*options)", "unknown"),
        ("nn.LayerNorm(4, 1e-5, None, False)", "breaks"),
        ("nn.LayerNorm(4, 1e-5, bias_attr=False)", ""),
        ("make(norm=nn.LayerNorm)", "unknown"),
        ("isinstance(layer, nn.LayerNorm)", ""),
        ("class A(nn.LayerNorm):\n def __init__(self): super().__init__(4, 1e-5, False)", "breaks"),
        ("paddle.vsplit(x, num_or_sections=2)", "breaks"),
        ("paddle.vsplit(x, 2)", ""),
        ("F.interpolate(x, size)", ""),
        ("array.round(2)", ""),
        ("from paddle.static import ExecutionStrategy", "breaks"),
        ("try: from paddle.static import ExecutionStrategy\nexcept ImportError: pass", "unknown"),
        ("config = paddle.inference.Config()\nconfig.enable_lite_engine()", "breaks"),
    ],
)
def test_a_change_of_the_api_reaches_only_calls_that_it_can_affect(impact_of, source, answer):
    answers = [
        "unknown" if reached.fit.level is Level.MAYBE else "breaks" if reached.raises else "changes"
        for reached in impact_of(source).api_changes
    ]
    assert answers == answer.split()


SPECTRAL = "norm-of-matrix-defaults-to-spectral"


@pytest.mark.parametrize(
    ("source", "finding", "level"),
    [
        ("paddle.norm(x, axis=[-2, -1])", SPECTRAL, Level.YES),
        ("paddle.ones(shape).norm(None, (1, 2))", SPECTRAL, Level.YES),
        ("paddle.norm(x, axis=1)", SPECTRAL, Level.NO),
        ("paddle.norm(x, p=1, axis=[1, 2])", SPECTRAL, Level.NO),
        ("paddle.norm(x, p='fro', axis=[1, 2])", SPECTRAL, Level.NO),
        ("paddle.norm(x, axis=axis)", SPECTRAL, Level.MAYBE),
        ("x.norm(axis=[1, 2])", SPECTRAL, Level.MAYBE),
        ("x.norm(axis=[1, 2], keepdims=True)", SPECTRAL, Level.NO),
        ("paddle.where(mask)", "nonzero-tuple-of-columns", Level.YES),
        ("paddle.where(mask, a, b)", "nonzero-tuple-of-columns", Level.NO),
        ("paddle.gather(x, index, axis=1)", "gather-grad-inner-axis", Level.YES),
        ("paddle.gather(x, index, axis=0)", "gather-grad-inner-axis", Level.NO),
        ("nn.BCEWithLogitsLoss(pos_weight=w)", "pos-weight-misapplied", Level.YES),
        ("nn.BCEWithLogitsLoss()", "pos-weight-misapplied", Level.NO),
        ("nn.Conv2DTranspose(1, 1, 3)", "conv-transpose-grad-channels-last", Level.NO),
        (
            "nn.Conv2DTranspose(1, 1, 3, 1, 1, data_format='NHWC')",
            "conv-transpose-grad-channels-last",
            Level.YES,
        ),
        ("nn.MultiHeadAttention(8, 2)", "shape-was-int32", Level.MAYBE),
        ("paddle.zeros([paddle.shape(x)[0], 2])", "filled-vector-shape-tensor-refused", Level.NO),
        ("paddle.zeros(paddle.shape(x))", "filled-vector-shape-tensor-refused", Level.MAYBE),
        ("paddle.zeros(paddle.to_tensor([5]))", "filled-vector-shape-tensor-refused", Level.YES),
        ("paddle.ones(s)[0] = 1", "static-setitem-grad-ignores-write", Level.NO),
        ("paddle.ones(s)[0] = 1; paddle.jit.save(m)", "static-setitem-grad-ignores-write", Level.MAYBE),
        ("paddle.round(x)", "round-half-away-from-zero", Level.YES),
        ("paddle.round(paddle.zeros([0]))", "round-half-away-from-zero", Level.NO),
        ("paddle.sign(x)", "complex-sign-grad-is-zero", Level.RARE),
    ],
)
def test_a_finding_reaches_only_calls_whose_arguments_fit(impact_of, source, finding, level):
    found = impact_of(source)
    levels = [
        result.fit.level for result in [*found.changes, *found.uncertain] if result.change.finding == finding
    ]
    assert max(levels, default=Level.NO) is level


@pytest.mark.parametrize(
    ("source", "finding", "level"),
    [
        ("nn.LayerNorm(8)", "layer-norm-of-whole-tensor-refused", Level.MAYBE),
        ("paddle.slice(x, [2, 3], starts, ends)", "slice-repeated-axis-grad-crash", Level.NO),
        ("paddle.ones(shape)[:, None]", "subscript-none-shifts-array-index", Level.NO),
        ("paddle.ones(shape)[None, [1]]", "subscript-none-shifts-array-index", Level.YES),
    ],
)
def test_a_wide_rule_is_held_against_the_witness_and_the_cases_that_pass(impact_of, source, finding, level):
    found = impact_of(source, old="2.4.2")
    levels = [result.fit.level for result in found.changes if result.change.finding == finding]
    assert max(levels, default=Level.NO) is level


def test_ordinary_calls_are_not_said_to_break(impact_of):
    found = impact_of("paddle.sum(x, axis=(1, 2)); paddle.norm(x, axis=[1, 2]); paddle.ones(s) + y")
    assert [
        result.change.title for result in found.changes if result.raises and result.fit.level is Level.YES
    ] == []


@pytest.mark.parametrize(
    "text",
    [
        'paddle.sum(paddle.to_tensor([[1, 2]], "int32"), axis=[0, -1], keepdim=True)',
        'paddle.to_tensor([1.0, nan], "bfloat16").clip_(min=0, max=1.5)',
        'paddle.to_tensor([[[1.0, 2.0]]], "float64") ** 2.5',
        'paddle.add(paddle.to_tensor(1.0, "complex64"), strided(paddle.to_tensor([1.0, 2.0], "float16")))',
        'paddle.to_tensor([[1.0, 2.0], [3.0, 4.0]], "float32")[..., -1::-2, None]',
    ],
)
def test_a_source_has_the_traits_that_the_generator_gives_its_case(apis, text):
    call = read_call(text).reference
    from_source = CallTraits.of(call.api, call.arguments, apis).written
    from_case = traits_of(notation.parse(text)) - OF_ORDINARY_DATA
    assert {trait for trait in from_source if not trait.startswith("as:")} == from_case


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = ["import paddle.fluid as fluid", "paddle.uniform([3])", "paddle.max(x) + y", "paddle.sign(x)"]
    (tmp_path / "app.py").write_text(IMPORTS + "\n".join(lines))
    return ["diff", "2.4.2", "3.3.1", "--used-by=app.py"]


def test_the_answer_is_one_screen_with_the_worst_first(cli, app):
    done = cli(*app)
    lines = done.stdout.splitlines()
    headings = [line.rpartition(" (")[0] for line in lines if line[:1].isupper() and line.endswith(")")]
    assert done.returncode == 0
    assert len(lines) < 50
    assert headings == [
        "Will break",
        "Silently changes",
        "New bugs that this code can meet",
        "Could not be told",
    ]
    assert "  paddle.fluid: the module is gone\n    used at app.py:2\n" in done.stdout


def test_json_has_the_api_changes_and_keeps_rare_input_apart(cli, app):
    found = json.loads(cli(*app, "--format=json").stdout)
    changes = {(change["api"], change["change"]): change["used_at"] for change in found["api_changes"]}
    assert changes.keys() == {("paddle.fluid", "removed"), ("paddle.uniform", "default")}
    assert changes["paddle.uniform", "default"] == [
        {"api": "paddle.uniform", "file": "app.py", "line": 3, "certain": True}
    ]
    assert {change["input"] for change in found["new_bugs"]} == {"ordinary"}
    assert "complex-sign-grad-is-zero" in [change["finding"] for change in found["on_rare_input"]]


def test_rare_input_is_listed_when_it_is_asked_for(cli, app):
    assert "complex-sign-grad-is-zero" in cli(*app, "--input=edge", "--format=markdown").stdout


def test_a_plain_diff_lists_the_api_changes_of_its_ops(cli, app):
    found = json.loads(cli("diff", OLD, NEW, "--op=vsplit", "--format=json").stdout)
    assert [change["api"] for change in found["api_changes"]] == ["paddle.vsplit", "paddle.Tensor.vsplit"]
