from planted.plant import FAULTS
from planted.score import RELEASE, planted_release, right_on


def test_every_witness_is_right_on_the_real_release():
    assert len(FAULTS) >= 64
    assert right_on(RELEASE) == set(FAULTS)


def test_every_witness_is_wrong_once_the_faults_are_planted(tmp_path):
    assert right_on(planted_release(tmp_path)) == set()
