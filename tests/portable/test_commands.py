"""The commands that need no Paddle work without Unix, and the others say what they need."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from conformance.cli import main
from conformance.errors import ConformanceError
from conformance.report import output_dir

ROOT = Path(__file__).parents[2]
PORTABLE = ["bugs", "show", "diff", "report", "triage", "merge", "baseline"]


def without_unix(module, *words):
    command = [sys.executable, "-m", "tests.portable.without_unix", module, *map(str, words)]
    # A pipe on a Western Windows has this encoding.
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, encoding="cp1252")


def output_of(*words):
    done = without_unix("conformance", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(ROOT / "tests/data/format-1/both", tmp_path / "run")


def test_every_module_that_these_commands_can_load_is_imported():
    done = without_unix("tests.portable.loaded", *PORTABLE)
    assert done.returncode == 0, f"{done.stdout.splitlines()[-1]}\n{done.stderr}"
    assert "conformance.pipeline.stored_runs from" in done.stdout


def test_help_loads_every_command():
    assert "selfcheck" in output_of("--help")


def test_a_run_is_read(run):
    first, *_ = json.loads(output_of("bugs", "--run", run, "--format=json"))["findings"]
    assert first["title"] in output_of("show", first["id"], "--run", run)
    assert "3.3.1" in output_of("diff", "2.4.2", "3.3.1", "--run", run)
    output_of("report", "--run", run)
    assert (run / "index.html").is_file()


def test_a_run_is_triaged_again(run):
    output_of("triage", "--run", run)
    assert (run / "summary.md").is_file()
    assert not (run / ".conformance-progress").exists()


def test_a_folder_has_one_writer_until_its_progress_is_cleared_and_after(tmp_path):
    with output_dir.locked(tmp_path) as scratch:
        (scratch / "results").mkdir()
        output_dir.clear_progress(tmp_path)
        with pytest.raises(ConformanceError, match="Another run"), output_dir.locked(tmp_path):
            pass
    assert list(tmp_path.iterdir()) == []


def test_run_says_in_one_line_that_it_needs_linux():
    done = without_unix("conformance", "run")
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert "`run` needs Linux" in line


@pytest.mark.parametrize("system", ["darwin", "win32"])
@pytest.mark.parametrize(
    "words", ["run", "check x.py", "releases install 3.3.1", "releases exec 3.3.1", "ops --paddle 3.3.1"]
)
def test_what_starts_paddle_is_refused(system, words, monkeypatch, capsys):
    monkeypatch.setattr("conformance.system.sys", type("sys", (), {"platform": system}))
    assert main(words.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "needs Linux" in line


def test_the_pytest_plugin_skips_what_needs_paddle(tmp_path):
    (tmp_path / "test_model.py").write_text("def test_example(paddle_release): pass")
    done = without_unix("pytest", "-rs", "-p", "no:cacheprovider", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "paddle_release needs Linux" in done.stdout


def test_the_catalogue_says_that_it_needs_linux():
    done = without_unix("pytest", "-p", "no:cacheprovider", "--pyargs", "conformance.testing.catalogue")
    assert done.returncode == 2
    assert "\nThe catalogue needs Linux.\n" in done.stdout
