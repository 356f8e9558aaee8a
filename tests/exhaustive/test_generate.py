import pytest

from conformance.generate.draw import DOMAINS
from tests.unit.test_generate import assert_cases_are_sound
from tests.unit.test_large import DETERMINISTIC, assert_large_cases_are_sound


@pytest.mark.parametrize("op", sorted(DOMAINS))
def test_the_cases_of_an_op_are_sound(op):
    assert_cases_are_sound(op)


@pytest.mark.parametrize("op", DETERMINISTIC)
def test_the_large_cases_of_an_op_are_sound(op):
    assert_large_cases_are_sound(op)
