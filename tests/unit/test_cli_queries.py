"""bugs, show, diff and report, on synthetic records."""

import csv
import gzip
import json
import os
import pty
import re
import subprocess
import sys

import pytest

from conformance import shipped
from conformance.record import schema
from conformance.record.derived import completed
from conformance.releases.table import RECIPES
from conformance.report.matrix import history
from tests import factories
from tests.factories import RIGHT, failing, finding, refused
from tests.processes import run_command

EVERY = list(RECIPES)[:31]
HOSTILE = "=a|b <img src=x> ``` \x1b[2J"


def marks(first, last):
    return "".join("X" if first <= name <= last else "." for name in EVERY)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """A run on 31 releases."""
    folder = tmp_path_factory.mktemp("wide")
    findings = [
        finding("hostile", marks("3.0.0", "3.3.1"), EVERY, title=HOSTILE, observed=HOSTILE, repro="# ```\n"),
        finding("long-" * 14 + "id", marks("1.8.5", "2.6.2"), EVERY, op="paddle.sum", kind="change"),
        finding("old-crash", marks("2.2.0", "2.4.2"), EVERY, symptom="crash", title="a long title " * 20),
    ]
    cases = {
        "paddle.pow": [[RIGHT] * 23 + [failing("hostile")] * 8],
        "paddle.sum": [[RIGHT] * 23 + [refused(HOSTILE, "unsupported")] * 8],
    }
    run = factories.run(EVERY, cases, findings, folder=folder)
    (folder / "run.json.gz").write_bytes(schema.compressed(run))
    return folder


@pytest.fixture
def ask(cli, wide, tmp_path, monkeypatch):
    """The command line, in a folder with a small local run, and with `wide` as the recorded one."""
    monkeypatch.setattr(shipped, "recorded", lambda: wide / "run.json.gz")
    monkeypatch.chdir(tmp_path)
    local = ["2.4.2", "mine"]
    factories.run(local, findings=[finding("local", "XX", local)], folder=tmp_path / "reports/latest")
    return cli


@pytest.mark.parametrize(
    ("releases", "signs", "words"),
    [
        (EVERY, marks("2.2.0", "2.4.2"), "2.2.0–2.4.2, fixed in 2.5.0"),
        (["2.6.1", "2.6.2", "3.0.0"], "X.X", "2.6.1, fixed in 2.6.2, back in 3.0.0"),
        (["2.4.2", "2.6.0"], "XX", "2.4.2 and 2.6.0 (2.5 not run)"),
        (["2.4.2", "2.6.2", "3.3.1"], "X.X", "2.4.2, fixed by 2.6.2, back by 3.3.1"),
        (["2.5.0", "2.5.1", "2.5.2"], "X?.", "2.5.0, fixed by 2.5.2"),
        (["2.5.0", "2.5.1", "2.5.2"], "X?X", "2.5.0 and 2.5.2 (masked in 2.5.1)"),
        (["2.5.0", "2.5.1", "2.5.2"], "X--", "2.5.0, call unavailable in 2.5.1–2.5.2"),
        (["3.3.1", "9.0.0"], "X.", "3.3.1, fixed by 9.0.0"),
        (["3.3.1", "mine", "rc"], "X.X", "3.3.1, also rc, not in mine"),
        (["mine"], "X", "mine"),
    ],
)
def test_a_history_claims_only_what_was_run(releases, signs, words):
    assert history(finding("it", signs, releases), releases) == words


