"""What becomes of a recorded call on the host, without a release."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from conformance.check.recorded import written
from conformance.check.recorded.cases import obstacle, replay_of
from conformance.check.recorded.coverage import coverage_of
from conformance.check.recorded.differences import DifferenceFinder
from conformance.check.recorded.expected import expect
from conformance.check.recorded.recording import Recording
from conformance.check.recorded.trial import Trial
from conformance.check.saved_calls import check_destination
from conformance.errors import ConformanceError
from conformance.generate.case import Call
from conformance.judge.compare import Capabilities, judge
from conformance.judge.verdicts import Verdict
from conformance.reference.backend import NumPy
from conformance.worker.protocol import Report, Stage, pack
from conformance.worker.recording import journal
from conformance.worker.recording.calls import (
    FunctionCall,
    Invocation,
    LayerCall,
    Opaque,
    TensorValue,
    outline,
)

SCRIPT = Path("model.py")


def tensor(values, grad=False):
    array = np.array(values, "float32")
    return TensorValue("float32", array.shape, grad, values=pack(array))


def call(api, *args, names=(), **keywords):
    return FunctionCall(Invocation(api, args, keywords, names), "float32")


X = tensor([1.0, 2.0], grad=True)


@pytest.mark.parametrize(
    ("recorded", "code"),
    [
        (call("paddle.sum", X, 0), "out = paddle.sum(x, 0)"),
        (call("paddle.sum", x=X, keepdim=False), "out = paddle.sum(x=x, keepdim=False)"),
        (call("paddle.Tensor.__rsub__", X, 1), "out = 1 - y"),
        (call("paddle.Tensor.__getitem__", X, slice(1, None)), "out = x[1:]"),
    ],
)
def test_a_call_is_replayed_as_it_was_written(recorded, code):
    case = replay_of(recorded, with_gradients=False).case
    assert isinstance(case, Call)
    assert case.code == code


def test_gradients_are_asked_for_only_where_the_script_took_them():
    assert replay_of(call("paddle.exp", X), with_gradients=True).case.inputs["x"].grad
    assert not replay_of(call("paddle.exp", X), with_gradients=False).case.inputs["x"].grad


def test_the_reference_does_not_judge_an_argument_that_has_moved():
    old = Invocation("paddle.nn.Dropout", (0.5, 1), names=("p", "axis", "mode", "name"))
    layer = LayerCall(old, Invocation("layer", (X,)), {}, training=True, is_composite=False)
    replay = replay_of(layer, with_gradients=False)
    assert not replay.has_reference
    assert "paddle.nn.Dropout(0.5, 1)" in replay.case.code


def test_calls_that_differ_in_lengths_and_numbers_have_one_form():
    first = outline(call("paddle.clip", X, 0.5))
    assert outline(call("paddle.clip", tensor([1, 2, 3], grad=True), 0.25)) == first
    assert outline(call("paddle.clip", tensor([[1]], grad=True), 0.5)) != first


def test_a_function_among_the_arguments_is_an_obstacle():
    assert obstacle(call("paddle.apply", X, [Opaque("function")])) == "an argument is a function"


def test_a_long_list_is_not_saved():
    args, _ = written.forms_of_arguments(Invocation("paddle.assign", (list(range(100)), X)))
    assert args == ["list", 'Tensor([2], "float32")']


def test_saved_calls_overwrite_no_other_file(tmp_path):
    (tmp_path / "model.py").write_text("import paddle")
    with pytest.raises(ConformanceError, match="holds something other"):
        check_destination(tmp_path / "model.py")


@pytest.mark.parametrize(("error", "verdict"), [(1e-6, Verdict.PASS), (1e-4, Verdict.WRONG_VALUE)])
def test_one_wrong_element_shows_in_a_large_call(error, verdict):
    values = np.linspace(-1, 1, 20_000, dtype="float32")
    expected = expect(replay_of(call("paddle.sin", tensor(values)), with_gradients=False).case)
    observed = np.sin(values)
    observed[10_000] += error
    assert judge(expected, Report(Stage.CLEANUP, [pack(observed)])).verdict is verdict


class FakeSession:
    """A release that gives these results in turn, or raises them."""

    capabilities = Capabilities()

    def __init__(self, *results):
        self.worker = self
        self.results = list(results)

    def run(self, jobs, fresh_child=True):
        return [self._report() for _ in jobs]

    def confirm(self, expected, facet):
        return judge(expected, self._report())

    def _report(self):
        result = self.results.pop(0)
        self.results.append(result)
        if isinstance(result, str):
            return Report(Stage.CALL, error=result)
        return Report(Stage.CLEANUP, [pack(np.array(result, "float32"))])


def checked(folder, recorded, sessions, in_script=None, differentiated=False):
    """The differences and the coverage of a script that makes one call."""
    log = journal.Journal(folder)
    log.log(journal.Form(recorded, outline(recorded), journal.Place("model.py", 7), 7, True))
    for event in (journal.Called(1, 0), journal.Sampled(1, 0, "first"), journal.Ended(1)):
        log.log(event)
    if differentiated:
        log.log(journal.Differentiated({0}))
    log.save_call(1, recorded)
    if in_script:
        log.save_results(1, [pack(np.array(in_script, "float32"))])
    recordings = {name: Recording.read(name, folder) for name in sessions}
    trial = Trial(recordings["old"].samples[0], list(sessions))
    runner = SimpleNamespace(backend=NumPy(), sessions=lambda names: {name: sessions[name] for name in names})
    trial.run(list(sessions), runner)
    comparisons = {trial: trial.compare_releases()}
    found = DifferenceFinder(SCRIPT, recordings, comparisons, {}).find()
    return [own.difference for own in found], coverage_of(recordings["old"], comparisons, SCRIPT)


@pytest.mark.parametrize(
    ("old", "new", "symptoms", "compared"),
    [
        ([[1, 2]], [[1, 2.000001]], [], 1),
        ([[1, 2]], [[1, 3]], ["differs"], 1),
        ([[1, 2]], ["ValueError: no"], ["stops-working"], 1),
        ([[1, 2], [5, 0]], [[1, 3]], [], 0),
        (["ValueError: only alone"], [[1, 3]], [], 0),
    ],
)
def test_a_call_that_the_reference_lacks_is_compared(tmp_path, old, new, symptoms, compared):
    sessions = {"old": FakeSession(*old), "new": FakeSession(*new)}
    differences, coverage = checked(tmp_path, call("paddle.incubate.novel", X), sessions)
    assert [difference.symptom for difference in differences] == symptoms
    assert all(difference.releases == ["new"] for difference in differences)
    assert coverage.judged == 0
    assert coverage.compared == compared
    assert coverage.unseen == 1 - compared


def test_a_result_that_is_wrong_only_in_the_script_is_a_difference(tmp_path):
    [difference], _ = checked(
        tmp_path, call("paddle.neg", X), {"old": FakeSession([-1, -2])}, in_script=[-1, 2]
    )
    assert difference.symptom == "wrong-value"
    assert difference.results == {"old": "float32[2]: -1, 2"}
    assert difference.expected == "float32[2]: -1, -2"
    assert "alone" in difference.note


def test_a_replay_that_is_wrong_where_the_script_was_right_accuses_nobody(tmp_path):
    sessions = {"old": FakeSession([-1, 2])}
    differences, coverage = checked(tmp_path, call("paddle.neg", X), sessions, [-1, -2], differentiated=True)
    assert not differences
    assert coverage.unseen == 1
