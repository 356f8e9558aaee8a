"""The baseline file and the comparison with it: on made-up runs, then on a real release with a planted fault."""

import json

import pytest
from wrapped import FLIP, wrapped

from conformance.errors import ConformanceError
from conformance.gate import baseline
from conformance.gate.shifts import Comparison, Proof
from conformance.judge.verdicts import Facet, Verdict
from conformance.run.coverage import Blame, Coverage, Outcome
from conformance.run.record import Environment, Finding, Observation, ReleaseRecord, Run, Settings

OP = "paddle.abs"
ENVIRONMENT = Environment(paddle="", commit="", python="", numpy="", device="cpu", dtypes=[], respelled=[])
OUTCOMES = {
    ".": Outcome(verdict=Verdict.PASS, returned=True),
    "r": Outcome(verdict=Verdict.PASS, said="ValueError"),
    "u": Outcome(verdict=Verdict.UNSUPPORTED, said="no kernel"),
    **{
        name: Outcome(verdict=symptom, returned=True, blames=(Blame(Facet.RESULT, symptom, name),))
        for name, symptom in {"X": Verdict.WRONG_VALUE, "A": Verdict.ACCEPTS_INVALID}.items()
    },
}


def made_up(marks, fixed=4, op=OP, intermittent=False):
    coverage = Coverage(keys="".join(f"{at:08x}" for at in range(len(marks))), fixed=fixed)
    coverage.results["3.3.1"] = coverage.marks([OUTCOMES[mark] for mark in marks])
    seen = Observation(symptom=Verdict.WRONG_VALUE, observed="", intermittent=intermittent, ops=[op], cases=1)
    findings = [
        Finding.model_construct(
            id=it, cause=it, title=it, witness="", affected=["3.3.1"], observations={"3.3.1": seen}
        )
        for it in "XA"
        if it in marks
    ]
    release = ReleaseRecord(name="3.3.1", verdicts={}, environment=ENVIRONMENT)
    about = {"tool": "", "date": "", "contract": "", "settings": Settings()}
    return Run(**about, releases=[release], ops=[op], findings=findings, coverage={op: coverage})


def news(before, now, **options):
    accepted = baseline.accepted(made_up(before, **options), "3.3.1")
    comparison = Comparison(made_up(now), "3.3.1", "3.3.1", accepted)
    gate = comparison.gate([Proof(it, len(it.positions), "") for it in comparison.doubts() if it.on_record])
    sections = {"regressed": gate.regressions, "discovered": gate.discovered, "fixed": gate.fixed}
    return {heading: [it.title for it in shifts] for heading, shifts in sections.items() if shifts}


@pytest.mark.parametrize(
    ("before", "now", "told"),
    [
        (".Xru", ".Xru", {}),
        (".X..", ".XX.", {"regressed": ["X"]}),
        ("...r", "...A", {"regressed": ["A"]}),
        ("....", "...u", {"regressed": ["paddle.abs stops working: no kernel"]}),
        ("...A", "...r", {"fixed": ["A"]}),
        (".XX.", ".X..", {}),
        (".X..", ".u..", {}),
        ("...u", "...X", {"discovered": ["X"]}),
        (".....", "....X", {"discovered": ["X"]}),
        ("....X", ".....", {}),
        (".X...", ".X..X", {}),
    ],
)
def test_only_what_changed_is_told(before, now, told):
    assert news(before, now) == told


def test_a_known_bug_that_comes_and_goes_is_neither_a_regression_nor_fixed():
    assert news(".X..", "..X.", intermittent=True) == news(".X..", "....", intermittent=True) == {}


def test_accepting_some_ops_keeps_the_others(tmp_path):
    path = tmp_path / "baseline.toml"
    baseline.accept(made_up("..XA"), path)
    baseline.accept(made_up("X..u", op="paddle.neg"), path)
    baseline.accept(made_up("..Xr"), path)
    accepted = baseline.read(path).releases["3.3.1"]
    assert accepted.findings == {"X": "paddle.abs paddle.neg"}
    assert [it.split()[1] for it in accepted.cases.values()] == ["2wfr", "f2wa"]


def test_a_baseline_reads_the_same_as_windows_saves_it(tmp_path):
    path = tmp_path / "baseline.toml"
    clean = baseline.accept(made_up("..XA"), path)
    path.write_bytes(path.read_text().replace("\n", "  \r\n\r\n").encode("utf-8-sig"))
    assert baseline.read(path) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 3", "newer"),
        ("format = 1\n<<<<<<< ours", "line 2"),
        ('format = 1\n[releases.a.cases]\n"paddle.abs" = "?"', r"toml:3: paddle\.abs"),
    ],
)
def test_a_damaged_baseline_says_where(tmp_path, text, message):
    (tmp_path / "b.toml").write_text(text)
    with pytest.raises(ConformanceError, match=message):
        baseline.read(tmp_path / "b.toml")


@pytest.mark.xdist_group("gate")
def test_a_planted_fault_turns_the_night_red_and_nothing_else_does(cli, tmp_path):
    def night(*options):
        done = cli("run", "--op=flip", "--examples=10", "--format=json", *options, cwd=tmp_path)
        gates = json.loads(done.stdout).get("gates", [])
        return done.returncode, [it["finding"] for gate in gates for it in gate["regressions"]]

    planted = f"--paddle=rc={wrapped(tmp_path / 'rc', FLIP)}"
    assert night(planted, "--against=3.3.1") == (1, ["flip-rank-3-float64"])
    assert night("--paddle=3.3.1") == (0, [])
    assert cli("baseline", "accept", cwd=tmp_path).returncode == 0
    accepted = "--baseline=reports/baseline.toml"
    assert night("--paddle=3.3.1", "--seed=1", accepted) == (0, [])
    assert night(planted, "--seed=2", accepted) == (1, ["flip-rank-3-float64"])


def test_a_release_that_does_not_start_is_never_green(cli, tmp_path):
    baseline.accept(made_up("...."), tmp_path / "b.toml")
    done = cli("run", "--op=abs", "--paddle=rc=/bin/false", "--baseline=b.toml", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
