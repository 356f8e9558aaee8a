"""Bad usage of the command line gets a message and no traceback."""

import subprocess
import sys
from importlib.metadata import version

import pytest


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
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 1, "rel', "damaged"), ('{"format": 99}', "newer")]
)
def test_a_record_that_cannot_be_read_says_why(cli, tmp_path, text, message):
    (tmp_path / "run.json").write_text(text)
    done = cli("bugs", "--run", tmp_path)
    assert done.returncode == 2
    assert message in done.stderr


def test_out_never_replaces_a_file_of_the_users(cli, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert cli("run", "--paddle=3.3.1", "--out", tmp_path).returncode == 2
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_cpu_run_imports_neither_torch_nor_paddle_in_the_host():
    code = "import sys, conformance.run.scheduler; print({'torch', 'paddle'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_version(cli):
    done = cli("--version")
    assert done.stdout == f"conformance {version('conformance')}\n"
    assert done.returncode == 0
