"""Clustering and triage, on a synthetic release that gets `abs` wrong."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from conformance.generate import notation
from conformance.judge.expected import Expected
from conformance.judge.failure_signature import failure_signature
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict, WrongKind
from conformance.record import schema, store
from conformance.record.migration import read_store
from conformance.record.schema import Settings
from conformance.record.store import ResultStore
from conformance.run.answers import Answers
from conformance.run.cluster import FailureClusterer
from conformance.run.op_run import CaseLayout, run_op
from conformance.triage.known_issues import KnownIssue
from conformance.triage.summary import build_run
from conformance.triage.witnessed import Witnessed

OP = "paddle.abs"
NEGATIVE = "paddle.abs(paddle.to_tensor([[-1.1, 2.2], [3.3, 4.4]]))"
NEGATIVE_METHOD = "paddle.to_tensor([[-1.1, 2.2], [3.3, 4.4]]).abs()"
NEGATIVE_FLOAT64 = 'paddle.abs(paddle.to_tensor([[-1.1, 2.2], [3.3, 4.4]], "float64"))'
POSITIVE = "paddle.abs(paddle.to_tensor([[1.1, 2.2], [3.3, 4.4]]))"
FINGERPRINT = {"paddle": "0", "commit": "", "python": "3", "numpy": "2", "device": "cpu"}


class FakeSession:
    """Loses digits of negative numbers, and in float64 is off by `float64_error`."""

    worker = SimpleNamespace(
        packages={},
        fingerprint=SimpleNamespace(_asdict=lambda: {**FINGERPRINT, "dtypes": [], "respelled": []}),
    )

    def __init__(self, float64_error=1e-6):
        self.float64_error = float64_error

    def confirm(self, expected, facet=None):
        if "negative" not in expected.traits:
            return Judgement(Verdict.PASS, judged=frozenset(Facet), returned=True)
        error = self.float64_error if "float64" in expected.traits else 1e-6
        failure = Failure(Facet.RESULT, Verdict.WRONG_VALUE, "[1.0]", {WrongKind.NUMBER: error})
        return Judgement(Verdict.WRONG_VALUE, (failure,), frozenset(Facet), returned=True)

    def run_batch(self, cases):
        return [self.confirm(expected) for expected in cases]

    def first_failing(self, cases, sought, is_alike):
        for expected in cases:
            if (failure := self.confirm(expected).failure(sought.facet)) and is_alike(expected, failure):
                return expected
        return None


def answers(*calls):
    return [Expected(notation.parse(call)) for call in calls]


def results_of(session, witnesses=()):
    cases = answers(POSITIVE, NEGATIVE, NEGATIVE_METHOD, NEGATIVE_FLOAT64)
    witness_keys = frozenset(notation.parse(call).key for call in witnesses)
    part = run_op(OP, cases, {"mine": session}, layout=CaseLayout(4, 4, witness_keys))
    return ResultStore(code="", settings=Settings(), releases=["mine"], selected=[OP], parts=[part])


def issue(witness="", facts=(), **rule):
    rule = {"ops": [OP], "symptoms": ["wrong-value"], "when": ["negative"], **rule}
    return KnownIssue(
        id="loses-digits",
        title="abs loses digits",
        kind="bug",
        witness=witness,
        explains=[rule],
        **dict(facts),
    )


def cases_by_finding(results, *known):
    findings = build_run(results, known).findings
    return {finding.id: finding.observations["mine"].cases for finding in findings}


def test_the_same_results_are_triaged_by_whatever_case_files_there_are():
    results = results_of(FakeSession())
    before = results.model_dump_json()
    assert cases_by_finding(results) == {"abs-negative": 3}
    assert cases_by_finding(results, issue()) == {"loses-digits": 3}
    assert cases_by_finding(results, issue(max_error=1e-7)) == {"abs-negative": 3}
    assert results.model_dump_json() == before


def test_a_finding_has_the_class_of_its_witness_unless_its_file_corrects_that():
    results = results_of(FakeSession())
    [derived] = build_run(results, [issue()]).findings
    [corrected] = build_run(results, [issue(facts={"input": "ordinary"})]).findings
    assert derived.input == "edge"
    assert derived.modes == ["dynamic"]
    assert corrected.input == "ordinary"


def test_a_replaced_id_leads_to_the_finding():
    run = build_run(results_of(FakeSession()), [issue(facts={"replaces": ["old-name"]})])
    assert run.findings_named("old-name") == run.findings
    assert run.findings_named("old-name.abs") == run.findings
    assert run.findings_named("other-name") == []


def test_an_intermittent_cause_keeps_its_id_when_its_witness_passes():
    results = results_of(FakeSession(), witnesses=[POSITIVE])
    assert list(cases_by_finding(results, issue(POSITIVE))) == ["loses-digits.abs"]
    assert list(cases_by_finding(results, issue(POSITIVE, {"intermittent": True}))) == ["loses-digits"]


def test_a_cause_whose_witness_passes_says_that_another_call_shows_it():
    [finding] = build_run(results_of(FakeSession(), witnesses=[POSITIVE]), [issue(POSITIVE)]).findings
    assert finding.title.endswith(" (shown by another call of abs)")


def test_garbage_beside_a_known_bug_is_a_finding_of_its_own():
    results = results_of(FakeSession(float64_error=50))
    assert cases_by_finding(results, issue(max_error=1e-5)) == {"loses-digits": 2, "abs-float64-negative": 1}


def test_a_rule_has_to_fit_every_member_of_a_cluster():
    results = results_of(FakeSession(float64_error=9e-5), witnesses=[NEGATIVE])
    found = cases_by_finding(results, issue(NEGATIVE, max_error=1e-5))
    assert found.keys() == {"loses-digits", "abs-negative"}


def test_a_known_witness_heads_a_cluster_of_its_own():
    [part] = results_of(FakeSession(), witnesses=[NEGATIVE_METHOD]).parts
    assert [list(cluster.members) for cluster in part.clusters["mine"]] == [[1, 3], [2]]


def test_a_witness_that_was_added_after_the_run_makes_no_further_finding():
    new_witness = "paddle.abs(paddle.to_tensor([-7.0]))"
    assert cases_by_finding(results_of(FakeSession()), issue(new_witness)) == {"loses-digits": 3}


def test_shrinking_does_not_slip_to_another_signature():
    session = FakeSession(float64_error=50)
    [expected] = answers(NEGATIVE_FLOAT64)
    [cluster] = (
        FailureClusterer(session, Answers(None)).cluster({expected: session.confirm(expected)}).clusters
    )
    assert cluster.shrunk
    assert cluster.trigger == {"float64", "negative"}


def test_a_failure_that_does_not_repeat_alone_passes_and_the_input_is_left_as_it_was():
    session = FakeSession()
    passing, failing = answers(POSITIVE, NEGATIVE)
    judgements = {passing: session.confirm(failing)}
    clustering = FailureClusterer(session, Answers(None)).cluster(judgements)
    assert clustering.clusters == []
    assert clustering.judgements[passing].verdict is Verdict.PASS
    assert judgements[passing].verdict is Verdict.WRONG_VALUE


def test_an_infinite_error_survives_the_store(tmp_path):
    results = results_of(FakeSession(float64_error=float("inf")))
    (tmp_path / store.FILE).write_bytes(schema.compressed(results))
    assert read_store(tmp_path / store.FILE) == results


@pytest.mark.parametrize(
    ("symptom", "first", "second", "alike"),
    [
        (Verdict.REJECTS_VALID, "'g2' has shape (1, 1)", "'g0' has shape (3,)", True),
        (Verdict.REJECTS_VALID, "axis 2 is out of range", "no memory", False),
        (Verdict.CRASH, "killed: SIGFPE", "killed: SIGSEGV", False),
        (Verdict.WRONG_SHAPE, "shape [1]", "shape [5]", False),
        (Verdict.WRONG_DTYPE, "int32", "int64", False),
    ],
)
def test_a_signature_leaves_out_the_particulars_of_the_input(symptom, first, second, alike):
    signatures = {failure_signature(Failure(Facet.RESULT, symptom, text)) for text in (first, second)}
    assert (len(signatures) == 1) is alike


def test_an_output_that_shows_nan_starts_a_cluster_of_its_own():
    session = FakeSession()
    plain, with_nan = answers(NEGATIVE, NEGATIVE_METHOD)
    judgements = {expected: session.confirm(expected) for expected in (plain, with_nan)}
    [failure] = judgements[with_nan].failures
    judgements[with_nan] = replace(judgements[with_nan], failures=(replace(failure, observed="[1.0, nan]"),))
    session.confirm = lambda expected, facet=None: judgements.get(expected, Judgement(Verdict.PASS))
    clusters = FailureClusterer(session, Answers(None)).cluster(judgements).clusters
    assert [list(cluster.members) for cluster in clusters] == [[plain], [with_nan]]


@pytest.mark.parametrize(
    ("witness", "kind"),
    [(NEGATIVE, "bug"), (POSITIVE, "untriaged"), ("paddle.abs(paddle.to_tensor([-7.0]))", "untriaged")],
    ids=["fails", "passes", "was not run"],
)
def test_a_rule_that_needs_its_witness_holds_only_where_that_fails(witness, kind):
    run = build_run(results_of(FakeSession()), [issue(witness, needs_witness=True)])
    assert {finding.kind for finding in run.findings} == {kind}


def test_a_witness_that_fails_in_another_facet_does_not_count():
    known = issue(NEGATIVE, needs_witness=True, facet="grad")
    [on_mine] = Witnessed(results_of(FakeSession()).parts, [known]).on("mine", known.call.op)
    assert on_mine.explains[0].needs_witness


def test_a_rule_cannot_need_a_witness_that_is_not_there():
    with pytest.raises(ValueError, match="there is no witness"):
        issue(needs_witness=True)
