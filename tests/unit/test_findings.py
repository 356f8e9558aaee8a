"""Grouping, on made-up leads."""

from conformance.judge.verdicts import Facet, Verdict
from conformance.record.results import Blame, Outcome, ResultMatrix
from conformance.record.store import Candidate, Shrunk, Witness
from conformance.triage.findings import Grouping

OP = "paddle.floor_divide"
OUTCOMES = {
    ".": Outcome(verdict=Verdict.PASS, returned=True, judged=(Facet.RESULT,)),
    "-": Outcome(verdict=Verdict.ABSENT),
    "X": Outcome(verdict=Verdict.WRONG_VALUE, blames=(Blame(Facet.RESULT, Verdict.WRONG_VALUE, "cause"),)),
    "O": Outcome(verdict=Verdict.CRASH, blames=(Blame(Facet.RESULT, Verdict.CRASH, "other"),)),
}


def lead(position, confirmed, **fields):
    witness = Witness(
        text=f"case {position}", expected="", repro="", observed=dict.fromkeys(confirmed, "[0]")
    )
    return Candidate(
        cause="cause",
        op=OP,
        name="floor_divide",
        title="",
        trigger=[],
        weight=(),
        **{"facet": Facet.RESULT, "symptom": Verdict.WRONG_VALUE, "witness": witness, **fields},
        position=position,
        confirmed=confirmed,
    )


def grouped(leads, witnessed=(OP,), **results):
    coverage = ResultMatrix(keys="0" * 16, fixed=2)
    coverage.results = {name: coverage.marks([OUTCOMES[mark] for mark in it]) for name, it in results.items()}
    return {it.id: it for it in Grouping({OP: coverage}, list(results), (), witnessed).findings(leads)}


def affected(findings):
    return {name: it.affected for name, it in findings.items()}


def test_each_release_gets_the_status_of_the_witness():
    (it,) = grouped([lead(0, ["a"])], a="XX", b="..", c="--", d="O.").values()
    assert (it.affected, it.unaffected, it.absent, it.masked) == (["a"], ["b"], ["c"], ["d"])
    assert it.observations["a"].cases == 2


def test_a_release_that_passes_the_known_witness_is_not_listed_under_its_title():
    leads = [lead(0, ["old"], model_op=OP), lead(1, ["old", "new"], model_op=OP, unlike=1)]
    assert affected(grouped(leads, old="XX", new=".X")) == {"cause": ["old"], "cause.floor_divide": ["new"]}


def test_nor_is_it_when_it_is_the_only_release():
    assert list(grouped([lead(1, ["new"], model_op=OP, unlike=1)], new=".X")) == ["cause.floor_divide"]


def test_where_the_known_witness_was_not_run_the_closest_case_takes_its_place():
    assert list(grouped([lead(1, ["new"], model_op=OP, unlike=1)], witnessed=(), new=".X")) == ["cause"]


def test_a_release_on_which_nothing_failed_alone_is_not_accused():
    assert affected(grouped([lead(0, ["a"])], a="X.", b="X.")) == {"cause": ["a"]}


def test_a_shrunk_witness_is_shown_only_if_it_says_the_same_of_every_release():
    def witness(**statuses):
        shrunk = Shrunk(text="small", expected="", repro="", statuses=statuses)
        return grouped([lead(0, ["a"], shrunk=shrunk)], a="X.", b="..")["cause"].witness

    assert witness(a="affected", b="unaffected") == "small"
    assert witness(a="affected", b="absent") == witness(a="affected") == "case 0"


def test_a_crash_that_picks_its_input_by_chance_is_one_finding():
    crash = {"model_op": OP, "symptom": Verdict.CRASH}
    leads = [lead(0, ["a"], **crash), lead(1, ["a", "b"], unlike=1, **crash)]
    assert affected(grouped(leads, a="XX", b=".X")) == {"cause": ["a", "b"]}