@pytest.mark.parametrize(
    ("words", "read"),
    [
        (["bugs"], ["last"]),
        (["bugs", "--paddle=mine", "--op=pow"], ["last"]),
        (["bugs", "--paddle=2.6.2"], ["recorded"]),
        (["bugs", "--paddle=latest"], ["recorded"]),
        (["bugs", "--paddle=<3"], ["recorded"]),
        (["bugs", "--op=sum"], ["recorded"]),
        (["bugs", "--run=recorded"], ["recorded"]),
        (["show", "local"], ["last"]),
        (["show", "old-crash"], ["recorded"]),
        (["diff", "2.4.2", "mine"], ["last"]),
        (["diff", "2.4.2", "latest"], ["recorded"]),
        (["diff", "3.3.1", "mine"], ["recorded", "last"]),
        (["diff", "2.4.2", "2.4.2", "--run=reports/latest", "--run=recorded"], ["run", "recorded"]),
    ],
)
def test_it_reads_the_run_that_can_answer_and_says_which(ask, words, read):
    done = ask(*words)
    announced = [line.split()[2] for line in done.stderr.splitlines() if line.startswith("Reading")]
    assert done.returncode == 0
    assert announced == read


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["bugs", "--op=summ"], "Did you mean sum?"),
        (["bugs", "--op=paddle.nn.functional.dropout"], "so it is not covered.\n"),
        (["bugs", "--mode=statik"], "dynamic, static"),
        (["bugs", "--regressed-in=2.6.9"], "no release 2.6.9"),
        (["bugs", "--search=pow 2.6.2", "--run=reports/latest"], "no release 2.6.2"),
        (["bugs", "--paddle=mien"], "Did you mean mine?"),
        (["bugs", "--paddle=2.6.2", "--run=reports/latest"], "conformance run --paddle '2.6.2'"),
        (["show", "old-crsh"], "Did you mean old-crash?"),
        (["diff", "2.6,2", "3.3.1"], "Did you mean 2.6.2?"),
        (["diff", ">=3", "3.3.1"], "stands for 8 releases"),
        (["diff", "3.3.1", "mine", "--op=sum"], "No op matches"),
        (["diff", "2.6.2", "3.3.1", "--used-by=nowhere"], "no such file"),
    ],
)
def test_what_cannot_be_answered_is_status_2_and_a_hint(ask, words, message):
    done = ask(*words)
    assert done.returncode == 2
    assert done.stdout == ""
    assert message in done.stderr


def test_runs_without_a_shared_case_are_not_called_alike(ask, tmp_path):
    factories.run(["other"], keys=[7], folder=tmp_path / "other")
    done = ask("diff", "3.3.1", "other", "--run=other")
    assert done.returncode == 2
    assert "no case in common" in done.stderr


def test_a_range_names_the_releases_that_were_not_run(ask):
    assert "nothing is said of 2.4.0–2.4.1" in ask("bugs", "--paddle=~=2.4.0", "--run=reports/latest").stderr


def test_bugs_leads_with_silent_wrong_results_and_filters(ask):
    def ids(*options):
        found = json.loads(ask("bugs", "--run=recorded", "--format=json", *options).stdout)
        return [finding["id"][:9] for finding in found["findings"]]

    assert ids() == ["hostile", "long-long", "old-crash"]
    assert ids("--symptom=crash") == ids("--kind=bug", "--paddle=2.3.0") == ["old-crash"]
    assert ids("--regressed-in=2.2.0") == ids("--fixed-in=2.5.0") == ["old-crash"]
    assert ids("--search=Tensor.pow 2.4.2") == ["old-crash"]
    assert ids("--input=edge") == ids("--mode=static") == []
    assert "fixed in 2.5.0" in ask("bugs", "--paddle=2.3.0").stdout


@pytest.fixture
def crowded(tmp_path):
    """A run with more new bugs than a screen holds, of which every third is on edge input."""
    pair = ["2.6.2", "3.3.1"]
    findings = [finding(f"bug-{n}", ".X", pair, trigger=[] if n % 3 else ["nan"]) for n in range(60)]
    cases = {"paddle.pow": [[RIGHT, failing(found.id)] for found in findings]}
    factories.run(pair, cases, completed(findings, pair), folder=tmp_path / "crowded")
    return "--run=crowded"


