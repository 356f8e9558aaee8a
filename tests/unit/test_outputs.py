"""The files beside run.json."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from conformance.compare import baseline
from conformance.errors import ConformanceError
from conformance.record import schema
from conformance.record.store import ResultStore
from conformance.report import junit, summary
from tests import factories
from tools.publish import gaps, publish


def cases_of(run):
    suites = ElementTree.fromstring(junit.junit(run))
    return {(suite.get("name"), case.get("name")): case for suite in suites for case in suite}


def test_junit_tells_failing_absent_and_not_run_from_passing():
    run = factories.small_run()
    del run.findings[-1]
    tags = {key: [child.tag for child in case] for key, case in cases_of(run).items()}
    assert list(tags.values()) == [["failure"], ["skipped"], [], ["skipped"], [], ["error"]]


def test_against_a_baseline_junit_fails_for_regressions_only():
    run = factories.small_run()
    change = schema.Change(finding="", title=factories.HOSTILE, ops=["paddle.pow"], cases=1)
    run.gates = [schema.Gate(release="3.3.1", baseline="2.6.2", regressions=[change])]
    failing = {key: case[0].get("message") for key, case in cases_of(run).items() if case.findall("failure")}
    assert failing == {("paddle 3.3.1", "paddle.pow"): factories.HOSTILE.replace("\x1b", "?")}


def test_text_stays_text_in_markdown_and_csv():
    run = factories.small_run()
    run.findings[0].title = "=1+1"
    assert "<img" not in summary.markdown(run).replace("\\<", "")
    assert next(csv.DictReader(summary.csv(run).splitlines()))["title"] == "'=1+1"


def test_a_record_reads_back_the_same(tmp_path):
    (tmp_path / schema.FILE).write_text(schema.as_json(factories.small_run()), "utf-8-sig")
    assert schema.read(tmp_path) == factories.small_run()


def test_the_published_schema_is_current():
    """`nox -s schema` writes it."""
    published = Path(__file__).parents[2] / "docs/run.schema.json"
    assert json.loads(published.read_text()) == schema.Run.model_json_schema()


def test_a_run_that_lacks_ops_or_releases_or_has_other_settings_is_not_published():
    results = ResultStore(code="", settings=schema.Settings(), releases=[], selected=[])
    releases, ops, settings = gaps(factories.small_run(), results)
    assert "releases are missing: 1.8.5" in releases
    assert "ops are missing" in ops
    assert "default settings" in settings


def test_a_record_that_is_too_large_replaces_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("tools.publish.MOST_BYTES", 100)
    with pytest.raises(ConformanceError, match="may take 100"):
        publish(factories.small_run(), tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_publishing_writes_the_record_the_baseline_and_the_open_bugs(tmp_path):
    for folder in ("reports/recorded", "docs"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "README.md").write_text(
        "# Figures\n- [The recorded run](docs/record.md) is old.\n- Others stay.\n"
    )
    publish(factories.small_run(), tmp_path)
    assert schema.read(tmp_path / "reports/recorded/run.json.gz") == factories.small_run()
    assert list(baseline.read(tmp_path / "reports/baseline.toml").releases) == ["3.3.1"]
    page = (tmp_path / "docs/open-bugs.md").read_text()
    assert "## sum breaks" in page
    assert "## pow swaps" not in page
    _, headline, other = (tmp_path / "README.md").read_text().splitlines()
    assert "3 bugs, of which 2 are in 3.3.1" in headline
    assert other == "- Others stay."
