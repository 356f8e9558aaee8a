import pytest

from tools.planted import SETS
from tools.planted.score import RELEASE, planted_release, right_on


@pytest.mark.parametrize("name", SETS)
def test_every_witness_is_right_on_the_real_release(name):
    assert right_on(RELEASE, name) == set(SETS[name])


@pytest.mark.parametrize("name", SETS)
def test_every_witness_is_wrong_once_its_set_is_planted(tmp_path, name):
    assert right_on(planted_release(tmp_path, name, SETS[name]), name) == set()


def test_a_fault_spoils_no_witness_but_its_own(tmp_path):
    planted = list(SETS["judge"])[::2]
    assert right_on(planted_release(tmp_path, "judge", planted), "judge") == set(SETS["judge"]) - set(planted)
