import json
import subprocess
import sys

import pytest
from wrapped import SUBTRACT, wrapped


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--op", "poww"], "Did you mean pow?"),
        (["run", "--paddle", "2.4.9"], "no installable release"),
        (["run", "--cases", "nowhere"], "no such folder"),
        (["run", "--env", "FLAG"], "NAME=VALUE"),
        (["bugs", "--run", "nowhere"], "There is no run"),
        (["run", "--shard", "3/2"], "I/N"),
        (["run", "--op", "pow", "--paddle", "3.3.1", "--shard", "2/2"], "shard is empty"),
        (["run", "--baseline", "none.toml"], "There is no baseline"),
        (["run", "--paddle", "3.3.1", "--against", "3.3.1"], "--against takes one release"),
    ],
)
def test_bad_usage_is_a_message_and_status_2(cli, tmp_path, arguments, message):
    done = cli(*arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 1, "rel', "damaged"), ('{"format": 99}', "newer")]
)
def test_a_record_that_cannot_be_read_says_why(cli, tmp_path, text, message):
    (tmp_path / "run.json").write_text(text)
    done = cli("bugs", "--run", tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_out_never_replaces_a_file_of_the_users(cli, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert cli("run", "--paddle=3.3.1", "--out", tmp_path).returncode == 2
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_cpu_run_imports_neither_torch_nor_paddle_in_the_host():
    code = "import sys, conformance.run.scheduler; print({'torch', 'paddle'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_planted_fault_is_one_finding_and_a_broken_release_costs_no_other(cli, tmp_path):
    faults = {"planted": SUBTRACT, "broken": "import os; os.write(2, b'no luck'); os._exit(1)"}
    own = [f"--paddle={name}={wrapped(tmp_path / name, code)}" for name, code in faults.items()]
    done = cli("run", "--paddle=3.3.1", *own, "--op=subtract", "--format=json", "--out", tmp_path / "out")
    new = [it for it in json.loads(done.stdout)["findings"] if it["affected"] == ["planted"]]
    assert [(it["id"], it["symptom"]) for it in new if it["facet"] == "result"] == [
        ("subtract-rank-3-float64", "wrong-value")
    ]
    assert (done.returncode, "no luck" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("release", "op", "status", "words"),
    [("2.4.2", "hypot", 2, "Nothing was compared."), ("3.3.1", "isnan", 0, "No findings in")],
)
def test_a_run_without_findings_says_how_much_it_compared(cli, tmp_path, release, op, status, words):
    done = cli("run", "--paddle", release, "--op", op, "--examples=0", "-j1", "--out", tmp_path / "out")
    assert done.returncode == status
    assert done.stdout.startswith(words)
    assert words in (tmp_path / "out" / "summary.md").read_text()
