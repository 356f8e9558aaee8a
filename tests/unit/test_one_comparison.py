"""`diff`, the gate and the HTML report show one comparison."""

import itertools
import random

import pytest

from conformance.compare import baseline, gate
from conformance.compare.all_pairs import AllPairs
from conformance.compare.diff import Comparison, comparison, diff
from conformance.compare.sides import BaselineSide, RunSide
from conformance.compare.worsening import is_worse, state_of
from conformance.judge.verdicts import NO_BACKWARD, Facet
from conformance.record import schema
from conformance.record.results import Outcome
from conformance.report import changes, gates
from tests import factories
from tests.factories import FORWARD, RIGHT, failing, finding, refused, unspecified
from tests.gated import PAIR, gated, gated_run

COUNTS = "Stops working: 1, new bugs: 4, behaves differently: 1, fixed: 1, goes with the environment: 0."
NO_GRADIENT = Outcome(
    verdict="unsupported", returned=True, gradient=False, reason=NO_BACKWARD, judged=FORWARD
)
OUTCOMES = [
    RIGHT.model_copy(update={"gradient": True}),
    RIGHT.model_copy(update={"gradient": False}),
    NO_GRADIENT,
    refused(),
    refused(verdict="absent"),
    refused(verdict="unspecified"),
    unspecified("float32"),
    failing("intended"),
    failing("intended", "accepts-invalid"),
    failing("bug", "wrong-grad", Facet.GRAD),
    failing("bug", "wrong-dtype", Facet.DTYPE),
    *(failing("bug", symptom) for symptom in ("crash", "wrong-value", "accepts-invalid", "rejects-valid")),
]


def diff_of(run):
    return diff(run, PAIR[0], run, PAIR[1])


def causes(listed):
    return sorted(change.cause for change in listed)


def test_diff_and_the_gate_give_the_same_counts(tmp_path):
    (tmp_path / schema.FILE).write_text(schema.as_json(gated_run()), "utf-8")
    run = schema.read(tmp_path)
    headline = f"{COUNTS} Confirmed regressions among them: 4."
    assert headline in changes.headline(diff_of(run))
    assert headline in gates.headline(run.gates[0])


def random_run(rng, releases):
    """Its causes come by chance, go with NumPy, are intended, or have a further finding."""
    causes = ["bug", "intended", "lucky", "numpy", "split"]
    outcomes = [*OUTCOMES, *map(failing, causes), unspecified("float32 #1"), factories.ERROR]
    cases = {}
    for op in ("paddle.pow", "paddle.sum", "paddle.abs"):
        own = rng.sample(outcomes, 5)
        cases[op] = [rng.choices(own, k=len(releases)) for _ in range(4)] * 3
    details = {
        "intended": {"kind": "change"},
        "lucky": {"intermittent": True},
        "numpy": {"environment": "numpy"},
    }
    findings = [
        finding(name, rng.sample("XX..", 4), releases, **details.get(name, {}))
        for name in [*causes, "split.sum"]
    ]
    findings[-1].cause = "split"
    run = factories.run(releases, cases, findings)
    run.releases[0].environment.numpy = "1"
    return run


def parts_by_moves(all_pairs, old, new):
    for op, histories in all_pairs.histories.items():
        kinds = {(history.marks[old], history.marks[new]): history.kind for history in reversed(histories)}
        for move in all_pairs.moves(op):
            is_made = kinds.get((move.old_mark, move.new_mark)) == move.kind
            if is_made and move.pairs >> all_pairs.number(old, new) & 1:
                yield from move.parts


@pytest.mark.parametrize("seed", range(12))
def test_the_moves_of_all_pairs_give_the_parts_of_each_comparison(seed):
    def judged(parts):
        return sorted(part.model_dump_json(exclude={"cases", "example"}) for part in parts)

    releases = ["2.4.2", "2.5.2", "2.6.2", "3.3.1"]
    run = random_run(random.Random(seed), releases)
    all_pairs = AllPairs(run)
    for old, new in itertools.permutations(range(len(releases)), 2):
        alone = comparison(run, releases[old], run, releases[new])
        assert judged(parts_by_moves(all_pairs, old, new)) == judged(alone.parts)


