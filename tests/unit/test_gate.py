"""The baseline file and the comparison with it, on synthetic runs."""

import pytest

from conformance.compare import baseline
from conformance.compare.diff import Comparison
from conformance.compare.gate import build, suspects
from conformance.compare.sides import BaselineSide, RunSide, positions_of
from conformance.compare.worsening import has_worsened
from conformance.errors import ConformanceError
from conformance.judge.verdicts import NO_BACKWARD, NO_PROCESSOR_SUPPORT, Facet, Failure, Judgement, Verdict
from conformance.record.results import Blame, Outcome, ResultMatrix
from conformance.record.schema import Environment, Finding, Observation, ReleaseRecord, Replay, Run, Settings

OP = "paddle.abs"
AVX2, AVX512 = ["avx2"], ["avx2", "avx512f"]
ENVIRONMENT = Environment(paddle="", commit="", python="", numpy="2", device="cpu", dtypes=[], respelled=[])
OUTCOMES = {
    ".": Outcome(verdict=Verdict.PASS, returned=True, gradient=False),
    "g": Outcome(verdict=Verdict.PASS, returned=True, gradient=True),
    "k": Outcome(verdict=Verdict.UNSUPPORTED, returned=True, gradient=False, reason=NO_BACKWARD),
    "p": Outcome(verdict=Verdict.UNSUPPORTED, reason=NO_PROCESSOR_SUPPORT),
    "c": Outcome(verdict=Verdict.CRASH, blames=(Blame(Facet.RESULT, Verdict.CRASH, "X"),)),
    "r": Outcome(verdict=Verdict.PASS, said="ValueError"),
    "u": Outcome(verdict=Verdict.UNSUPPORTED, said="no kernel"),
    **{
        name: Outcome(verdict=symptom, returned=True, blames=(Blame(Facet.RESULT, symptom, name),))
        for name, symptom in {"X": Verdict.WRONG_VALUE, "A": Verdict.ACCEPTS_INVALID}.items()
    },
}


def run_of(marks, fixed=4, op=OP, intermittent=False, name="3.3.1", goes_with=None, **platform):
    coverage = ResultMatrix(keys="".join(f"{position:08x}" for position in range(len(marks))), fixed=fixed)
    coverage.results[name] = coverage.marks([OUTCOMES[mark] for mark in marks])
    seen = Observation(symptom=Verdict.WRONG_VALUE, observed="", intermittent=intermittent, ops=[op], cases=1)
    findings = [
        Finding.model_construct(
            id=cause,
            cause=cause,
            title=cause,
            kind="bug",
            ops=[op],
            witness="",
            affected=[name],
            observations={name: seen},
            environment=goes_with,
        )
        for cause in "XA"
        if cause in marks
    ]
    release = ReleaseRecord(name=name, verdicts={}, environment=ENVIRONMENT.model_copy(update=platform))
    about = {"tool": "", "date": "", "contract": "", "settings": Settings()}
    return Run(**about, releases=[release], ops=[op], findings=findings, coverage={op: coverage})


def changes_between(before, now, new_options=None, **options):
    """What the gate tells if every replay repeats what the baseline and the run show."""
    old = BaselineSide(baseline.accepted(run_of(before, **options), "3.3.1"), "3.3.1")
    run = run_of(now, **new_options or {})
    new = RunSide(run, run.release_names[0])
    replays = [
        Replay(op=group.op, positions=positions_of(group, old, new), result="regression")
        for group in suspects(Comparison(old, new), can_run_old=False)
    ]
    gate = build(old, new, replays, can_run_old=False)
    lists = {
        "regressed": gate.regressions,
        "discovered": gate.discovered,
        "fixed": gate.fixed,
        "environment": gate.environment,
    }
    return {heading: [change.title for change in changes] for heading, changes in lists.items() if changes}


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        (".Xru", ".Xru", {}),
        (".X..", ".XX.", {"regressed": ["X"]}),
        ("...r", "...A", {"regressed": ["A"]}),
        ("....", "...u", {"regressed": ["no kernel"]}),
        ("...A", "...r", {"fixed": ["A"]}),
        (".XX.", ".X..", {}),
        (".X..", ".u..", {}),
        ("...u", "...X", {"discovered": ["X"]}),
        (".....", "....X", {"discovered": ["X"]}),
        ("....X", ".....", {}),
        (".X...", ".X..X", {}),
        ("g...", "....", {"regressed": ["The call no longer gives a gradient"]}),
        ("g...", "k...", {"regressed": ["The call no longer gives a gradient"]}),
        ("k...", "g...", {}),
        ("p...", "p...", {}),
        ("g...", "p...", {"environment": [NO_PROCESSOR_SUPPORT]}),
    ],
)
def test_only_what_changed_is_reported(before, now, expected):
    assert changes_between(before, now) == expected


