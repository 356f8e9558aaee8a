"""What is derived from findings: their class of input, their order, their range in each op, and their search."""

import pytest

from conformance.compare.baseline import ReleaseBaseline
from conformance.judge.verdicts import Verdict
from conformance.record.derived import completed
from conformance.record.input_class import class_of_call, classify, error_between
from conformance.record.ranges import op_ranges, range_in, whole_range
from conformance.record.search import Search
from conformance.report.matrix import history, range_text
from tests import factories
from tests.factories import RIGHT, failing, finding, refused

RELEASES = ["2.5.0", "2.5.1", "2.5.2"]
NORM = "paddle.nn.functional.layer_norm"


@pytest.mark.parametrize(
    ("trigger", "witness", "expected", "error", "input_class"),
    [
        (["zero", "gradient"], 'prod([4.0, 0.0], "float32")', "dx = [0.0, 4.0]", None, "ordinary"),
        (["large"], "softmax([0.0, -100.0])", "[0.0, -100.0] (float32, shape [2])", 0.36, "ordinary"),
        (["long-axis"], "sum(ones([200003]))", "200003.0 (float32, shape [])", 0.1, "ordinary"),
        (["many-elements"], "arange(0, 100000, 0.1)", "[99999.9]", 0.01, "ordinary"),
        (["random"], "randn([20000])", "0 draws below -9.3", 4.0, "ordinary"),
        (["zero-size"], "", "", None, "edge"),
        (["axis:0-dim"], "", "", None, "edge"),
        (["dtype:float16"], "", "", None, "edge"),
        (["large"], "lcm([50000], [50000])", "[50000]", 1.0, "edge"),
        ([], "erfinv([1.5])", "[nan]", None, "edge"),
        (["float64"], "hardtanh([6.0], max=0.1)", "[0.1]", 1.5e-9, "edge"),
        (["nan", "invalid:axis-out-of-range"], "", "", None, "invalid"),
    ],
)
def test_the_class_of_a_wrong_value(trigger, witness, expected, error, input_class):
    assert classify(trigger, Verdict.WRONG_VALUE, witness, expected, error) == input_class


@pytest.mark.parametrize(
    ("call", "input_class"),
    [
        ('paddle.sum(Tensor([20, 10],"float32"), axis=[0])', "ordinary"),
        ('paddle.sum(Tensor([2, 0],"float32"))', "edge"),
        ('paddle.sum(Tensor([],"float32"))', "edge"),
        ('paddle.sum(paddle.to_tensor(1.5, "float32"))', "edge"),
        ('paddle.sum(paddle.to_tensor([1.5, nan], "float32"))', "edge"),
        ('paddle.sum(Tensor([2],"bfloat16"))', "edge"),
        ("layer = paddle.nn.ReLU(); layer(x)  # x: float32[2, 10]", "ordinary"),
        ("layer = paddle.nn.ReLU(); layer(x)  # x: float32[2, 0]", "edge"),
    ],
)
def test_the_class_of_a_call_from_its_text(call, input_class):
    assert class_of_call(call) == input_class


def test_an_old_run_gives_its_error_by_the_printed_elements():
    assert error_between("[2.0, 0.5] (float64, shape [2])", "[3.0, 0.5]") == 0.5
    assert error_between("[2.0, 0.5] (float64, shape [2])", "[2.0, nan]") is None
    assert error_between("dx = [1.0]; dy = [2.0]", "dy = [2.0]") is None


def test_the_one_order():
    findings = [
        finding("regression", ".XX", RELEASES),
        finding("old", "XXX", RELEASES),
        finding("by-a-rare-option", ".XX", RELEASES, trigger=["with-divisor_override"]),
        finding("in-a-rare-api", ".XX", RELEASES, op="paddle.gammaincc"),
        finding("fixed", ".X.", RELEASES),
        finding("crash", ".XX", RELEASES, symptom="crash"),
        finding("refusal", ".XX", RELEASES, symptom="rejects-valid"),
        finding("edge", ".XX", RELEASES, trigger=["nan"]),
        finding("invalid", ".XX", RELEASES, trigger=["invalid:no-axis"]),
        finding("as-in-torch", ".XX", RELEASES, same_in_torch=True),
    ]
    assert completed(findings[::-1], RELEASES) == findings


