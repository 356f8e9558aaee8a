"""The main job, on real releases and through the real command line."""

import csv
import json

import pytest

pytestmark = pytest.mark.xdist_group("end_to_end")

RELEASES = ["2.1.1", "2.4.2", "3.3.1"]
CLASSICS = {
    "pow-swaps-operands": {"affected": ["2.1.1", "2.4.2"], "unaffected": ["3.3.1"], "absent": []},
    "broadcast-tensors-zero-length-crash": {
        "affected": ["2.4.2"],
        "unaffected": ["3.3.1"],
        "absent": ["2.1.1"],
    },
    "0-dim-result-has-shape-1": {"affected": ["2.1.1", "2.4.2"], "unaffected": ["3.3.1"], "absent": []},
}


@pytest.fixture(scope="module")
def out(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "a folder 报告"
    releases = [f"--paddle={name}" for name in RELEASES]
    ops = [f"--op={name}" for name in ("pow", "broadcast_tensors", "sum")]
    done = cli(
        "run",
        "--generated-only",
        "--examples=10",
        "--mode=dynamic",
        "--mode=static",
        *releases,
        *ops,
        "--out",
        folder,
    )
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def record(out):
    return json.loads((out / "run.json").read_text())


@pytest.mark.parametrize("name", CLASSICS)
def test_a_classic_bug_is_one_finding_on_the_right_releases(record, name):
    (finding,) = [finding for finding in record["findings"] if finding["id"].startswith(name)]
    assert {key: finding[key] for key in CLASSICS[name]} == CLASSICS[name]


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", CLASSICS)
def test_its_repro_tells_the_releases_apart(cli, out, tmp_path, name, release):
    script = tmp_path / "repro.py"
    script.write_text(cli("show", name, "--repro", "--run", out).stdout)
    status = cli("releases", "exec", release, "--", script).returncode
    assert (status == 0) == (release in CLASSICS[name]["unaffected"])


def test_every_case_gets_one_verdict_and_none_is_our_own_error(record):
    assert len({sum(release["verdicts"].values()) for release in record["releases"]}) == 1
    assert [release["verdicts"]["error"] for release in record["releases"]] == [0, 0, 0]
    assert [release["environment"]["paddle"] for release in record["releases"]] == RELEASES


def test_every_release_has_one_status_in_every_finding(record):
    for finding in record["findings"]:
        listed = finding["affected"] + finding["unaffected"] + finding["absent"] + finding["masked"]
        assert sorted(listed) == RELEASES


def test_bugs_filters_by_release_and_op(cli, out):
    def ids(*options):
        return {
            finding["id"]
            for finding in json.loads(cli("bugs", "--run", out, "--format=json", *options).stdout)["findings"]
        }

    assert "pow-swaps-operands" in ids("--paddle=<3", "--op=pow")
    assert "pow-swaps-operands" not in ids("--paddle=latest") | ids("--op=sum")


def test_bugs_as_csv_names_each_status(cli, out):
    rows = {
        row["id"]: row
        for row in csv.DictReader(cli("bugs", "--run", out, "--format=csv").stdout.splitlines())
    }
    assert [rows["broadcast-tensors-zero-length-crash"][name] for name in RELEASES] == [
        "absent",
        "affected",
        "unaffected",
    ]


def test_a_release_that_was_not_run_is_not_called_clean(cli, out):
    done = cli("bugs", "--run", out, "--paddle=2.6.2")
    assert done.returncode == 2
    assert done.stdout == ""


def test_a_mistyped_id_gets_a_suggestion(cli, out):
    assert "Did you mean pow-swaps-operands?" in cli("show", "pow-swap-operand", "--run", out).stderr


def test_the_report_shows_paddles_text_as_text(out):
    from conformance.record.schema import read
    from conformance.report import html

    run = read(out)
    run.findings[0].title = "<script>alert(1)</script>"
    assert "<script>" not in html.page(run)
    assert "pow swaps its operands" in (out / "index.html").read_text()
