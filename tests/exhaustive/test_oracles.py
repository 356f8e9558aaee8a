"""selfcheck takes minutes, so this makes sure that no oracle has stopped answering."""

import pytest

from conformance.generate.draw import CLASS_DOMAINS, DOMAINS
from conformance.selfcheck.audit import cases_of
from conformance.selfcheck.oracle_result import oracle_of, run_oracle


@pytest.mark.parametrize("op", [op for op in sorted([*DOMAINS, *CLASS_DOMAINS]) if oracle_of(op)])
def test_an_oracle_answers_some_call(op):
    assert any(map(run_oracle, cases_of(op)))
