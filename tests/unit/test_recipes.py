"""Large tensors travel, and are stored and written, as a seed and a shape."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from conformance.errors import ConformanceError
from conformance.generate import notation
from conformance.generate.halving import halved_cases
from conformance.generate.inputs import Input
from conformance.generate.seeding import seeded_like
from conformance.generate.shrink import _with_round_seed
from conformance.reference.dtypes import DType
from conformance.repro.program import input_source
from conformance.worker.recipes import Seeded

RECIPES = [
    Seeded(1, (3, 4099), "float32", -1.8, 2.99),
    Seeded(2, (5000,), "float16", 0.01, 0.99, form="sorted"),
    Seeded(3, (70, 70), "float64", -0.06, 0.06, form="symmetric", diagonal=1),
    Seeded(4, (2, 50, 50), "complex64", -0.07, 0.07, form="lower", diagonal=1),
    Seeded(5, (5000,), "int64", -121, 121, levels=122),
    Seeded(6, (5000,), "int32", 0, 9999, levels=10_000),
    Seeded(7, (50, 100), "bool", 0, 1, levels=2),
]
LARGE = [
    *map(Input.from_seed, RECIPES),
    Input(np.resize(np.arange(37.0), (2, 5000))),
    Input(np.ones(5000, DType.bfloat16.storage)),
]


@pytest.mark.parametrize("x", LARGE)
def test_a_large_case_is_pickled_briefly(x):
    call = notation.call_of("paddle.clone", x)
    key, _ = call.key, x.wide
    pickled = pickle.dumps(call)
    loaded = pickle.loads(pickled)
    assert len(pickled) < 2000
    assert loaded.job == call.job
    assert replace(loaded).key == key


@pytest.mark.parametrize("x", LARGE)
def test_a_large_case_is_written_briefly_and_read_back(x):
    call = notation.call_of("paddle.clone", x)
    assert len(notation.write(call)) < 400
    assert notation.parse(notation.write(call)).key == call.key


@pytest.mark.parametrize("x", LARGE)
def test_the_source_of_a_large_tensor_gives_its_elements(x):
    assert len(input_source(x)) < 400
    np.testing.assert_array_equal(eval(input_source(x), {"np": np}), x.as_sent, strict=True)


def test_other_elements_lose_the_seed():
    x = Input.from_seed(RECIPES[0])
    assert replace(x, grad=True).seeded == RECIPES[0]
    assert replace(x, values=x.values + 1).seeded is None


@pytest.mark.parametrize("recipe", [RECIPES[0], RECIPES[5]])
def test_elements_are_distinct_if_there_are_levels_enough(recipe):
    assert len(np.unique(recipe.array)) == recipe.array.size


def test_integers_that_skip_zero_are_odd():
    assert np.unique(RECIPES[4].array).tolist() == list(range(-121, 122, 2))


@pytest.mark.parametrize(
    "data",
    [
        'seeded("__import__(1)", [9], 0, 1)',
        'seeded(1, ["9"], 0, 1)',
        "seeded(1, [9], nan, 1)",
        "seeded(-1, [9], 0, 1)",
        "seeded(1099511627776, [9], 0, 1)",
        'seeded(1, [9], 0, 1, form="{0}; 1")',
        'seeded(1, [9], 0, 1, form="lower")',
        "seeded(1, [100000, 100000], 0, 1)",
        "seeded(1, [9], 0, 1, levels=10000000000)",
    ],
)
def test_a_bad_recipe_is_refused(data):
    with pytest.raises(ConformanceError):
        notation.parse(f"paddle.clone(paddle.to_tensor({data}))")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("dtype", "high"), [("float16", 65200.0), ("float32", 3e38), ("float64", 1e308)])
def test_shrinking_makes_no_infinity(dtype, high):
    x = Input.from_seed(Seeded(1, (5000,), dtype, 1.0, high))
    smaller = [case.inputs["x"] for case in halved_cases(notation.call_of("paddle.clone", x))]
    for tensor in [*smaller, _with_round_seed(x)]:
        assert np.isfinite(tensor.values).all()


def test_a_range_wider_than_any_float_gets_no_seed():
    x = Input(np.resize([-1.7e308, 1.7e308], 5000))
    assert seeded_like(x) is x
