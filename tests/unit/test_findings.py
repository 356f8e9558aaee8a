"""Findings, from synthetic candidates."""

from conformance.judge.verdicts import Facet, Verdict
from conformance.record.candidates import Candidate, Witness
from conformance.record.results import Blame, Outcome, ResultMatrix
from conformance.report.matrix import history
from conformance.triage.findings import FindingBuilder

OP = "paddle.floor_divide"
OUTCOMES = {
    ".": Outcome(verdict=Verdict.PASS, returned=True, judged=(Facet.RESULT,)),
    "-": Outcome(verdict=Verdict.ABSENT),
    "X": Outcome(verdict=Verdict.WRONG_VALUE, blames=(Blame(Facet.RESULT, Verdict.WRONG_VALUE, "cause"),)),
    "O": Outcome(verdict=Verdict.CRASH, blames=(Blame(Facet.RESULT, Verdict.CRASH, "other"),)),
}
KNOWN = {"witness_op": OP, "witness_was_run": True}


def candidate(position, confirmed, symptom=Verdict.WRONG_VALUE, **fields):
    observed = dict.fromkeys(confirmed, "[0]")
    return Candidate(
        cause="cause",
        op=OP,
        position=position,
        facet=Facet.RESULT,
        symptom=symptom,
        title="",
        trigger=[],
        sort_key=(),
        confirmed=confirmed,
        witness=Witness(text=f"case {position}", expected="", observed=observed),
        **fields,
    )


def findings(candidates, **marks_by_release):
    matrix = ResultMatrix(keys="0" * 16, fixed=2)
    for release, marks in marks_by_release.items():
        matrix.results[release] = matrix.marks([OUTCOMES[mark] for mark in marks])
    builder = FindingBuilder({OP: matrix}, list(marks_by_release))
    return {finding.id: finding for finding in builder.findings(candidates)}


def affected(by_id):
    return {name: finding.affected for name, finding in by_id.items()}


def test_each_release_gets_the_status_of_the_witness():
    [finding] = findings([candidate(0, ["a"])], a="XX", b="..", c="--", d="O.").values()
    assert finding.affected == ["a"]
    assert finding.unaffected == ["b"]
    assert finding.absent == ["c"]
    assert finding.masked == ["d"]
    assert finding.observations["a"].cases == 2


def test_a_release_that_passes_the_known_witness_is_not_listed_under_its_title():
    candidates = [
        candidate(0, ["old"], **KNOWN),
        candidate(1, ["old", "new"], distance_to_witness=1, **KNOWN),
    ]
    assert affected(findings(candidates, old="XX", new=".X")) == {
        "cause": ["old"],
        "cause.floor_divide": ["new"],
    }


def test_a_cause_is_not_fixed_where_another_case_still_shows_it():
    candidates = [candidate(0, ["2.4.2"], **KNOWN), candidate(1, ["2.5.0"], distance_to_witness=1, **KNOWN)]
    marks = {"2.4.2": "XX", "2.5.0": ".X", "2.5.1": ".."}
    finding = findings(candidates, **marks)["cause"]
    assert finding.lingering == ["2.5.0"]
    assert history(finding, list(marks)) == "2.4.2, fixed by 2.5.1"


def test_a_crash_is_intermittent_if_another_case_of_its_op_crashed_by_chance():
    lucky = candidate(1, ["a"], Verdict.CRASH, distance_to_witness=1)
    lucky.witness.intermittent = ["a"]
    assert not findings([candidate(0, ["a"], Verdict.CRASH)], a="XX")["cause"].intermittent
    assert findings([candidate(0, ["a"], Verdict.CRASH), lucky], a="XX")["cause"].intermittent


def test_a_lone_release_that_passes_the_known_witness_is_not_listed_under_its_title():
    candidates = [candidate(1, ["new"], distance_to_witness=1, **KNOWN)]
    assert list(findings(candidates, new=".X")) == ["cause.floor_divide"]


def test_where_the_known_witness_was_not_run_the_closest_case_takes_its_place():
    candidates = [candidate(1, ["new"], witness_op=OP, distance_to_witness=1)]
    assert list(findings(candidates, new=".X")) == ["cause"]


def test_a_release_on_which_nothing_failed_alone_is_not_accused():
    assert affected(findings([candidate(0, ["a"])], a="X.", b="X.")) == {"cause": ["a"]}


def test_a_shrunk_witness_is_shown_unless_a_release_ends_it_otherwise():
    def witness(**statuses):
        shrunk = Witness(text="small", expected="")
        candidates = [candidate(0, ["a"], shrunk=shrunk, shrunk_statuses=statuses)]
        return findings(candidates, a="X.", b="..")["cause"].witness

    assert witness(a="affected", b="unaffected") == "small"
    assert witness(a="affected", b="absent") == "case 0"
    assert witness(a="affected") == "small"
    assert witness(b="unaffected") == "case 0"


def test_of_several_batches_the_newest_affected_release_gives_the_witness_and_the_repro():
    def batch(release, text):
        shrunk = Witness(text=text, expected="", observed={release: "1"}, repros={release: f"# {release}"})
        return candidate(0, [release], shrunk=shrunk, shrunk_statuses={release: "affected"})

    finding = findings([batch("a", "older"), batch("b", "newer")], a="X.", b="X.")["cause"]
    assert finding.witness == "newer"
    assert finding.repro == "# b"
    assert finding.observations["a"].observed.startswith("before the case was shrunk")


def test_a_release_whose_batch_chose_another_case_still_has_a_repro_and_is_intermittent():
    witness = Witness(text="call", expected="", observed={"a": "1"}, repros={"a": "# a"})
    only_in_a = candidate(0, ["a"]).model_copy(update={"witness": witness, "intermittent": True})
    finding = findings([only_in_a, candidate(1, ["b"])], a="X.", b="XX")["cause"]
    assert finding.affected == ["a", "b"]
    assert "# a" in finding.repro
    assert finding.observations["b"].intermittent


def test_a_crash_that_picks_its_input_by_chance_is_one_finding():
    candidates = [
        candidate(0, ["a"], Verdict.CRASH, **KNOWN),
        candidate(1, ["a", "b"], Verdict.CRASH, distance_to_witness=1, **KNOWN),
    ]
    assert affected(findings(candidates, a="XX", b=".X")) == {"cause": ["a", "b"]}
