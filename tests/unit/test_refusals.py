"""Which exceptions excuse a release."""

import re
import tomllib
from pathlib import Path

import pytest

from conformance.generate import notation
from conformance.judge import refusals
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.worker.protocol import Report, Stage

REAL = tomllib.loads((Path(__file__).parents[1] / "data" / "refusals.toml").read_text("utf-8"))["refusals"]
EXCUSES = {excuse.name: excuse for excuse, _ in refusals.excuses(True, True, True)}

ADD = "T([1.0]) + 1"
UNKNOWN_LENGTHS = "static(paddle.unstack(T([[1.0]])), unknown_dims=True)"
NO_KERNEL = (
    "RuntimeError: (NotFound) The kernel with key (CPU, NCHW, float16) of kernel `add` is not registered."
)


def expect(call):
    return Expected(notation.parse(call.replace("T(", "paddle.to_tensor(")))


def verdict(call, message):
    return judge(expect(call), Report(Stage.CALL, error=message)).verdict


def describe(row):
    return f"{row.get('excuse', 'refusal')} on {row['release']}"


@pytest.mark.parametrize("row", REAL, ids=describe)
def test_real_messages(row):
    lack = refusals.classify_exception(
        row["message"],
        in_place=row.get("in_place", False),
        unknown_dims=row.get("unknown_dims", False),
        code=row["code"],
    )
    assert (lack or "rejects-valid") == row["verdict"]


@pytest.mark.parametrize("row", [row for row in REAL if "excuse" in row], ids=describe)
def test_an_excuse_matches_its_own_examples(row):
    excuse = EXCUSES[row["excuse"]]
    assert re.search(refusals.pattern_of(excuse, row["code"]), row["message"])
    assert re.search(refusals.pattern_of(excuse, None), row["message"])


def test_every_excuse_has_a_real_example():
    assert {row["excuse"] for row in REAL if "excuse" in row} == set(EXCUSES)


@pytest.mark.parametrize(
    "message",
    [
        "ValueError: (InvalidArgument) The rank of X must be 3, but got 2",
        "ValueError: (InvalidArgument) The type of the result must be known",
        "TypeError: broadcasting is not supported",
        "TypeError: unsupported layout for this type",
        "RuntimeError: the kernel size was not found",
        "RuntimeError: no kernel fits in an image this small",
        "RuntimeError: The kernel is not registered",
        "ValueError: The data type of both operands must be the same",
        "AttributeError: 'NoneType' object has no attribute 'shape'",
        "AttributeError: 'int' object has no attribute 'shape'",
        "AttributeError: 'Tensor' object has no attribute '_helper'",
        "AttributeError: module 'paddle' has no attribute 'inner_op'",
        "TypeError: helper() got an unexpected keyword argument 'layout'",
        "TypeError: helper() missing 1 required positional argument: 'axis'",
        "TypeError: helper() takes 2 positional arguments but 3 were given",
        "TypeError: unsupported operand type(s) for +: 'NoneType' and 'int'",
        "TypeError: unsupported operand type(s) for *: 'Tensor' and 'int'",
        "TypeError: 'module' object is not callable",
        "ValueError: (InvalidArgument) add(): argument 'y' (position 1) must be Tensor, but got NoneType",
        "RuntimeError: Cannot set target var x@GRAD twice",
        "ValueError: unknown unstack number",
    ],
)
def test_misleading_messages_are_no_excuse(message):
    assert verdict(ADD, message) == "rejects-valid"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("paddle.abs(T([1.0]))", "AttributeError: module 'paddle' has no attribute '{}'"),
        ("T([1.0]).abs()", "AttributeError: 'Tensor' object has no attribute '{}'"),
    ],
)
def test_a_missing_attribute_must_be_one_that_the_call_uses(call, message):
    assert verdict(call, message.format("abs")) == "absent"
    assert verdict(call, message.format("abs_")) == "rejects-valid"


def test_a_missing_keyword_must_be_one_that_the_call_passes():
    message = "TypeError: sum() got an unexpected keyword argument 'keepdim'"
    assert verdict("paddle.sum(T([1.0]), keepdim=True)", message) == "absent"
    assert verdict("paddle.sum(T([1.0]))", message) == "rejects-valid"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("ValueError: unknown unstack number", "unsupported"),
        (NO_KERNEL, "unsupported"),
        ("NameError: name 'shape' is not defined", "rejects-valid"),
        ("ValueError: (InvalidArgument) expected a length above 0, but received -1", "rejects-valid"),
    ],
)
def test_unknown_lengths_excuse_only_a_message_that_asks_for_known_ones(message, expected):
    assert verdict(UNKNOWN_LENGTHS, message) == expected


def test_a_complaint_about_a_type_is_the_right_answer_to_invalid_input():
    message = "TypeError: The data type of 'x' in all must be ['bool'], but received float32."
    assert refusals.classify_exception(message, valid_input=True) == "unsupported"
    assert refusals.classify_exception(message, valid_input=False) is None


def test_a_missing_kernel_says_nothing_about_invalid_input():
    assert verdict("T([7]) % T([0])", NO_KERNEL) == "unsupported"
    assert verdict("T([7]) % T([0])", "ValueError: (InvalidArgument) no") == "pass"


def test_a_fault_of_our_environment_is_an_error():
    assert verdict(ADD, "AttributeError: module 'numpy' has no attribute 'object'") == "error"


@pytest.mark.parametrize(
    "folder", ["/home/ada/env/lib/python3.8/site-packages", "/usr/lib/python3/dist-packages"]
)
def test_a_message_does_not_say_where_the_release_is_installed(folder):
    message = "HasNoAttributeError: <module 'paddle' from '{}paddle/__init__.py'> has no attribute sums"
    assert refusals.normalize_message(message.format(f"{folder}/")) == message.format("")