@pytest.mark.parametrize("words", [["bugs"], ["diff", "2.6.2", "3.3.1"]])
class TestLongLists:
    @pytest.mark.parametrize("lines", [24, 40])
    def test_a_table_is_one_screen_that_starts_with_ordinary_input(
        self, ask, crowded, monkeypatch, words, lines
    ):
        monkeypatch.setenv("LINES", str(lines))
        text = ask(*words, crowded).stdout
        assert lines - 8 < len(text.splitlines()) < lines
        assert re.search(r"40 (on )?ordinary", text)
        assert "bug-0" not in text
        assert "more. Give --all" in text

    def test_every_format_has_all_in_one_order(self, ask, crowded, words):
        def ids(*options):
            return list(dict.fromkeys(re.findall(r"bug-\d+", ask(*words, crowded, *options).stdout)))

        assert len(ids("--all")) == 60
        assert ids("--all") == ids("--format=json") == ids("--format=csv") == ids("--format=markdown")
        assert ids("--all", "--input=edge") == ids("--all")[40:]

    def test_a_filter_that_leaves_nothing_gives_no_all_clear(self, ask, crowded, words):
        assert "of that kind" in ask(*words, crowded, "--symptom=hang").stdout


def test_a_remembered_diff_is_not_served_for_another_record(ask, tmp_path, monkeypatch):
    record = tmp_path / "run.json.gz"
    monkeypatch.setattr(shipped, "recorded", lambda: record)

    def answer():
        return ask("diff", "2.6.2", "3.3.1", "--run=recorded").stdout

    record.write_bytes(
        schema.compressed(factories.run(["2.6.2", "3.3.1"], {"paddle.pow": [[RIGHT, refused()]]}))
    )
    assert "Stops working: 1" in answer()
    assert "Stops working: 1" in answer()
    record.write_bytes(schema.compressed(factories.run(["2.6.2", "3.3.1"])))
    assert "No difference" in answer()


def test_a_remembered_page_is_not_served_for_another_record(ask, tmp_path, monkeypatch):
    record = tmp_path / "run.json.gz"
    monkeypatch.setattr(shipped, "recorded", lambda: record)

    def page():
        ask("report", "--run=recorded", f"--out={tmp_path / 'page.html'}")
        return (tmp_path / "page.html").read_text("utf-8")

    def write_record(name):
        findings = [finding(name, "X", ["3.3.1"])]
        record.write_bytes(schema.compressed(factories.run(["3.3.1"], findings=findings)))

    write_record("first-bug")
    assert "first-bug" in page()
    assert "first-bug" in page()
    write_record("second-bug")
    assert "second-bug" in page()


def test_show_takes_a_replaced_id_and_names_what_replaced_it(ask, tmp_path):
    findings = [finding(name, "X", ["3.3.1"], replaces=["wide"]) for name in ("first", "second")]
    factories.run(["3.3.1"], findings=findings, folder=tmp_path / "split")
    done = ask("show", "wide", "--run=split", "--format=json")
    assert json.loads(done.stdout)["id"] == "first"
    assert "wide is now first and second." in done.stderr


@pytest.mark.parametrize("kept", [0.3, 0.95])
def test_a_compressed_run_that_is_cut_short_is_called_damaged(ask, wide, tmp_path, kept):
    text = gzip.decompress((wide / "run.json.gz").read_bytes())
    (tmp_path / "cut.json.gz").write_bytes(gzip.compress(text[: int(len(text) * kept)]))
    done = ask("diff", "2.6.2", "3.3.1", "--run=cut.json.gz")
    assert done.returncode == 2
    assert "is damaged" in done.stderr


@pytest.mark.parametrize(("line", "word"), [("sho", "show"), ("show --run {run} old", "old-crash")])
def test_the_shell_can_complete_commands_and_ids(wide, tmp_path, line, word):
    line = f"conformance {line.format(run=wide)}"
    asked = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    run_command(env=os.environ | asked | {"_ARGCOMPLETE_STDOUT_FILENAME": str(tmp_path / "words")})
    assert (tmp_path / "words").read_text().strip() == word


