"""A reader that goes away changes neither what a command does nor its exit status."""

import subprocess

import pytest

from tests import factories
from tests.processes import COMMAND, run_without_reader


def test_a_listing_stays_quiet(tmp_path):
    findings = [factories.finding(f"bug-{number}", "X", ["3.3.1"]) for number in range(500)]
    factories.run(["3.3.1"], findings=findings, folder=tmp_path)
    done = run_without_reader("bugs", "--run", tmp_path, stderr=subprocess.PIPE)
    assert done.returncode == 0
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["Reading"]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["--help"], 0),
        (["bugs", "--no-such-option"], 2),
        (["bugs", "--run=nowhere"], 2),
    ],
)
def test_the_status_is_kept(words, status):
    assert run_without_reader(*words).returncode == status


def test_streams_that_were_never_open():
    command = ["sh", "-c", '"$@" >&- 2>&-', "sh", *COMMAND, "bugs", "--run=nowhere"]
    assert subprocess.run(command).returncode == 2
