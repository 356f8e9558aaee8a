"""The sets of planted faults, and how they are scored."""

from types import SimpleNamespace

import pytest

from conformance.record.schema import Change, Gate
from tools.planted import SETS
from tools.planted.plant import FAULTS
from tools.planted.score import RELEASE, main, score_gate


def test_no_set_has_two_faults_in_one_op():
    assert sum(map(len, SETS.values())) == len(FAULTS)


def test_the_sets_have_their_documented_sizes():
    assert {name: len(faults) for name, faults in SETS.items()} == {
        "core": 74,
        "wide": 69,
        "judge": 30,
        "broad": 60,
    }


def test_only_a_regression_in_its_op_catches_a_fault(capsys):
    gate = Gate(
        release="planted",
        baseline=RELEASE,
        regressions=[Change(finding="", title="stops working", ops=["paddle.flip"], cases=1)],
        discovered=[Change(finding="tile-rank-1", title="is refused", ops=["paddle.tile"], cases=1)],
    )
    run = SimpleNamespace(gates=[gate], findings=[])
    assert score_gate(run, [SETS["judge"]["flip"]]) == 1
    assert score_gate(run, [SETS["judge"]["tile"]]) == 0
    assert "MISSED" in capsys.readouterr().out


def test_an_op_without_a_fault_in_the_set_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--set=judge", "pow"])
    assert "no fault is planted in pow" in capsys.readouterr().err
