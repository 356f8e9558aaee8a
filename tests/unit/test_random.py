"""The tests of random results pass any honest generator, and catch faults that are planted in one."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from conformance import reference as paddle
from conformance.generate.chance import RISK, Count
from conformance.generate.draw import Draw
from conformance.generate.object_notation import parse_witness
from conformance.generate.reseeding import reseeded
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.reference.classes import CLASSES
from conformance.reference.registry import OPS
from conformance.worker.modes import execute

F = paddle.nn.functional
RANDOM = {name: record for name, record in {**OPS, **CLASSES}.items() if record.is_random}


def ordinary_case(name):
    return Draw(OPS[name]).call() if name in OPS else Draw(CLASSES[name]).object_case()


def replaced(module, path, value):
    name, _, rest = path.partition(".")
    return SimpleNamespace(
        **vars(module) | {name: replaced(getattr(module, name), rest, value) if rest else value}
    )


def verdict(case, api=None, fault=None):
    """Judges a Paddle that has other random numbers than the reference, and `fault` in the place of `api`."""
    release = replaced(paddle, "seed", lambda seed: paddle.seed(seed + 99))
    if api:
        release = replaced(release, api.removeprefix("paddle."), fault)
    *_, report = execute(release, case.job)
    return judge(Expected(case), report).verdict


def with_gradient_of(model, values):
    return values.detach() + (model - model.detach())


@pytest.mark.parametrize("name", RANDOM)
def test_another_stream_of_numbers_passes(name):
    case = ordinary_case(name)
    assert case.is_random
    assert verdict(case) == "pass"


@pytest.mark.parametrize(
    ("api", "fault"),
    [
        ("paddle.rand", lambda shape: paddle.rand(shape) * 0.995),
        ("paddle.rand", lambda shape: paddle.rand(shape) * 1.001),
        ("paddle.rand", lambda shape: paddle.rand(shape).astype("float16").astype("float32")),
        ("paddle.uniform", lambda shape: paddle.uniform(shape, min=-1.0)),
        ("paddle.randn", lambda shape: paddle.randn(shape) * 1.05),
        ("paddle.randn", lambda shape: paddle.randn(shape) + 0.04),
        ("paddle.randn", lambda shape: paddle.randn(shape).clip(-3, 3)),
        ("paddle.randn", lambda shape: paddle.uniform(shape, min=-(3**0.5), max=3**0.5)),
        ("paddle.randint", lambda high, shape: paddle.randint(0, high + 1, shape)),
        ("paddle.randint", lambda high, shape: paddle.randint(0, high - 1, shape)),
        ("paddle.randperm", paddle.arange),
        ("paddle.randperm", lambda n: paddle.randint(0, n, [n])),
        ("paddle.bernoulli", lambda x: paddle.bernoulli(x, float(x.mean()))),
        ("paddle.poisson", lambda x: paddle.poisson(x * 1.03)),
        ("paddle.multinomial", lambda x: paddle.multinomial(x.sqrt())),
        ("paddle.nn.functional.dropout", lambda x: F.dropout(x, mode="downscale_in_infer")),
        ("paddle.nn.functional.dropout", lambda x: F.dropout(x, 0.55) * 0.9),
        ("paddle.nn.functional.dropout", lambda x: F.dropout(x, axis=1)),
        ("paddle.nn.functional.dropout2d", F.dropout),
        ("paddle.nn.functional.rrelu", lambda x: F.rrelu(x, upper=0.33)),
        ("paddle.nn.functional.gumbel_softmax", lambda x: F.gumbel_softmax(x, 1.5)),
        ("paddle.nn.initializer.XavierUniform", lambda: paddle.nn.initializer.XavierUniform(gain=0.99)),
        ("paddle.nn.initializer.KaimingNormal", lambda: paddle.nn.initializer.KaimingNormal(mode="fan_out")),
        ("paddle.nn.initializer.TruncatedNormal", paddle.nn.initializer.Normal),
        ("paddle.nn.initializer.Orthogonal", lambda: paddle.nn.initializer.Orthogonal(1.001)),
    ],
)
def test_a_wrong_scale_range_or_law_is_caught(api, fault):
    assert verdict(ordinary_case(api), api, fault) == "wrong-value"


@pytest.mark.parametrize("name", ["dropout", "dropout2d", "alpha_dropout", "rrelu", "gumbel_softmax"])
def test_a_gradient_by_another_draw_is_caught(name):
    api, function = f"paddle.nn.functional.{name}", getattr(F, name)
    assert (
        verdict(ordinary_case(api), api, lambda x: with_gradient_of(function(x), function(x))) == "wrong-grad"
    )


@pytest.mark.parametrize(
    ("fault", "symptom"),
    [
        (lambda shape: paddle.rand(shape[::-1]), "wrong-shape"),
        (lambda shape: paddle.rand(shape, "float64"), "wrong-dtype"),
    ],
)
def test_shape_and_dtype_are_judged(fault, symptom):
    assert verdict(parse_witness("paddle.rand([2, 3])"), "paddle.rand", fault) == symptom


def test_draws_repeat_under_one_seed_and_only_then():
    case, *_ = reseeded(OPS["paddle.rand"])
    assert verdict(case) == "pass"
    assert verdict(case, "paddle.seed", lambda seed: None) == "wrong-value"
    assert verdict(case, "paddle.seed", lambda seed: paddle.seed(0)) == "wrong-value"
    assert verdict(case, "paddle.rand", lambda shape: paddle.uniform(shape, seed=1)) == "wrong-value"


def test_dropout_of_elements_that_hide_their_mask_passes():
    call = (
        "paddle.nn.functional.dropout(paddle.to_tensor([0.0, nan, inf, 1.0, 2.0, 0.0], stop_gradient=False))"
    )
    assert verdict(parse_witness(call)) == "pass"


@pytest.mark.parametrize(
    ("value", "factor", "expected"),
    [("inf", 0.0, "pass"), ("inf", -1.0, "wrong-value"), ("1.0", np.nan, "wrong-value")],
)
def test_only_an_infinity_may_be_dropped_to_nan(value, factor, expected):
    api = "paddle.nn.functional.alpha_dropout"
    assert verdict(parse_witness(f"{api}(paddle.to_tensor({value}))"), api, lambda x: x * factor) == expected


def test_dropout_outside_training_is_an_ordinary_case():
    assert not parse_witness("paddle.nn.functional.dropout(paddle.ones([2]), training=False)").is_random


@pytest.mark.parametrize("draws", [1, 40, 100_000])
@pytest.mark.parametrize("chance", [1e-9, 0.001, 0.5, 0.98])
def test_a_right_count_is_out_of_bounds_as_rarely_as_stated(draws, chance):
    count, chances = Count("", draws, chance, chance), stats.binom.pmf(np.arange(draws + 1), draws, chance)
    assert chances[: count.fewest].sum() <= RISK
    assert chances[count.most + 1 :].sum() <= RISK
