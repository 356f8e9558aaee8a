"""The files in tests/data/format-1 were written by version 0.1.0, with unbind and isnan on 2.4.2 and 3.3.1."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from conformance.compare import baseline
from conformance.record import schema, store
from conformance.record.migration import read_store
from conformance.triage import known_issues
from conformance.triage.summary import build_run

SAMPLES = Path(__file__).parents[1] / "data/format-1"
OLD_RUN = json.loads((SAMPLES / "both/run.json").read_text())
CLAIMS_THE_CRASH = """
title = "a title of mine"
kind = "bug"

[[explains]]
ops = ["paddle.unbind"]
symptoms = ["crash"]
when = ["0-dim"]
"""


def assert_holds(new, old):
    """Everything that the old JSON has is in the new one, which may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value)
    elif isinstance(old, list):
        assert len(new) == len(old)
        for new_item, old_item in zip(new, old, strict=True):
            assert_holds(new_item, old_item)
    else:
        assert new == old


def by_id(run):
    """Findings are put in today's order as they are read."""
    return run | {"findings": sorted(run["findings"], key=lambda finding: finding["id"])}


def assert_is_the_old_run(run):
    """The case files may have been reworded since, so their text is left out."""
    new = run.model_dump(mode="json")
    assert_holds(new["coverage"], OLD_RUN["coverage"])
    assert_holds(new["releases"], OLD_RUN["releases"])
    findings = {finding["id"]: finding for finding in new["findings"]}
    assert findings.keys() == {finding["id"] for finding in OLD_RUN["findings"]}
    for old in OLD_RUN["findings"]:
        measured = {key: old[key] for key in old.keys() - {"title", "kind", "evidence", "link"}}
        assert_holds(findings[old["id"]], measured)


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "samples")


def test_a_run_opens_whole():
    assert_holds(by_id(schema.read(SAMPLES / "both").model_dump(mode="json")), by_id(OLD_RUN))


def test_a_baseline_opens():
    releases = baseline.read(SAMPLES / "both/baseline.toml").releases
    coverage = schema.read(SAMPLES / "both").coverage["paddle.unbind"]
    assert list(releases) == ["2.4.2", "3.3.1"]
    assert releases["2.4.2"].findings["unbind-0-dim-crash"] == "paddle.unbind"
    assert releases["3.3.1"].knows("paddle.unbind", coverage)


def test_a_case_file_opens():
    issue = known_issues.load([SAMPLES / "cases"])[0]
    assert issue.id == "sample-floor-divide"
    assert issue.call.op == "paddle.floor_divide"
    assert issue.explains[0].when == ["negative"]


def test_the_parts_give_the_run_that_they_gave():
    run = build_run(read_store(SAMPLES / "both" / store.FILE), known=[])
    assert_is_the_old_run(run)
    assert_holds(by_id(run.model_dump(mode="json"))["findings"], by_id(OLD_RUN)["findings"])


def test_shards_merge_and_the_merged_run_can_be_triaged(cli, samples):
    assert cli("merge", "2.4.2", "3.3.1", "--out=merged", cwd=samples).returncode == 0
    assert_is_the_old_run(schema.read(samples / "merged"))
    assert cli("triage", "--run=merged", cwd=samples).returncode == 0
    assert_is_the_old_run(schema.read(samples / "merged"))


def test_a_known_cause_takes_the_new_title_of_its_file():
    known = [issue.model_copy(update={"title": f"new {issue.id}"}) for issue in known_issues.load()]
    run = build_run(read_store(SAMPLES / "both" / store.FILE), known)
    assert "new unbind-0-dim-crash" in [finding.title for finding in run.findings]


def test_a_rule_claims_an_untriaged_cause(tmp_path):
    text = gzip.decompress((SAMPLES / "both" / store.FILE).read_bytes()).decode()
    parts = json.loads(text.replace("unbind-0-dim-crash", "unbind-0-dim"))
    for part in parts["parts"]:
        for candidate in part["leads"]:
            if candidate["cause"] == "unbind-0-dim":
                candidate["kind"] = "untriaged"
    (tmp_path / store.FILE).write_bytes(gzip.compress(json.dumps(parts).encode()))
    (tmp_path / "mine.toml").write_text(CLAIMS_THE_CRASH)
    run = build_run(read_store(tmp_path / store.FILE), known_issues.load([tmp_path]))
    findings = {finding.id: finding for finding in run.findings}
    assert "unbind-0-dim" not in findings
    assert findings["mine"].affected == ["2.4.2"]


def test_a_run_without_its_parts_gets_a_clear_message(cli, samples):
    (samples / "both" / store.FILE).unlink()
    done = cli("triage", "--run=both", cwd=samples)
    assert done.returncode == 2
    assert "not the raw results that triage needs" in done.stderr
