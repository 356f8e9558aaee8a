import pytest

from conformance.generate.draw import DOMAINS
from tests.unit.test_generate import assert_cases_are_sound


@pytest.mark.parametrize("op", sorted(DOMAINS))
def test_the_cases_of_an_op_are_sound(op):
    assert_cases_are_sound(op)