def test_each_op_has_a_range_of_its_own():
    wrong, absent = failing("bug"), refused(verdict="absent")
    cases = {
        "paddle.outer": [(wrong, RIGHT, RIGHT)],
        "paddle.inner": [(RIGHT, wrong, wrong)],
        "paddle.vecdot": [(absent, wrong, failing("other")), (RIGHT, RIGHT, RIGHT)],
    }
    bug = finding("bug", "XXX", RELEASES, ops=list(cases))
    shown = [["paddle.outer"], ["paddle.inner", "paddle.vecdot"], ["paddle.inner"]]
    for release, ops in zip(RELEASES, shown, strict=True):
        bug.observations[release] = bug.observations[release].model_copy(update={"ops": ops})
    run = factories.run(RELEASES, cases, [bug])
    outer, inner, vecdot = op_ranges(bug, run).values()
    assert range_text(outer) == "2.5.0, fixed in 2.5.1"
    assert inner.regressed_in == ["2.5.1"]
    assert range_text(vecdot) == "2.5.1, masked in 2.5.2"
    assert vecdot.regressed_in == []
    assert range_in(bug, run, ["paddle.outer", "paddle.vecdot"]).having("affected") == ["2.5.0", "2.5.1"]


def test_a_crash_by_chance_is_never_fixed_and_back():
    crash = finding("crash", "X.X", RELEASES, symptom="crash")
    crash.model_fields_set.remove("intermittent")
    completed([crash], RELEASES)
    assert history(crash, RELEASES) == "2.5.0 and 2.5.2, comes and goes by chance"
    assert whole_range(crash, RELEASES).regressed_in == []


def test_one_pass_does_not_fix_what_comes_by_chance():
    crash = finding("crash", "XX.", RELEASES, symptom="crash", intermittent=True)
    assert history(crash, RELEASES) == "2.5.0–2.5.1, not seen in 2.5.2, comes and goes by chance"


def test_garbage_is_said_to_vary_and_not_to_come_by_chance():
    garbage = finding("garbage", "XXX", RELEASES, intermittent=True)
    assert history(garbage, RELEASES).endswith(", its output varies between runs")


def test_a_change_is_neither_fixed_nor_a_regression():
    span = whole_range(finding("meant", ".X.", RELEASES, kind="change"), RELEASES)
    assert span.fixed_in == []
    assert span.regressed_in == []


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("F.layer_norm", ["frozen"]),
        ("LayerNorm", ["frozen"]),
        ("Tensor.pow", ["swaps"]),
        ("pow", ["swaps"]),
        ("pow 2.5.0", ["swaps"]),
        ("pow 2.5.1", []),
        ("pow 2.5", ["swaps"]),
        ("FROZ wrong_value", ["frozen"]),
    ],
)
def test_search(query, ids):
    findings = [
        finding("frozen", "XXX", RELEASES, op=NORM),
        finding("swaps", "X..", RELEASES),
        finding("power", "XXX", RELEASES, op="paddle.linalg.matrix_power"),
    ]
    search = Search(query, RELEASES, {found.ops[0]: [] for found in findings})
    assert [found.id for found in findings if search.matches(found)] == ids


def test_a_baseline_knows_a_cause_that_was_split_by_its_new_ids():
    baseline = ReleaseBaseline(findings={"wide": "paddle.pow paddle.sum paddle.max"}, intermittent=["wide"])
    findings = [
        finding(name, "XXX", RELEASES, op=f"paddle.{name}", replaces=["wide"])
        for name in ("pow", "sum", "min")
    ]
    renamed = baseline.renamed(findings)
    assert renamed.findings == {"wide": "paddle.max", "pow": "paddle.pow", "sum": "paddle.sum"}
    assert "pow" in renamed.intermittent
