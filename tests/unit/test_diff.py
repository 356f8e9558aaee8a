"""The comparison of two releases, on synthetic runs."""

import pytest

from conformance.compare.diff import diff
from conformance.judge.verdicts import FIRST_ORDER_FAILS, Facet, Judgement, Signature, Verdict
from conformance.record.results import Outcome
from conformance.record.schema import Section, Settings
from conformance.report.matrix import history
from tests import factories
from tests.factories import ERROR, RIGHT, failing, finding, refused, unspecified

PAIR = ["2.6.2", "3.3.1"]
WRONG = failing("bug")
ABSENT = refused("AttributeError: module 'paddle' has no attribute 'pow'", "absent")


def between(rows, findings=(), **ops):
    run = factories.run(PAIR, {"paddle.pow": rows} | ops, findings)
    return diff(run, PAIR[0], run, PAIR[1])


def sections(found):
    return [name for name in Section if getattr(found, name)]


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        (RIGHT, ABSENT, ["stops_working"]),
        (RIGHT, failing("bug", "rejects-valid"), ["stops_working"]),
        (WRONG, ABSENT, ["stops_working"]),
        (failing("bug", "accepts-invalid"), refused(), ["stops_working", "fixed"]),
        (unspecified("float32"), refused(verdict="unspecified"), ["stops_working"]),
        (RIGHT, WRONG, ["new_bugs"]),
        (RIGHT, failing("bug", "crash"), ["new_bugs"]),
        (refused(), failing("bug", "accepts-invalid"), ["new_bugs"]),
        (WRONG, RIGHT, ["behaves_differently", "fixed"]),
        (failing("meant"), RIGHT, ["behaves_differently"]),
        (RIGHT, failing("meant"), ["behaves_differently"]),
        (unspecified("int64"), unspecified("float32"), ["behaves_differently"]),
        (unspecified("int64"), unspecified("int64 #3"), ["behaves_differently"]),
        (failing("bug", "crash"), RIGHT, ["fixed"]),
        (failing("bug", "crash"), refused(), ["fixed"]),
        (failing("bug", "crash"), ABSENT, []),
        (failing("bug", "crash"), failing("other", "rejects-valid"), ["new_bugs"]),
        (failing("bug", "wrong-grad", Facet.GRAD), failing("other"), ["new_bugs"]),
        (WRONG, failing("the-same-by-another-name"), []),
        (refused("ValueError: old words"), refused("TypeError: new words"), []),
        (ABSENT, RIGHT, []),
        (RIGHT, ERROR, []),
        (ERROR, WRONG, []),
    ],
)
def test_where_a_pair_of_outcomes_is_reported(was, now, expected):
    assert sections(between([(was, now)], [finding("meant", "X.", PAIR, kind="change")])) == expected


@pytest.mark.parametrize(("modes", "expected"), [([], []), (["second_order"], ["stops_working"])])
def test_a_call_that_is_refused_before_its_second_pass_is_left_to_dynamic_mode(modes, expected):
    too_early = Outcome(verdict="unsupported", said="ValueError: no", reason=FIRST_ORDER_FAILS)
    run = factories.run(PAIR, {"paddle.pow": [(RIGHT, too_early)]})
    run = run.model_copy(update={"settings": Settings(modes=modes)})
    assert sections(diff(run, PAIR[0], run, PAIR[1])) == expected


def test_a_cause_is_one_entry_across_ops_with_an_example_of_its_own():
    rows = [(RIGHT, RIGHT), (RIGHT, WRONG), (ERROR, RIGHT)]
    found = between(rows, [finding("bug", ".X", PAIR)], **{"paddle.sum": rows[:2]})
    (entry,) = found.new_bugs
    assert entry.finding == "bug"
    assert entry.ops == ["paddle.pow", "paddle.sum"]
    assert entry.cases == 2
    assert entry.example == "pow #1"
    assert found.shared_cases == 4


def test_refusals_group_by_gist_and_the_forbidden_come_last():
    def no_kernel(dtype):
        return refused(f"RuntimeError: (NotFound) The kernel for {dtype} is not registered", "unsupported")

    forbidden = [(failing("lax", "accepts-invalid"), refused())] * 5
    valid, invalid = between(
        [*forbidden, (RIGHT, no_kernel("int8")), (RIGHT, no_kernel("bool"))]
    ).stops_working
    assert valid.cases == 2
    assert valid.note == ""
    assert invalid.cases == 5
    assert "forbids" in invalid.note


@pytest.mark.parametrize(
    "rows", [[(WRONG, WRONG), (WRONG, WRONG), (RIGHT, WRONG)], [(WRONG, RIGHT), (RIGHT, WRONG)]]
)
def test_garbage_that_is_right_by_luck_is_no_change(rows):
    assert sections(between(rows)) == []


def test_what_may_be_chance_is_kept_apart():
    (change,) = between([(WRONG, WRONG), (WRONG, WRONG), (RIGHT, WRONG)]).uncertain
    assert change.section == "new_bugs"
    assert change.status == "uncertain"
    assert change.cases == 1


def test_an_intermittent_bug_is_fixed_only_if_too_many_cases_pass_for_luck():
    findings = [finding("bug", "X.", PAIR, intermittent=True)]
    assert between([(WRONG, RIGHT)] * 4, findings).fixed == []
    assert len(between([(WRONG, RIGHT)] * 5, findings).fixed) == 1


