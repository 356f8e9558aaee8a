import pytest

from tools.planted import SETS
from tools.planted.one_mode import Case
from tools.planted.score import RELEASE, planted_release
from tools.planted.witnesses import is_right, right_on, run_witnesses


@pytest.mark.parametrize("name", SETS)
def test_every_witness_is_right_on_the_real_release(name):
    assert right_on(RELEASE, name) == set(SETS[name])


@pytest.mark.parametrize("name", SETS)
def test_every_witness_is_wrong_once_its_set_is_planted(tmp_path, name):
    assert right_on(planted_release(tmp_path, name, SETS[name]), name) == set()


def test_a_fault_spoils_no_witness_but_its_own(tmp_path):
    planted = list(SETS["judge"])[::2]
    assert right_on(planted_release(tmp_path, "judge", planted), "judge") == set(SETS["judge"]) - set(planted)


def test_a_fault_of_one_mode_acts_in_no_other(tmp_path):
    modes = ["dynamic", "static", "to_static", "sot", "predictor", "onednn"]
    faults = [fault for fault in SETS["broad"].values() if isinstance(fault.witness, Case)]
    pairs = [(fault, mode) for mode in modes for fault in faults if fault.witness.reads == "outputs"]
    reports = run_witnesses(planted_release(tmp_path, "broad", SETS["broad"]), pairs)
    wrong = {
        (fault.op, mode): report
        for (fault, mode), report in zip(pairs, reports, strict=True)
        if not is_right(report, fault)
    }
    assert set(wrong) == {(fault.op, mode) for fault, mode in pairs if mode == fault.mode}
    assert [pair for pair, report in wrong.items() if report.error or report.fallback] == []
