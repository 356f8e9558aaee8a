"""The examples in the contract release's docstrings do the same on it and on the reference.

Where a statement draws random numbers or needs an API outside the engine, the reference is handed the tensors
and the weights that it left on Paddle, so that the rest of the example still counts. `pytest -s` prints the tally.
"""

import pickle
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

from conformance import reference
from conformance.judge.answer import Answer, distance, dtype_of, widened
from conformance.judge.noise import relative_error
from conformance.reference import contract
from conformance.reference.classes import CLASS_OF_API
from conformance.reference.dtypes import INEXACT
from conformance.reference.registry import OP_OF_API
from conformance.releases.select import select
from conformance.triage import known_issues
from conformance.worker.protocol import Packed, unpack
from tests.integration import docstring_examples

pytestmark = pytest.mark.xdist_group("docstrings")

# Examples that run into a known bug, with the variable that is assigned where they do.
FILED = {
    "paddle.linalg.householder_product": ("householder-product-overwrites-x", "Q"),
    "paddle.linalg.ormqr": ("householder-product-overwrites-x", "output"),
    "paddle.nn.functional.cross_entropy": ("layer-constant-rounded-to-float32", "integer_loss_mean"),
    "paddle.nn.CrossEntropyLoss": ("layer-constant-rounded-to-float32", "integer_label_dy_ret"),
    "paddle.nn.HSigmoidLoss": ("hsigmoid-loss-counts-missing-nodes", "out"),
    "paddle.nn.functional.hsigmoid_loss": ("hsigmoid-loss-label-unchecked", "out"),
    "paddle.nn.initializer.Bilinear": ("bilinear-initializer-skewed", "conv_up"),
    "paddle.nn.Embedding": ("sparse-adam-corrects-for-next-step", "adam"),
    "paddle.optimizer.Adam": ("adam-corrects-for-default-beta", "adam.step"),
    "paddle.optimizer.AdamW": ("adam-corrects-for-default-beta", "opt.step"),
}
# Statements whose result the comparison here cannot bound. The generated cases of these classes do.
UNBOUNDED = {
    "paddle.optimizer.LBFGS": "train_step(input",  # A line search may choose other lengths for its steps.
    "paddle.optimizer.RMSProp": "rmsprop.step",  # It magnifies the rounding of a gradient that cancels.
}


@dataclass
class Replay:
    compared: int = 0
    outside: Counter = field(default_factory=Counter)
    differences: list = field(default_factory=list)


