"""Written scenarios and generated sequences of calls."""

from functools import reduce

import pytest
from hypothesis.internal.conjecture.providers import HypothesisProvider

import conformance.reference as paddle
from conformance.errors import ConformanceError
from conformance.generate import catalogue, scenarios
from conformance.generate.sequences import sequences
from conformance.generate.shrink import smaller_cases
from conformance.judge.expected import Expected
from conformance.reference import backend

WRITTEN = {min(scenario.labels): scenario for scenario in scenarios.written()}
DOCUMENTED = {
    "accumulation": [[500], [1000], [1500], [2000], [2500], [0]],
    "given-gradient": [[1000], [2000], [3000], [4000], [5000]],
    "clone-in-the-graph": [False, [2]],
    "clone-as-a-leaf": [True, True, [3]],
    "hooks-in-order": [[2, 4, 6, 8], [4, 8, 12, 16], [2, 4, 6, 8]],
    "detached-data-is-shared": [[3, 4], [3, 4], [1.5, -2]],
    "not-a-leaf": [True, [13.5, -32]],
    "retained-grad": [[4.5, 8], [13.5, -32]],
    "pow-of-integers": [[1, 4, 9], [1, 4, 9]],
}


def observed(case, on=None):
    return [answer.values.tolist() for answer in Expected(case, on).outputs]


@pytest.fixture(scope="module")
def drawn():
    return sequences(seed=0, examples=25)


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_reference_gives_the_documented_values(name):
    assert observed(WRITTEN[name]) == DOCUMENTED[name]


@pytest.mark.parametrize("name", ["freed-graph", "gradient-of-another-shape", "pow-of-mixed-dtypes"])
def test_the_reference_refuses(name):
    assert Expected(WRITTEN[name]).invalid_reason


@pytest.mark.parametrize("name", WRITTEN)
def test_a_written_scenario_runs_and_is_in_the_catalogue(name):
    scenario = WRITTEN[name]
    assert Expected(scenario).reference_error is None
    assert scenario.op in catalogue.covered()
    assert scenario in catalogue.written_cases(scenario.op)
    for api in scenario.covers:
        root = paddle.to_tensor([[1.0]]) if ".Tensor." in api else paddle
        reduce(getattr, api.replace(".Tensor.", ".").split(".")[1:], root)


def test_a_scenario_belongs_to_the_op_of_its_first_api(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text("# covers: paddle.Tensor.clone, paddle.Tensor.grad\nout = [1]\n")
    scenario = scenarios.read(path)
    assert scenario.op == "paddle.clone"
    assert scenario.code == "out = [1]"
    assert scenario.labels == {"mine"}
    assert scenario.covers == ("paddle.Tensor.clone", "paddle.Tensor.grad")


def test_a_scenario_must_say_what_it_covers(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text("out = [1]\n")
    with pytest.raises(ConformanceError, match=r"mine\.py:1"):
        scenarios.read(path)


def test_sequences_have_one_meaning(drawn):
    for expected in map(Expected, drawn):
        assert not any(
            [expected.reference_error, expected.invalid_reason, expected.interpretation.unspecified]
        ), expected.case.code


def test_sequences_agree_on_torch(drawn):
    pytest.importorskip("torch")
    for case in drawn:
        assert observed(case, backend.Torch("cpu")) == observed(case)


def test_the_seed_alone_fixes_the_sequences(drawn, monkeypatch):
    draw, limits = HypothesisProvider.draw_integer, []

    def recording(provider, min_value, max_value, **options):
        limits.append(max_value)
        return draw(provider, min_value, max_value, **options)

    monkeypatch.setattr(HypothesisProvider, "draw_integer", recording)
    assert [case.key for case in sequences(0, 25)] == [case.key for case in drawn]
    assert max(limits) < 100  # or constants from the loaded source files would be mixed in
    assert sequences(1, 3)[-1].key != sequences(0, 3)[-1].key


def test_shrinking_drops_one_step_and_sheds_its_traits(drawn):
    case = max(drawn, key=lambda case: len(case.labels))
    assert len(case.labels) > 4
    while case.steps:
        smaller = next(smaller_cases(case))
        assert smaller.labels <= case.labels
        assert len(smaller.steps) == len(case.steps) - 1
        assert "\n".join(smaller.steps) in smaller.code
        case = smaller
    assert not case.labels
