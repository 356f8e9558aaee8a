import pytest

from conformance.generate.notation import parse
from conformance.judge.verdicts import Facet, Failure, Verdict, WrongKind
from conformance.run.origins import accounts_for, one_of_each_form


def off_by(error):
    return Failure(Facet.RESULT, Verdict.WRONG_VALUE, "[1.0]", {WrongKind.NUMBER: error})


@pytest.mark.parametrize(
    ("in_op", "in_layer", "is_explained"),
    [(1e-8, 3e-7, True), (0.5, 20.0, True), (1e-8, 0.5, False), (1.6e-28, 2e-8, False)],
)
def test_a_slight_error_in_an_op_explains_no_far_larger_one_in_its_layer(in_op, in_layer, is_explained):
    assert accounts_for(off_by(in_op), off_by(in_layer), is_same_mode=True) is is_explained


def test_calls_that_differ_only_in_everyday_values_are_tried_once():
    values = ["[0.3, 0.7]", "[0.2, 0.6]", "[0.3, nan]", "[0.3, 0.7, 0.9]"]
    first, alike, with_nan, longer = (parse(f"paddle.tanh(paddle.to_tensor({text}))") for text in values)
    assert one_of_each_form([first, alike, with_nan, longer]) == [first, with_nan, longer]
