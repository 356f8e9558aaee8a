"""The grid, the explored cases and their notation."""

import os
import subprocess
import sys

import pytest

from conformance.errors import ConformanceError
from conformance.generate import catalogue, notation
from conformance.generate.case import Call
from conformance.generate.draw import DOMAINS
from conformance.generate.traits import traits_of
from conformance.judge.expected import Expected


def keys(op, seed, hash_seed):
    code = (
        "from conformance.generate.catalogue import *;"
        f"print([case.key for case in fixed_cases({op!r}) + explored_cases({op!r}, {seed}, 20)])"
    )
    return subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": hash_seed}
    )


@pytest.mark.parametrize("op", ["paddle.pow", "paddle.normal"])
def test_the_seed_alone_fixes_the_cases(op):
    """Shards of a run are made by different processes, whose sets come in different orders."""
    assert keys(op, 1, "1") == keys(op, 1, "2") != keys(op, 2, "1")


def test_the_grid_of_a_binary_op_has_each_kind_of_boundary():
    traits = set().union(*(Expected(case).traits for case in catalogue.fixed_cases("paddle.multiply")))
    assert traits >= {
        *("0-dim", "zero-size", "left-lower-rank", "right-lower-rank", "long-axis", "strided", "static"),
        *("mixed-dtypes", "left-scalar", "right-scalar", "bfloat16", "complex128", "partial-gradient"),
        *("nan", "inf", "negative-zero", "ties", "near-equal", "huge", "tiny", "method", "operator"),
    }


def assert_cases_are_sound(op):
    """Cases survive being written and parsed, and the reference has an answer for each."""
    for case in catalogue.fixed_cases(op)[::17] + catalogue.explored_cases(op, 0, 5):
        if isinstance(case, Call):  # A scenario is named, and never parsed.
            assert notation.parse(notation.write(case)).key == case.key, notation.write(case)
        assert Expected(case).reference_error is None, notation.write(case)


@pytest.mark.parametrize("op", sorted(DOMAINS)[::20])  # tests/exhaustive takes every op.
def test_the_cases_of_an_op_are_sound(op):
    assert_cases_are_sound(op)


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


def test_the_grid_assigns_a_number_through_each_bound_in_both_directions():
    calls = [case for case in catalogue.fixed_cases("paddle.Tensor.__setitem__") if case.is_single_call]
    scalar = [call.arguments for call in calls if isinstance(call.arguments["value"], int)]
    slices = [
        arguments["index"]
        for arguments in scalar
        if isinstance(arguments["index"], slice) and arguments["x"].shape == (4, 3)
    ]
    for step in (None, -1):
        ends = [index.stop for index in slices if index.step == step and isinstance(index.stop, int)]
        assert {-6, -5, -4, -1, 0, 1, 3, 4, 5} <= set(ends)


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (":-3:-1", set()),
        ("..., :-3", {"index:past-the-axis", "index:an-empty-slice"}),
        ("None, :4", {"index:past-the-axis"}),
        ("2:-1:-1", {"index:an-empty-slice"}),
    ],
)
def test_a_slice_has_the_traits_of_its_own_axis(index, expected):
    traits = traits_of(notation.parse(f"paddle.ones([3, 2])[{index}]"))
    assert traits & {"index:past-the-axis", "index:an-empty-slice"} == expected
