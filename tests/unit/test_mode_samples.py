import numpy as np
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


def samples_of(op, mode):
    return [case for case in catalogue.fixed_mode_cases(op) if case.mode is mode]


def test_an_operator_that_takes_scalars_also_broadcasts_either_operand():
    traits = set().union(*map(traits_of, samples_of("paddle.subtract", Mode.ONEDNN)))
    assert traits >= {"right-scalar", "left-lower-rank", "right-lower-rank"}


def test_a_flag_meets_the_options_of_later_samples():
    samples = samples_of("paddle.sum", Mode.PREDICTOR)
    assert sum("with-keepdim" in traits_of(case) for case in samples) > 1


def test_sot_gets_options_too():
    assert any("with-axis" in traits_of(case) for case in samples_of("paddle.sum", Mode.SOT))


def test_one_sample_is_in_float64_and_not_finite():
    assert any(
        traits_of(case) >= {"float64", "nan", "inf"} for case in samples_of("paddle.exp", Mode.PREDICTOR)
    )


def test_a_sample_stays_finite_where_nan_would_hide_the_result():
    [case] = (case for case in samples_of("paddle.std", Mode.PREDICTOR) if "float64" in traits_of(case))
    assert np.isfinite(Expected(case).outputs[0].values).mean() > 0.5


def test_a_layer_is_called_after_a_longer_input():
    case = samples_of("paddle.nn.Linear", Mode.DYNAMIC)[0]
    assert case.steps == ("layer(earlier_x)",)
    assert case.inputs["earlier_x"].shape != case.inputs["x"].shape


def test_a_layer_that_loads_a_state_gives_what_the_first_did():
    first, *others = catalogue.fixed_cases("paddle.nn.BatchNorm2D")
    [reloaded] = (case for case in others if "set_state_dict" in case.code)
    assert [answer.packed for answer in Expected(reloaded).outputs] == [
        answer.packed for answer in Expected(first).outputs
    ]


def test_a_choice_that_comes_up_only_under_a_variation_is_varied():
    constructors = [case.constructor.arguments for case in catalogue.fixed_cases("paddle.nn.Conv1D")]
    assert any(given.get("padding_mode") == "circular" and given["padding"] == 2 for given in constructors)


def test_each_argument_comes_before_further_forms_of_another():
    traits = set().union(*map(traits_of, samples_of("paddle.nn.functional.interpolate", Mode.PREDICTOR)))
    assert traits >= {"with-size", "with-scale_factor", "with-align_corners"}


def test_a_layer_for_one_shape_is_called_on_no_other():
    assert samples_of("paddle.nn.SpectralNorm", Mode.DYNAMIC) == []
