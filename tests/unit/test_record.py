"""The recorded run, against what plain scripts showed on each release."""

from pathlib import Path

import pytest

from conformance import shipped
from conformance.compare.diff import diff
from conformance.generate import catalogue
from conformance.judge.refusals import INSTALL_FOLDER
from conformance.record import schema, sources
from conformance.report.matrix import ranges
from tools.record_pages import pages

HISTORY = {
    "pow-swaps-operands": "1.8.5–2.4.2",
    "broadcast-tensors-zero-length-crash": "2.2.0–2.4.2",
    "integer-division-by-zero-crash": "1.8.5–2.4.2",
    "floor-divide-truncates": "2.0.0–2.4.2",
    "max-drops-nan": "2.0.0–2.6.2",
    "sum-of-empty-tensor-refused": "2.6.0–2.6.2",
    "broadcast-with-zero-length-refused": "1.8.5–2.6.2",
    "pow-grad-nan-at-zero-exponent": "1.8.5–2.6.2",
    "logsumexp-nan-at-infinity": "2.0.0–3.3.1",
    "integer-pow-loses-digits": "1.8.5–3.3.1",
    "argmax-of-empty-axis": "2.0.0–2.5.2, 3.1.1–3.3.1",
    "sequence-expand-needs-old-static-mode": "3.0.0–3.3.1",
    "print-ignores-first-n": "1.8.5–2.2.2, 3.0.0–3.3.1",
    "0-dim-result-has-shape-1": "2.0.0–2.4.2",
    "subscript-of-one-element-has-shape-1": "1.8.5–2.5.2",
    "round-half-away-from-zero": "2.0.0–3.0.0",
    "integer-divide-keeps-dtype": "2.0.0–2.6.2",
    "sum-widens-int32": "2.0.0–2.1.3",
    "cumsum-widens-int32": "2.0.0–3.1.1",
    "non-leaf-grad-kept": "2.0.0–2.3.2",
}

pytestmark = pytest.mark.xdist_group("record")


@pytest.fixture(scope="module")
def run():
    return schema.read(shipped.recorded())


def test_no_release_had_a_problem(run):
    assert [release.name for release in run.releases if release.problems] == []


def test_it_names_no_folder_of_the_machine_that_made_it():
    assert not INSTALL_FOLDER.search(schema.read_json(shipped.recorded()))


def test_the_docs_have_its_figures(run):
    """`python -m tools.record_pages` writes them."""
    for path, text in pages(run, Path(__file__).parents[2]).items():
        assert path.read_text("utf-8") == text


def test_every_recorded_op_is_in_the_catalogue(run):
    """The converse is not required, so that adding one does not call for a new record."""
    assert set(run.ops) <= set(catalogue.covered())


def test_nothing_is_untriaged_in_the_newest_release(run):
    newest = run.release_names[-1]
    assert [
        finding.id for finding in run.findings if finding.kind == "untriaged" and newest in finding.affected
    ] == []


def test_the_bugs_that_programs_meet_come_first(run):
    first = [finding for finding in run.findings if "3.3.1" in finding.affected][:20]
    ids = {finding.id for finding in first}
    assert {finding.input for finding in first} == {"ordinary"}
    assert {"softmax-clamps-at-minus-64", "layer-norm-grad-with-frozen-weight", "prod-grad-at-zero"} <= ids


def test_reading_it_lazily_gives_the_same_answers(run):
    [source] = sources.recorded()
    on_two = source.run_on(["2.6.2", "3.3.1"])
    assert source.run.findings == run.findings
    assert source.run.coverage["paddle.pow"] == run.coverage["paddle.pow"]
    assert diff(on_two, "2.6.2", on_two, "3.3.1") == diff(run, "2.6.2", run, "3.3.1")


@pytest.mark.parametrize(("name", "releases"), HISTORY.items())
def test_it_agrees_with_plain_scripts(run, name, releases):
    [finding] = (finding for finding in run.findings if finding.id == name)
    assert ranges(finding.affected, run.release_names) == releases
    assert finding.masked == []
