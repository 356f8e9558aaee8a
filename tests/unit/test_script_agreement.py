"""Whether two releases agree on a script, given synthetic runs of it."""

from itertools import cycle
from types import SimpleNamespace

import pytest

from conformance.check.script.agreement import ScriptRuns, compare
from conformance.check.script.judge import ScriptJudge
from conformance.check.script.output import OutputChecker
from conformance.check.script.result import ScriptResult
from conformance.check.script.source import asserts_something
from conformance.check.script.stdout import Stdout
from conformance.reference.dtypes import DType

SOURCE = "print('loss', 'step', 'took')"


def side(name, runs, **facts):
    """A side whose runs print these texts in turn. None stands for a run that raises."""
    texts = cycle(runs if isinstance(runs, list) else [runs])

    def run(variant):
        text = next(texts)
        return ScriptResult(Stdout(text or ""), "ValueError" if text is None else "", **facts)

    return ScriptRuns(name, run)


def compared(old, new):
    return compare(side("old", old), side("new", new), SOURCE, DType.float32)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("loss 2.302585", "loss 2.302601"),
        ("loss 0.1234", "loss 0.1235"),
        ("1.2e-07", "4.8e-07"),
        ("[1000.0, 0.0001]", "[1000.0, 0.0003]"),
        ("nan -inf", "nan -inf"),
        ("2027-01-01 10:59:59,120 loss 0.5", "2027-01-02 11:00:03,457 loss 0.5"),
        (["loss 0.5 took 12 ms", "loss 0.5 took 137 s"], ["loss 0.5 took 9 ms", "loss 0.5 took 137 s"]),
        (["True [0 1 1]", "True [1 1 1]"], ["True [0 0 1]", "True [0 0 0]"]),
        (["7 1"] * 4 + ["7 0"], "7 0"),
        (["7\nstep 0", "7\nstep 0\nstep 1"], "7\nstep 0\nstep 1\nstep 2"),
        ("<class 'VarBase'>\n0.5", "<class 'Tensor'>\n0.5"),
        ("Linear(in_features=2, dtype=float32)\n0.5", "Linear(in_features=2, dtype=None)\n0.5"),
        ("loss 0.5", "Downloading 3 files\nloss 0.5"),
    ],
)
def test_releases_agree(old, new):
    found = compared(old, new)
    assert found.difference == ""
    assert found.obstacle == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("6.7019", "4.7760"),
        ("loss 2.3025", "loss 2.3125"),
        ("1.5", "1.6"),
        ("1000001", "1000002"),
        ("0.5", "nan"),
        ("inf", "1e30"),
        ("cat", "dog"),
        ("[0.5]", "0.5"),
        ("step 0", "step 0\nstep 1"),
        ("Tensor(shape=[1], dtype=int64, [1])", "Tensor(shape=[1], dtype=int32, [1])"),
        ("loss Tensor(shape=[], 0.5)", "loss TypeError: no such argument"),
        (["loss 0.5 took 12", "loss 0.5 took 137"], ["loss 0.7 took 9", "loss 0.7 took 137"]),
        (["loss 0.500000", "loss 0.500001"], "loss 0.7"),
        ("0.5", None),
    ],
)
def test_releases_disagree(old, new):
    assert compared(old, new).difference


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("", "", "asserts nothing"),
        ("2.6.2", "3.3.1", "asserts nothing"),
        (["loss 0.1", "loss 0.2"], ["loss 0.3", "loss 0.4"], "steady"),
        (["0.5", None], None, "varies from run to run"),
    ],
)
def test_releases_cannot_be_compared(old, new, why):
    found = compared(old, new)
    assert found.difference == ""
    assert why in found.obstacle


def test_releases_that_agree_at_once_run_once():
    old, new = side("old", "0.5"), side("new", "0.5")
    compare(old, new, SOURCE, DType.float32)
    assert len(old.results) == 1
    assert len(new.results) == 1


@pytest.mark.parametrize(
    ("events", "numpy", "disagree"),
    [
        (["in s.py:2"], "1.23.5", False),
        (["in s.py:2"], "2.0.0", True),
        (["out s.py:1", "in s.py:2"], "1.23.5", True),
    ],
)
def test_numpy_excuses_only_the_dtypes_that_it_made(events, numpy, disagree):
    old = side("old", "float32 0.5", numpy_version=numpy, array_dtypes=dict.fromkeys(events, "float32"))
    new = side("new", "float64 0.5", numpy_version="2.4.0", array_dtypes=dict.fromkeys(events, "float64"))
    assert bool(compare(old, new, SOURCE, DType.float32).difference) is disagree


def test_a_refusal_of_what_numpy_promoted_is_no_disagreement():
    old = side("old", "0.5", numpy_version="1.23.5", array_dtypes={"in s.py:2": "float32"})
    new = side("new", None, numpy_version="2.4.0", array_dtypes={"in s.py:2": "float64"})
    found = compare(old, new, SOURCE, DType.float32)
    assert found.difference == ""
    assert "NumPy" in found.obstacle


@pytest.mark.parametrize(
    ("source", "asserts"),
    [
        ("assert x", True),
        ("np.testing.assert_allclose(x, y)", True),
        ("def main():\n if x: raise ValueError\nmain()", True),
        ("sys.exit(0 if ok else 1)", True),
        ("sys.exit(main())", False),
        ("def test_it():\n assert x", False),
        ("x = 'assert'  # assert", False),
    ],
)
def test_what_counts_as_an_assertion(source, asserts):
    assert asserts_something(source) is asserts


@pytest.mark.parametrize(
    ("new", "status", "is_silent"),
    [
        ("start 1.5\nloss 0.75\n", 2, True),
        ("start 2.5\nloss 0.75\n", 1, False),
        ("start 1.5\nstep 0.5\n", 1, False),
    ],
)
def test_only_numbers_that_follow_an_optimizer_step_may_drift(new, status, is_silent):
    runs = {"old": side("old", "start 1.5\nloss 0.5\n"), "new": side("new", new)}
    judge = ScriptJudge(SimpleNamespace(on_reference=None), SOURCE, skip_reason="it is too large")
    checked = OutputChecker(judge, runs, SOURCE).check(False, {}, dict.fromkeys(runs, len("start 1.5\n")), [])
    assert checked.conclusion.status == status
    assert checked.is_silent == is_silent