def test_a_crash_that_skips_a_release_by_chance_is_neither_fixed_nor_new():
    releases = ["3.0.0", "3.1.0", "3.1.1"]
    crash = failing("bug", "crash")
    findings = [finding("bug", "X.X", releases, symptom="crash", intermittent=True)]
    run = factories.run(releases, {"paddle.pow": [(crash, RIGHT, crash)] * 9}, findings)
    assert sections(diff(run, "3.0.0", run, "3.1.0")) == []
    assert sections(diff(run, "3.1.0", run, "3.1.1")) == []


def test_a_refusal_is_shown_with_its_numbers():
    message = "ValueError: axis 3 is not below 2"
    run = factories.run(PAIR, {"paddle.pow": [(RIGHT, refused("ValueError: axis N is not below N"))]})
    judgement = Judgement(Verdict.PASS, signature=str(Signature.of_refusal(message)), message=message)
    run.coverage["paddle.pow"].add_messages(0, [judgement])
    assert diff(run, PAIR[0], run, PAIR[1]).stops_working[0].title == "axis 3 is not below 2"


@pytest.mark.parametrize(
    ("title", "dated"),
    [
        ("pow gives int32", "Before 3.0.0, pow gives int32"),
        (
            "pow gives int64, where it used to give int32",
            "From 3.0.0, pow gives int64, where it used to give int32",
        ),
    ],
)
@pytest.mark.parametrize("pair", [("2.6.2", "3.0.0"), ("3.0.0", "2.6.2")])
def test_an_intended_change_says_from_when_it_holds(title, dated, pair):
    releases = sorted(pair)
    facts = {"symptom": "wrong-dtype", "observed": "int32", "expected": "[4] (int64, shape [1])"}
    findings = [finding("meant", "X.", releases, kind="change", title=title, **facts)]
    run = factories.run(releases, {"paddle.pow": [(failing("meant", "wrong-dtype"), RIGHT)]}, findings)
    [change] = diff(run, pair[0], run, pair[1]).behaves_differently
    assert change.title == dated
    assert change.before_and_after == "before 3.0.0: int32, from 3.0.0: int64"


def test_an_intermittent_bug_of_both_releases_is_no_change():
    assert sections(between([(RIGHT, WRONG)], [finding("bug", "XX", PAIR, intermittent=True)])) == []


@pytest.mark.parametrize("survived", [unspecified("float32"), failing("bug", "accepts-invalid")])
def test_an_old_bug_that_kills_where_no_result_was_right_is_not_new(survived):
    crash = failing("bug", "crash")
    assert sections(between([[survived, crash]], **{"paddle.sum": [[WRONG, WRONG]]})) == []
    assert sections(between([[RIGHT, crash]], **{"paddle.sum": [[WRONG, WRONG]]})) == ["new_bugs"]


def test_an_old_bug_that_spreads_is_new_and_one_that_lingers_is_not_fixed():
    assert sections(between([(WRONG, WRONG), *[(RIGHT, WRONG)] * 5])) == ["new_bugs"]
    assert sections(between([(WRONG, WRONG), (ABSENT, WRONG), (ABSENT, WRONG)])) == []
    assert sections(between([(WRONG, WRONG), *[(WRONG, RIGHT)] * 5])) == ["behaves_differently"]


def test_a_bug_whose_witness_is_masked_is_not_fixed():
    assert between([(WRONG, RIGHT)], [finding("bug", "X?", PAIR)]).fixed == []


def test_two_runs_are_compared_on_the_keys_that_they_share():
    old = factories.run(["3.3.1"], {"paddle.pow": [[RIGHT], [RIGHT], [WRONG]]}, keys=[1, 2, 3])
    new = factories.run(["mine"], {"paddle.pow": [[WRONG], [ABSENT], [RIGHT]]}, keys=[9, 2, 1])
    found = diff(old, "3.3.1", new, "mine")
    assert found.shared_cases == 2
    assert sections(found) == ["stops_working"]
    assert found.stops_working[0].example == "pow #2"


def upgraded(rows, findings=(), numpy="2"):
    run = factories.run(["2.6.2", "3.3.1"], {"paddle.pow": rows}, findings)
    run.releases[0].environment.numpy = numpy
    return diff(run, "2.6.2", run, "3.3.1")


@pytest.mark.parametrize(
    "now",
    [
        RIGHT.model_copy(update={"gradient": False}),
        Outcome(verdict="unsupported", returned=True, gradient=False, judged=factories.FORWARD),
        Outcome(verdict="pass", returned=True, judged=factories.FORWARD),
    ],
)
def test_a_gradient_that_disappears_stops_working(now):
    found = upgraded([[RIGHT.model_copy(update={"gradient": True}), now]])
    assert [entry.title for entry in found.stops_working] == ["The call no longer gives a gradient"]


def test_what_goes_with_numpy_is_no_fix_where_numpy_differs():
    finding = factories.finding("a", "X.", ["2.6.2", "3.3.1"], environment="numpy")
    rows = [[factories.failing("a"), RIGHT]]
    found = upgraded(rows, [finding], numpy="1")
    assert found.fixed == []
    assert [entry.finding for entry in found.environment] == ["a"]
    assert [entry.finding for entry in upgraded(rows, [finding]).fixed] == ["a"]
    assert history(finding, ["2.6.2", "3.3.1"]) == "2.6.2, not seen by 3.3.1, goes with NumPy's version"
