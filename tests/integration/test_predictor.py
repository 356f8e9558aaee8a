"""The modes `predictor` and `onednn`, on real releases."""

from dataclasses import replace

import pytest

from conformance.generate import catalogue
from conformance.generate.in_modes import in_mode
from conformance.generate.notation import parse
from conformance.generate.object_notation import parse as parse_program
from conformance.generate.traits import traits_of
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Verdict
from conformance.record.schema import Environment
from conformance.releases import launch
from conformance.releases.select import select
from conformance.repro.script import repros
from conformance.run.client import Worker
from conformance.run.session import ReleaseSession
from conformance.worker.executors.predictor import NO_ONEDNN_KERNEL, NO_PREDICTOR_DTYPE
from conformance.worker.modes import Mode, script_job
from conformance.worker.protocol import unpack
from tools.check_repros import run_forked
from tools.fault_injection import python_with_fault

pytestmark = pytest.mark.xdist_group("worker")

X = "paddle.to_tensor([[0.5, -1.0, 2.0], [1.5, 0.25, -2.0]])"
RELU = f"paddle.nn.functional.relu({X})"
SIN = f"paddle.sin({X})"
# The Predictor of this release runs only once, and then keeps its results.
RUNS_ONCE = """
import paddle.inference
true_create = paddle.inference.create_predictor
class Predictor:
    def __init__(self, config):
        self.true, self.has_run = true_create(config), False
    def __getattr__(self, name):
        return getattr(self.true, name)
    def run(self):
        self.has_run = self.has_run or [self.true.run()]
paddle.inference.create_predictor = Predictor
"""


def judged(worker, *cases):
    cases = [parse(case) if isinstance(case, str) else case for case in cases]
    return ReleaseSession(worker).run_batch([Expected(case) for case in cases])


@pytest.mark.parametrize("op", ["paddle.nn.functional.conv2d", "paddle.nn.Linear"])
def test_the_samples_with_weights_pass_in_both_modes(worker, op):
    cases = [case for case in catalogue.fixed_mode_cases(op) if case.mode.executor.deploys]
    # Paddle ignores the dilation with SAME padding in every mode, and oneDNN has no kernel for float64.
    cases = [case for case in cases if traits_of(case).isdisjoint({"padding:SAME", "float64"})]
    assert {case.mode for case in cases} == {Mode.PREDICTOR, Mode.ONEDNN}
    assert all(case.parameters or case.loaded for case in cases)
    assert {judgement.verdict for judgement in judged(worker, *cases)} == {Verdict.PASS}


def test_only_a_case_that_reaches_onednn_passes_in_that_mode(worker):
    with_kernel, without, plain = judged(worker, f"onednn({RELU})", f"onednn({SIN})", f"predictor({SIN})")
    assert with_kernel.verdict is Verdict.PASS
    assert without.verdict is Verdict.UNSUPPORTED
    assert without.reason == NO_ONEDNN_KERNEL
    assert plain.verdict is Verdict.PASS


def test_a_dtype_that_an_old_predictor_lacks_is_unsupported():
    calls = [f"predictor({X} > 0)", 'predictor(paddle.sin(paddle.to_tensor([1.5], "float64")))']
    with Worker(select(["2.4.2"])[0].interpreter()) as old:
        assert [judgement.reason for judgement in judged(old, *calls)] == [NO_PREDICTOR_DTYPE] * 2


def test_each_case_of_a_shared_model_gets_its_own_outputs(worker):
    calls = [f"predictor(paddle.topk({X}, 2))", f"called_again(predictor({SIN}, unknown_dims=True))"]
    jobs = [parse(call).job for call in calls]
    [shared] = worker.run_together([jobs])
    assert [report.outputs for report in shared] == [report.outputs for report in worker.run(jobs)]


@pytest.mark.parametrize(
    "case",
    [
        parse(f"predictor(paddle.is_floating_point({X}))"),
        parse(f"predictor(paddle.fft.fft({X}))"),
        parse("predictor(paddle.ones([2]))"),
        parse_program(f"# mode: predictor\nx = {X}\nlayer = paddle.nn.BatchNorm1D(3)\nout = layer(x)"),
    ],
    ids=["python value", "complex", "no input", "training"],
)
def test_what_a_saved_model_cannot_express_is_unsupported(worker, case):
    [judgement] = judged(worker, case)
    assert judgement.verdict is Verdict.UNSUPPORTED
    assert judgement.reason


@pytest.mark.parametrize(("mode", "is_replaced"), [(Mode.PREDICTOR, True), (Mode.DYNAMIC, False)])
def test_the_child_is_replaced_after_an_error_of_a_predictor(worker, mode, is_replaced):
    pid = script_job("import os; out = os.getpid()")
    refused = in_mode(parse(f"paddle.reshape({X}, [5])"), mode).job
    before, failed, after = worker.run([pid, refused, pid])
    assert failed.error
    assert (unpack(before.outputs[0]) != unpack(after.outputs[0])) == is_replaced


def test_a_fault_of_the_second_run_is_found_and_its_repro_tells_the_releases_apart(tmp_path):
    once = parse(f"predictor({SIN}, unknown_dims=True)")
    again = replace(once, is_called_again=True)
    with Worker(launch.own("faulty", python_with_fault(tmp_path, RUNS_ONCE))) as faulty:
        [alone], [second] = judged(faulty, once), judged(faulty, again)
        environment = Environment(**faulty.fingerprint._asdict())
    assert alone.verdict is Verdict.PASS
    assert second.verdict is Verdict.WRONG_SHAPE

    script = repros(Expected(again), Facet.RESULT, {"faulty": second}, {"faulty": environment})["faulty"]
    sound, broken = run_forked(select(["3.3.1"])[0].interpreter(), [script, RUNS_ONCE + script], 120)
    assert sound.status == 0
    assert "AssertionError" in broken.stderr
