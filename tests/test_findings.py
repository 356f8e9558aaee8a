"""Grouping, on made-up judgements of real cases."""

from conformance.generate.notation import parse
from conformance.judge import known
from conformance.judge.causes import Suspect
from conformance.judge.findings import group
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict

WRONG = Failure(Facet.RESULT, Verdict.WRONG_VALUE, "[0]")
FAILS, PASSES = Judgement(Verdict.WRONG_VALUE, (WRONG,)), Judgement(Verdict.PASS)
CAUSE = next(it for it in known.load() if it.id == "floor-divide-truncates")
OWN = Suspect(CAUSE.call, WRONG, frozenset({"integer", "narrow", "negative"}), CAUSE)
OTHER = Suspect(parse("paddle.to_tensor([-7.5]) // 2"), WRONG, frozenset({"negative", "right-scalar"}), CAUSE)


def grouped(suspects, fails, witnessed=("paddle.floor_divide",)):
    trials = {
        (suspect.case.key, release): FAILS if release in releases else PASSES
        for suspect, releases in fails
        for release in suspects
    }
    return {it.id: list(it.suspects) for it in group(suspects, trials, witnessed)}


def test_a_release_that_passes_the_known_witness_is_not_listed_under_its_title():
    found = grouped({"old": [OWN, OTHER], "new": [OTHER]}, [(OWN, ["old"]), (OTHER, ["old", "new"])])
    assert found == {CAUSE.id: ["old"], f"{CAUSE.id}.{OTHER.case.key[:4]}": ["new"]}


def test_nor_is_it_when_it_is_the_only_release():
    assert CAUSE.id not in grouped({"new": [OTHER]}, [(OTHER, ["new"])])


def test_where_the_known_witness_was_not_run_the_closest_case_takes_its_place():
    assert grouped({"new": [OTHER]}, [(OTHER, ["new"])], witnessed=()) == {CAUSE.id: ["new"]}


def test_a_suspect_that_does_not_fail_again_accuses_nobody():
    assert grouped({"new": [OWN]}, [(OWN, [])]) == {}


def test_an_unknown_cause_has_the_same_id_whichever_releases_have_it():
    suspect = Suspect(OTHER.case, WRONG, OTHER.trigger, None)
    for releases in (["a"], ["a", "b"]):
        found = grouped({name: [suspect] for name in releases}, [(suspect, releases)])
        assert found == {"floor_divide-right-scalar-negative": releases}
