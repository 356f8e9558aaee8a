"""The modes `to_static` and `sot`, on real releases."""

from dataclasses import replace

import pytest

from conformance.generate import catalogue
from conformance.generate.notation import parse
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Verdict
from conformance.record.schema import Environment
from conformance.releases import launch
from conformance.releases.select import select
from conformance.repro.script import repros
from conformance.run.client import Worker
from conformance.run.session import ReleaseSession
from conformance.worker.modes import Mode
from tools.check_repros import run_forked
from tools.fault_injection import python_with_fault

pytestmark = pytest.mark.xdist_group("worker")

MODES = [Mode.TO_STATIC, Mode.SOT]
X = "paddle.to_tensor([[0.5, -1.0, 2.0], [1.5, 0.25, -2.0]], stop_gradient=False)"
# The converted function of this release returns the result of its latest call, from one buffer.
REUSES_ITS_RESULT = """
import paddle
true_to_static = paddle.jit.to_static
def to_static(function, *args, **options):
    converted, results = true_to_static(function, *args, **options), []
    def call(*arguments):
        results.append(converted(*arguments))
        for earlier in results:
            if earlier.shape == results[-1].shape:
                earlier.set_value(results[-1].numpy())
        return results[-1]
    call.get_traced_count = converted.get_traced_count
    return call
paddle.jit.to_static = to_static
"""
# SOT raises as that of 2.6 does, and eager tensors have no sinc.
SOT_KNOWS_NO_METHOD = """
import paddle
del paddle.Tensor.sinc
true_to_static = paddle.jit.to_static
def refuse(*arguments):
    raise RuntimeError("Unknown Tensor attribute: METHOD")
def to_static(function, *args, **options):
    return refuse if function.__code__.co_argcount else true_to_static(function, *args, **options)
paddle.jit.to_static = to_static
"""


def judged(worker, *cases):
    return ReleaseSession(worker).run_batch([Expected(case) for case in cases])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "call",
    [
        f"to_static(paddle.tanh({X}))",
        f"called_again(to_static(paddle.cumsum({X}, axis=1), unknown_dims=True))",
        f"to_static(paddle.multiply({X}, parameter({X})))",
        'to_static(paddle.conj(paddle.to_tensor([1 + 2j], "complex64", stop_gradient=False)))',
    ],
)
def test_a_call_and_its_gradients_pass(worker, mode, call):
    [judgement] = judged(worker, replace(parse(call), mode=mode))
    assert judgement.verdict is Verdict.PASS
    assert Facet.GRAD in judgement.judged


def test_a_layer_and_the_gradients_of_its_parameters_pass(worker):
    cases = [case for case in catalogue.fixed_mode_cases("paddle.nn.Linear") if case.mode in MODES]
    judgements = judged(worker, *cases)
    assert {judgement.verdict for judgement in judgements} == {Verdict.PASS}
    assert all(judgement.gradient for judgement in judgements)


def test_a_call_that_sot_runs_eagerly_is_no_pass(worker):
    [judgement] = judged(
        worker, parse("sot(paddle.histogram_bin_edges(paddle.to_tensor([1.0, 2.0]), bins=2))")
    )
    assert judgement.verdict is Verdict.UNSUPPORTED
    assert judgement.reason == "Paddle ran the call eagerly"


def test_a_release_without_sot_has_it_absent():
    with Worker(select(["2.4.2"])[0].interpreter()) as old:
        whole, simulated = judged(old, parse(f"to_static(paddle.tanh({X}))"), parse(f"sot(paddle.tanh({X}))"))
    assert whole.verdict is Verdict.PASS
    assert simulated.verdict is Verdict.ABSENT


@pytest.mark.parametrize(("method", "verdict"), [("sinc", Verdict.ABSENT), ("tanh", Verdict.REJECTS_VALID)])
def test_a_method_that_sot_does_not_know_is_absent_only_if_eager_tensors_lack_it(tmp_path, method, verdict):
    python = python_with_fault(tmp_path, SOT_KNOWS_NO_METHOD.replace("METHOD", method))
    with Worker(launch.own("faulty", python)) as faulty:
        [judgement] = judged(faulty, parse(f"sot({X}.{method}())"))
    assert judgement.verdict is verdict


def test_a_fault_between_calls_is_found_and_its_repro_tells_the_releases_apart(tmp_path):
    once = parse(f"to_static(paddle.tanh({X}), unknown_dims=True)")
    again = replace(once, is_called_again=True)
    faulty = launch.own("faulty", python_with_fault(tmp_path, REUSES_ITS_RESULT))
    with Worker(faulty) as started:
        alone, among_others = judged(started, once, again)
        environment = Environment(**started.fingerprint._asdict())
    assert alone.verdict is Verdict.PASS
    assert among_others.verdict is Verdict.WRONG_VALUE

    script = repros(Expected(again), Facet.RESULT, {"faulty": among_others}, {"faulty": environment})[
        "faulty"
    ]
    sound, broken = run_forked(select(["3.3.1"])[0].interpreter(), [script, REUSES_ITS_RESULT + script], 120)
    assert sound.status == 0
    assert "AssertionError" in broken.stderr
