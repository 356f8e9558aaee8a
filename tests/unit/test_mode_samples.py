import pytest

from conformance.generate import catalogue
from conformance.generate.in_modes import in_mode, in_simpler_modes
from conformance.generate.notation import parse
from conformance.generate.traits import traits_of
from conformance.judge.expected import Expected
from conformance.record.schema import Settings
from conformance.run.runner import OpRunner
from conformance.worker.modes import Mode

X = "paddle.to_tensor([1.5, -2.0], stop_gradient=False)"


@pytest.mark.parametrize("op", ["paddle.cumsum", "paddle.nn.Linear"])
def test_an_op_or_a_layer_has_valid_cases_in_each_costly_mode(op):
    cases = catalogue.fixed_mode_cases(op)
    assert {case.mode for case in cases} >= set(Mode) - {Mode.DYNAMIC, Mode.STATIC}
    assert not any(Expected(case).invalid_reason for case in cases)


def test_the_sample_tries_each_option_and_unknown_lengths():
    cases = [case for case in catalogue.fixed_mode_cases("paddle.sum") if case.mode is Mode.TO_STATIC]
    assert set().union(*map(traits_of, cases)) >= {"with-axis", "with-dtype", "with-keepdim", "unknown-dims"}


def test_a_seed_fixes_the_explored_samples():
    def keys(seed):
        return [case.key for case in catalogue.explored_mode_cases("paddle.sum", seed, 200)]

    assert keys(1) == keys(1)
    assert keys(1) != keys(2)


def test_the_simpler_modes_are_those_that_a_mode_builds_on():
    def simpler(mode):
        return [case.mode for case in in_simpler_modes(in_mode(parse(f"paddle.sin({X})"), mode))]

    assert simpler(Mode.ONEDNN) == ["dynamic", "static", "to_static", "predictor"]
    assert simpler(Mode.SOT) == ["dynamic", "static", "to_static"]
    assert simpler(Mode.SECOND_ORDER) == ["dynamic"]


def test_a_mode_has_the_same_cases_whether_it_runs_alone_or_not():
    def keys(**settings):
        cases, _ = OpRunner([], Settings(**settings)).cases("paddle.tanh")
        return [case.key for case in cases if case.mode is Mode.ONEDNN]

    assert keys(modes=["onednn"])
    assert keys(modes=["onednn"]) == keys()
