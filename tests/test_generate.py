import os
import subprocess
import sys

import pytest

from conformance.errors import ConformanceError
from conformance.generate import catalogue, notation
from conformance.generate.draw import DOMAINS
from conformance.judge.expected import Expected


def keys(seed, hash_seed):
    code = (
        "from conformance.generate.catalogue import *;"
        f"print([it.key for it in fixed_cases('paddle.pow') + explored_cases('paddle.pow', {seed}, 20)])"
    )
    return subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": hash_seed}
    )


def test_the_seed_alone_fixes_the_cases():
    assert keys(1, "1") == keys(1, "2") != keys(2, "1")


def test_the_grid_of_a_binary_op_has_each_kind_of_boundary():
    traits = set().union(*(Expected(case).traits for case in catalogue.fixed_cases("paddle.multiply")))
    assert traits >= {
        *("0-dim", "zero-size", "left-lower-rank", "right-lower-rank", "long-axis", "strided", "static"),
        *("mixed-dtypes", "left-scalar", "right-scalar", "bfloat16", "complex128", "partial-gradient"),
        *("nan", "inf", "negative-zero", "ties", "near-equal", "huge", "tiny", "method", "operator"),
    }


@pytest.mark.parametrize("op", sorted(DOMAINS))
def test_cases_survive_being_written_and_the_reference_has_an_answer(op):
    for case in catalogue.fixed_cases(op)[::17] + catalogue.explored_cases(op, 0, 5):
        assert notation.parse(notation.write(case)).key == case.key, notation.write(case)
        assert Expected(case).error is None, notation.write(case)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('true')",
        "paddle.add(open('x'), 1)",
        "paddle.no_such_op(1)",
        "paddle.add(",
        "paddle.sum(paddle.zeros([10**6, 10**6]))",
        "paddle.sum(paddle.zeros([9999, 9999]))",
    ],
)
def test_text_that_is_no_literal_call_is_refused(text):
    with pytest.raises(ConformanceError):
        notation.parse(text)