@pytest.mark.parametrize("columns", [76, 80, 100, 250])
@pytest.mark.parametrize("words", [["bugs"], ["diff", "2.6.2", "3.3.1"], ["show", "old-crash"]])
def test_tables_fit_the_terminal(ask, monkeypatch, words, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("LINES", "50")
    text = ask(*words, "--run=recorded").stdout
    assert max(map(len, text.splitlines())) <= columns
    assert "\x1b" not in text
    if words == ["bugs"] and columns >= 80:
        assert marks("2.2.0", "2.4.2") in text.replace(" ", "")
        assert "long-" * 14 + "id" in text


@pytest.mark.parametrize("words", [["bugs"], ["diff", "2.6.2", "3.3.1"], ["show", "hostile"]])
def test_paddles_text_stays_text_in_every_format(ask, words):
    table, markdown, as_json, as_csv = (
        ask(*words, "--run=recorded", f"--format={output_format}").stdout
        for output_format in ("table", "markdown", "json", "csv")
    )
    assert "<img src=x>" in table
    assert "\x1b" not in table + markdown + as_csv
    assert r"=a\|b \<img src=x\> \`\`\`" in markdown
    assert json.dumps(HOSTILE)[1:-1] in json.dumps(json.loads(as_json))
    assert not any(cell.startswith("=") for row in csv.reader(as_csv.splitlines()) for cell in row)


def test_show_as_markdown_is_a_whole_bug_report(ask):
    text = ask("show", "hostile", "--format=markdown").stdout
    for part in [
        "| 1.8.5–2.6.2 | as expected |",
        "````python\n# ```\n````",
        "| 3.3.1 | abc |",
        "[2.0, 4.0, 8.0]",
    ]:
        assert part in text


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_is_declined(wide, no_color, coloured):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "conformance", "bugs", "--run", wide, "--symptom=crash"]
    subprocess.run(
        command, stdout=theirs, env=os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}, check=True
    )
    assert (b"\x1b[" in os.read(ours, 10_000)) is coloured
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    "words", [["--help"], ["bugs"], ["show", "hostile"], ["diff", "2.6.2", "3.3.1", "--used-by=model.py"]]
)
def test_an_answer_imports_neither_numpy_nor_the_reference(cli, wide, tmp_path, words):
    (tmp_path / "model.py").write_text("import paddle; paddle.pow(x, y)")
    words = [word.replace("model.py", str(tmp_path / "model.py")) for word in words]
    done = run_command(*words, "--run", wide, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "conformance.cli" in imported
    assert imported.isdisjoint({"numpy", "conformance.reference", "argcomplete"})


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "Did you mean diff?" in cli("dif").stderr


def test_report_writes_the_page_and_opens_it(cli, wide, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "opened $1"\n')
    browser.chmod(0o755)
    page = tmp_path / "a site" / "bugs.html"
    done = run_command(
        "report", "--open", "--run", wide, "--out", page, env=os.environ | {"BROWSER": str(browser)}
    )
    assert done.returncode == 0
    assert done.stdout == f"{page}\nopened {page.as_uri()}\n"
    assert "old-crash" in page.read_text("utf-8")


def test_report_replaces_its_own_page_and_no_other(ask, tmp_path):
    assert ask("report").stdout == ask("report").stdout == "reports/latest/index.html\n"
    assert ask("report", "--run=recorded").stdout == "conformance-report.html\n"
    (tmp_path / "mine.html").write_text("mine")
    assert ask("report", "--out=mine.html").returncode == 2
    assert (tmp_path / "mine.html").read_text() == "mine"


def test_used_by_keeps_what_the_code_uses_and_never_runs_it(ask, tmp_path):
    source = "import paddle.nn.functional as F\nopen('ran', 'w')\nF.relu(x.sum())\n"
    (tmp_path / "model.py").write_text(source)
    found = json.loads(ask("diff", "2.6.2", "3.3.1", "--used-by=model.py", "--format=json").stdout)
    use = {"api": "paddle.Tensor.sum", "file": "model.py", "line": 3, "certain": False}
    assert found["stops_working"][0]["used_at"] == [use]
    assert found["new_bugs"] == []
    assert [entry["api"] for entry in found["not_covered"]] == ["paddle.nn.functional.relu"]
    text = ask("bugs", "--paddle=2.6.2", "--used-by=.").stdout
    assert "model.py:3 (uncertain)" in text
    assert "paddle.nn.functional.relu at model.py:3" in text
    assert not (tmp_path / "ran").exists()


def test_used_by_prefers_the_run_that_covers_the_code(ask, tmp_path):
    (tmp_path / "trace.txt").write_text('paddle.sum(Tensor([2],"float32"), )\n')
    done = ask("bugs", "--paddle=2.4.2", "--used-by=trace.txt")
    assert "recorded run" in done.stderr
    assert "used at trace.txt:1\n" in done.stdout


@pytest.fixture
def clean_run(tmp_path):
    """A run without findings, in which both releases lack `sum`."""
    absent = refused("AttributeError: no sum", "absent")
    cases = {"paddle.pow": [[RIGHT, RIGHT]] * 3, "paddle.sum": [[absent, absent]]}
    factories.run(["2.6.2", "3.3.1"], cases, folder=tmp_path / "clean_run")
    return "--run=clean_run"


def test_an_empty_answer_says_how_much_was_compared(ask, clean_run):
    assert ask("bugs", clean_run).stdout == "No findings in 3 cases of 1 op on 2 releases.\n"
    assert "over 3 shared cases of 1 op. No difference." in ask("diff", "2.6.2", "3.3.1", clean_run).stdout


@pytest.mark.parametrize("command", [["bugs"], ["diff", "2.6.2", "3.3.1"]])
class TestEmptyAnswers:
    def test_an_op_that_the_releases_lack_is_not_compared(self, ask, clean_run, command):
        done = ask(*command, clean_run, "--op=sum")
        assert done.returncode == 2
        assert "Nothing was compared." in done.stdout

    def test_a_file_without_paddle_has_no_entries(self, ask, tmp_path, command):
        (tmp_path / "plain.py").write_text("import numpy as np\nprint(np.ones(3).sum() ** 2)")
        done = ask(*command, "--run=recorded", "--used-by=plain.py")
        assert done.returncode == 2
        assert "used at" not in done.stdout
        assert "no import links it to Paddle: plain.py" in done.stderr

    def test_apis_that_were_not_compared_are_named(self, ask, clean_run, tmp_path, command):
        (tmp_path / "app.py").write_text("import paddle\npaddle.uniform([3])\npaddle.sum(x)")
        done = ask(*command, clean_run, "--used-by=app.py")
        assert done.returncode == 2
        assert "Nothing was compared." in done.stdout
        assert "paddle.uniform at app.py:2" in done.stdout
        assert "paddle.sum at app.py:3" in done.stdout

    def test_a_trace_says_what_the_tracer_omits(self, ask, clean_run, tmp_path, command):
        (tmp_path / "trace.txt").write_text('paddle.pow(Tensor([2],"float32"), 2, )\n')
        assert "omits most layers" in ask(*command, clean_run, "--used-by=trace.txt").stdout
        assert "omits most layers" in ask(*command, clean_run, "--used-by=trace.txt", "--format=json").stderr


def test_a_partial_comparison_is_not_called_no_difference(ask, clean_run, tmp_path):
    (tmp_path / "app.py").write_text("import paddle\npaddle.pow(paddle.uniform([3]), 2)")
    done = ask("diff", "2.6.2", "3.3.1", clean_run, "--used-by=app.py")
    assert done.returncode == 0
    assert "No difference" not in done.stdout
    assert "leaves out 1 API in use" in done.stdout