def test_the_lists_of_the_gate_are_changes_of_the_diff():
    run = gated_run()
    (result,) = run.gates
    assert [change.finding for change in result.regressions] == ["", "fresh", "garbage", "gross"]
    assert causes(result.discovered) == ["in-new-api"]
    assert causes(result.fixed) == ["mended"]
    for change in (*result.regressions, *result.discovered, *result.fixed):
        assert change in diff_of(run).listed()


def test_a_replay_settles_what_may_be_chance():
    run = gated_run()
    assert causes(diff_of(run).uncertain) == ["luck"]
    run.gates = []
    assert causes(diff_of(run).uncertain) == ["garbage", "gross", "luck"]


@pytest.mark.parametrize("in_file", [False, True])
def test_no_case_that_got_worse_is_hidden_from_the_gate(in_file):
    findings = [finding("intended", "XX", PAIR, kind="change"), finding("bug", "XX", PAIR, intermittent=True)]
    for old, new in itertools.product(OUTCOMES, repeat=2):
        if new.gradient is None:
            new = new.model_copy(update={"gradient": False})
        run = factories.run(PAIR, {"paddle.pow": [(old, new)]}, findings)
        old_side = (
            BaselineSide(baseline.accepted(run, PAIR[0]), PAIR[0]) if in_file else RunSide(run, PAIR[0])
        )
        suspects = gate.suspects(Comparison(old_side, RunSide(run, PAIR[1])), can_run_old=False)
        assert any(suspects) == is_worse(state_of(old), new), (old, new)


def test_a_regression_names_only_its_confirmed_cases():
    cases = {
        "paddle.pow": [(RIGHT, failing("bug"))],
        "paddle.sum": [(refused(verdict="absent"), failing("bug"))],
    }
    run = gated(factories.run(PAIR, cases, [finding("bug", ".X", PAIR)]))
    assert run.gates[0].regressions[0].ops == ["paddle.pow"]
    assert diff_of(run).new_bugs[0].ops == ["paddle.pow", "paddle.sum"]


@pytest.mark.parametrize(("processor", "section"), [(["avx2"], "uncertain"), (["avx512f"], "environment")])
def test_what_the_old_release_now_does_too_is_no_regression(processor, section):
    run = factories.run(PAIR, {"paddle.pow": [(RIGHT, failing("bug"))]}, [finding("bug", ".X", PAIR)])
    run.releases[0].environment.processor = processor
    run.releases[1].environment.processor = ["avx2"]
    gated(run, "baseline_too")
    assert run.gates[0].regressions == []
    assert causes(getattr(diff_of(run), section)) == ["bug"]


def test_a_regression_stays_one_if_triage_gives_it_the_old_cause():
    run = gated(factories.run(PAIR, {"paddle.pow": [(failing("slight"), failing("gross"))]}))
    again = factories.run(PAIR, {"paddle.pow": [(failing("slight"), failing("slight"))]})
    old, new = (RunSide(again, release) for release in PAIR)
    assert causes(gate.build(old, new, run.gates[0].replays, can_run_old=True).regressions) == ["slight"]


def test_a_baseline_of_format_1_leaves_a_lost_gradient_to_the_replay():
    run = factories.run(PAIR, {"paddle.pow": [(RIGHT, NO_GRADIENT)]})
    format_1 = baseline.accepted(run, PAIR[0]).model_copy(update={"platform": None})
    comparison = Comparison(BaselineSide(format_1, PAIR[0]), RunSide(run, PAIR[1]))
    assert comparison.diff().listed() == []
    assert any(gate.suspects(comparison, can_run_old=True))


def test_a_gate_of_version_0_1_is_still_told():
    regression = {"finding": "bug", "title": "bug", "ops": ["paddle.pow"], "cases": 2}
    stored = schema.Gate.model_validate({"release": "rc", "baseline": "3.3.1", "regressions": [regression]})
    assert gates.gates([stored], "table").startswith("rc against the baseline's 3.3.1: 1 regressed.\n")