def test_a_known_bug_that_comes_and_goes_is_neither_a_regression_nor_fixed():
    assert (
        changes_between(".X..", "..X.", intermittent=True)
        == changes_between(".X..", "....", intermittent=True)
        == {}
    )


def test_a_bug_that_comes_and_goes_excuses_nothing_in_another_build_before_it_is_tried():
    assert changes_between(".X..", "..X.", {"name": "rc"}, intermittent=True) == {"regressed": ["X"]}


def test_a_release_does_not_regress_or_improve_by_moving_to_another_processor():
    expected = {"environment": ["X, which goes with the processor (-avx512f)"]}
    assert changes_between("....", ".X..", {"processor": AVX2}, processor=AVX512) == expected
    assert changes_between(".X..", "....", {"processor": AVX2}, processor=AVX512) == expected


def test_a_further_crash_of_a_known_cause_is_chance_only_in_the_same_build():
    assert changes_between(".X..", ".Xc.") == {}
    assert changes_between(".X..", ".Xc.", {"processor": AVX2}, processor=AVX512) == {}
    assert changes_between(".X..", ".Xc.", {"name": "rc"}) == {"regressed": ["X"]}


def test_another_build_regresses_on_any_processor():
    assert changes_between("....", ".X..", {"name": "rc", "processor": AVX2}, processor=AVX512) == {
        "regressed": ["X"]
    }


def test_a_cause_that_goes_with_numpy_is_excused_only_where_numpy_differs():
    new_options = {"name": "rc", "goes_with": "numpy"}
    assert changes_between("....", ".X..", new_options, numpy="1") == {
        "environment": ["X, which goes with NumPy (1 to 2)"]
    }
    assert changes_between("....", ".X..", new_options) == {"regressed": ["X"]}


@pytest.mark.parametrize(
    ("errors", "is_worse"), [({"number": 2e-7}, False), ({"number": 0.01}, True), ({"nan": 1e-7}, True)]
)
def test_a_case_that_already_failed_may_fail_worse(errors, is_worse):
    def failing(errors):
        failure = Failure(Facet.RESULT, Verdict.WRONG_VALUE, "", errors)
        return Judgement(failure.symptom, (failure,), frozenset(Facet), returned=True)

    assert has_worsened(failing({"number": 1e-7}), failing(errors)) is is_worse


def test_a_baseline_of_format_1_opens_whole(tmp_path):
    path = tmp_path / "baseline.toml"
    path.write_text(
        'format = 1\n[releases."3.3.1"]\nintermittent = ["X"]\n'
        'findings = {X = "paddle.abs"}\ncases = {"paddle.abs" = "0123abcd 2wfa"}'
    )
    baseline.accept(run_of("g...", op="paddle.neg"), path)
    accepted = baseline.read(path).releases["3.3.1"]
    assert accepted.intermittent == ["X"]
    assert accepted.findings == {"X": "paddle.abs"}
    assert accepted.cases["paddle.abs"] == "0123abcd 2wfa"


def test_accepting_some_ops_keeps_the_others(tmp_path):
    path = tmp_path / "baseline.toml"
    baseline.accept(run_of("..XA"), path)
    baseline.accept(run_of("X..u", op="paddle.neg"), path)
    baseline.accept(run_of("..Xr"), path)
    accepted = baseline.read(path).releases["3.3.1"]
    assert accepted.findings == {"X": "paddle.abs paddle.neg"}
    assert [entry.split()[1] for entry in accepted.cases.values()] == ["2wfr", "f2wa"]


def test_a_baseline_reads_the_same_as_windows_saves_it(tmp_path):
    path = tmp_path / "baseline.toml"
    clean = baseline.accept(run_of("..XA"), path)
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


def test_a_release_that_does_not_start_is_never_green(cli, tmp_path):
    baseline.accept(run_of("...."), tmp_path / "b.toml")
    done = cli("run", "--op=abs", "--paddle=rc=/bin/false", "--baseline=b.toml", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stdout == ""


def test_a_baseline_keeps_the_modes_apart():
    whole = run_of("gX.g")
    whole.coverage[OP].fixed_by_mode = {"dynamic": 2, "onednn": 2}
    alone = run_of("..", fixed=2)
    alone.settings = Settings(modes=["onednn"])
    alone.coverage[OP].keys = whole.coverage[OP].keys[16:]
    alone.coverage[OP].fixed_by_mode = {"onednn": 2}

    before = baseline.accepted(whole, "3.3.1")
    assert before.states(OP, alone.coverage[OP]) == "wg"
    after = baseline.accepted(alone, "3.3.1", before)
    assert after.states(OP, whole.coverage[OP]) == "gfww"
    assert after.findings == {"X": OP}
