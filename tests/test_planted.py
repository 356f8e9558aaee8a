from planted import SETS
from planted.plant import FAULTS
from planted.score import RELEASE, planted_release, right_on


def test_every_fault_is_in_one_set_of_at_least_64():
    assert sorted(op for ops in SETS.values() for op in ops) == sorted(FAULTS)
    assert min(map(len, SETS.values())) >= 64


def test_every_witness_is_right_on_the_real_release():
    assert right_on(RELEASE) == set(FAULTS)


def test_every_witness_is_wrong_once_the_faults_are_planted(tmp_path):
    assert right_on(planted_release(tmp_path, FAULTS)) == set()