@pytest.fixture(scope="module")
def transcripts(tmp_path_factory):
    python = select([reference.CONTRACT])[0].interpreter()
    path = tmp_path_factory.mktemp("docstrings") / "transcripts"
    methods = [f"paddle.Tensor.{name}" for name in dir(reference.Tensor) if not name.startswith("_")]
    command = [
        *python.command,
        docstring_examples.__file__,
        path,
        *OP_OF_API,
        *CLASS_OF_API,
        *methods,
        "paddle.grad",
    ]
    done = subprocess.run(command, env=python.environment, cwd=path.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return pickle.loads(path.read_bytes())


def on_reference(transcript, number):
    """What each statement does. One that fails is handed what it left on Paddle."""
    session, anything_failed = docstring_examples.Session(reference), False
    try:
        for statement, theirs in transcript:
            with contract.interpretation(number) as interpretation:
                try:
                    step = session.run(statement)
                except Exception as error:
                    step = {"error": repr(error), "outside": lacking(error, anything_failed)}
                    anything_failed = True
                    hand_over(session, theirs, {})
                else:
                    if interpretation.has_random_results:
                        hand_over(session, theirs, step["changed"])
                        step = {"outside": "random numbers"}
            yield step | {"unspecified": interpretation.unspecified}
    finally:
        reference.disable_static()
        reference.set_default_dtype("float32")


def hand_over(session, theirs, ours):
    """`ours` are the variables that changed here. Under one seed, they may not have on Paddle."""
    for name in theirs["changed"].keys() | (ours.keys() & theirs["variables"].keys()):
        value = theirs["variables"][name]
        if isinstance(layer := session.scope.get(name), reference.nn.Layer):
            for member, weights in zip(layer.state_dict().values(), value, strict=False):
                member.set_value(revived(weights))
        elif isinstance(tensor := session.scope.get(name), reference.nn.Parameter):
            tensor.set_value(revived(value))
        else:
            session.scope[name] = revived(value)
    session.changes()


def replay(transcript):
    found = Replay()
    if "error" in transcript[-1][1]:
        found.outside["what Paddle's CPU build refuses, or is too large"] += 1
        transcript = transcript[:-1]
    default, alternative = (list(on_reference(transcript, number)) for number in (0, 1))
    for (statement, theirs), ours, other in zip(transcript, default, alternative, strict=True):
        if ours.get("outside"):
            found.outside[ours["outside"]] += 1
        elif "error" in ours and ours["unspecified"]:
            found.outside[ours["unspecified"]] += 1
            if "nn." in statement:
                break  # no layer was made, so none can be handed its weights
        elif "error" in ours:
            found.differences.append((statement, f"the reference raises {ours['error']}"))
        else:
            names = sorted({*ours["changed"], *theirs["changed"]})
            values = [[step["variables"].get(name) for step in (ours, theirs, other)] for name in names]
            values += [[step["printed"] for step in (ours, theirs, other)]]
            problem = next(filter(None, (difference(*compared) for compared in values)), None)
            if problem and ours["unspecified"]:
                found.outside[ours["unspecified"]] += 1
                break  # the rest of the example may depend on it
            found.compared += len(names) + len(theirs["printed"])
            if problem:
                found.differences.append((statement, problem))
                break  # what follows would only repeat it
    return found


def lacking(error, anything_failed):
    """The API outside the engine that an error is about, if any."""
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        return error.name
    if isinstance(error, AttributeError) and raised_in_example(error):
        return error.name if isinstance(error.obj, SimpleNamespace | reference.Tensor) else None
    if isinstance(error, TypeError) and raised_in_example(error) and "'module' object" in str(error):
        return "paddle.tensor"  # a module, which Paddle also lets one call
    if isinstance(error, ImportError):
        return str(error).partition(" from ")[0]
    return "what such a statement defines" if isinstance(error, NameError) and anything_failed else None


def raised_in_example(error):
    frame = error.__traceback__
    while frame.tb_next:
        frame = frame.tb_next
    return frame.tb_frame.f_code.co_filename in ("<example>", docstring_examples.__file__)


def revived(value):
    if isinstance(value, list):
        return [revived(item) for item in value]
    array = unpack(Packed(*value["packed"])).copy()
    if value["stop_gradient"] is None:
        return array
    return reference.to_tensor(array, stop_gradient=value["stop_gradient"])


def difference(ours, theirs, other):
    """`other` is the reference's value under another interpretation of the contract."""
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return next(filter(None, map(difference, ours, theirs, other)), None)
    if (
        isinstance(ours, dict)
        and isinstance(theirs, dict)
        and agree(*(Packed(*value["packed"]) for value in (ours, theirs, other)))
    ):
        return None
    return f"the reference has {shown(ours)}, and Paddle {shown(theirs)}"


def agree(ours, theirs, other):
    if ours == theirs or not ours.has_type_of(theirs):
        return ours == theirs
    answer, dtype = Answer(ours), dtype_of(ours)
    with np.errstate(invalid="ignore"):
        answer.widen_by_reading(other, has_open_elements=True)
        # Smaller elements may come from cancellation, so the largest sets the error.
        largest = np.abs(answer.values[np.isfinite(answer.values)]).max(initial=1)
        rounding = largest * relative_error(dtype) if dtype in INEXACT else 0
        return (
            distance(answer.nearest(widened(theirs)), widened(theirs)) <= answer.tolerance + rounding
        ).all()


def is_filed(api, statement):
    cause, variable = FILED.get(api, (None, None))
    return any(issue.id == cause for issue in known_issues.load()) and variable in statement


def shown(value):
    if isinstance(value, dict):
        packed = Packed(*value["packed"])
        return f"{dtype_of(packed)} {widened(packed).tolist()}"[:200]
    return value and [shown(item) for item in value]


def test_examples_do_the_same_on_the_reference(transcripts):
    replays = {api: replay(transcript) for api, transcript in transcripts.items()}
    outside = sum((result.outside for result in replays.values()), Counter())
    print(
        f"\n{len(replays)} docstrings, {sum(map(len, transcripts.values()))} statements,"
        f" {sum(result.compared for result in replays.values())} values compared."
        f"\n{outside.total()} statements need more than the engine: {dict(outside.most_common())}"
        f"\nNothing compared: {[api for api, result in replays.items() if not result.compared]}"
    )
    unexplained = [
        f"{api}: {statement}  {problem}"
        for api, result in replays.items()
        for statement, problem in result.differences
        if not is_filed(api, statement) and not (api in UNBOUNDED and UNBOUNDED[api] in statement)
    ]
    assert not unexplained, "\n".join(unexplained)
    assert sum(result.compared for result in replays.values()) > 10 * (
        outside.total() - outside["random numbers"]
    )


@pytest.mark.parametrize(
    "wrong",
    [
        lambda x: x.tanh() * 1.0001,
        lambda x: x.tanh().astype("float64"),
        lambda x: x.tanh().unsqueeze(0),
        lambda x, y: None,
    ],
    ids=["value", "dtype", "shape", "signature"],
)
def test_a_planted_mistake_shows(transcripts, monkeypatch, wrong):
    assert not replay(transcripts["paddle.tanh"]).differences
    monkeypatch.setattr(reference, "tanh", wrong)
    assert replay(transcripts["paddle.tanh"]).differences


def test_a_missing_api_is_counted(transcripts, monkeypatch):
    monkeypatch.delattr(reference, "tanh")
    assert replay(transcripts["paddle.tanh"]).outside == {"tanh": 1}
