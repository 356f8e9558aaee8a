"""The examples in the contract release's docstrings do the same on it and on the reference.

Where a statement needs an API outside the engine, such as `paddle.rand`, the reference is handed the tensors
that it left on Paddle, so that the rest of the example still counts. `pytest -s` prints the tally.
"""

import pickle
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from types import ModuleType, SimpleNamespace

import docstring_examples
import numpy as np
import pytest

from conformance import reference
from conformance.judge.expected import distance, dtype_of, widened
from conformance.judge.noise import relative_error
from conformance.reference.dtypes import INEXACT
from conformance.reference.registry import OP_OF_API
from conformance.releases.select import select
from conformance.worker.execute import unpack

pytestmark = pytest.mark.xdist_group("docstrings")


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
    command = [*python.command, docstring_examples.__file__, path, *OP_OF_API, *methods, "paddle.grad"]
    done = subprocess.run(command, env=python.environment, cwd=path.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return pickle.loads(path.read_bytes())


def replay(transcript):
    session, found, undefined = docstring_examples.Session(reference), Replay(), False
    for statement, theirs in transcript:
        if "error" in theirs:
            found.outside["what Paddle's CPU build refuses"] += 1
            break
        try:
            ours = session.run(statement)
        except Exception as error:
            if api := lacking(error, undefined):
                found.outside[api] += 1
                undefined = True
            else:
                found.differences.append((statement, f"the reference raises {error!r}"))
        else:
            # A variable that keeps its value on one side only is no change there.
            names = sorted({*ours["changed"], *theirs["changed"]})
            pairs = [(session.variables.get(name), theirs["variables"].get(name)) for name in names]
            pairs += [(ours["printed"], theirs["printed"])] * bool(ours["printed"] or theirs["printed"])
            found.compared += len(pairs)
            if not (problems := [it for pair in pairs if (it := difference(*pair))]):
                continue
            found.differences.append((statement, problems[0]))
        session.scope.update({name: revived(value) for name, value in theirs["changed"].items()})
        session.changes()
    if hasattr(reference, "disable_static"):
        reference.disable_static()
    return found


def lacking(error, undefined):
    """The API outside the engine that an error is about, if any."""
    if isinstance(error, AttributeError) and error.__traceback__ and raised_in_example(error):
        if isinstance(error.obj, ModuleType | SimpleNamespace | reference.Tensor):
            return error.name
    if isinstance(error, ImportError):
        return error.name_from
    return "what such a statement defines" if isinstance(error, NameError) and undefined else None


def raised_in_example(error):
    frame = error.__traceback__
    while frame.tb_next:
        frame = frame.tb_next
    return frame.tb_frame.f_code.co_filename in ("<example>", docstring_examples.__file__)


def revived(value):
    if isinstance(value, list):
        return [revived(item) for item in value]
    array = unpack(value["packed"]).copy()
    if value["stop_gradient"] is None:
        return array
    return reference.to_tensor(array, stop_gradient=value["stop_gradient"])


def difference(ours, theirs):
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return next(filter(None, map(difference, ours, theirs)), None)
    if not (isinstance(ours, dict) and isinstance(theirs, dict) and agree(ours["packed"], theirs["packed"])):
        return f"the reference has {shown(ours)}, and Paddle {shown(theirs)}"
    return None


def agree(ours, theirs):
    if ours == theirs or ours[:2] != theirs[:2] or dtype_of(ours) not in INEXACT:
        return ours == theirs
    values = widened(ours)
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    with np.errstate(invalid="ignore"):
        return (distance(values, widened(theirs)) <= largest * relative_error(dtype_of(ours))).all()


def shown(value):
    if isinstance(value, dict):
        return f"{dtype_of(value['packed'])} {widened(value['packed']).tolist()}"[:200]
    return value and [shown(item) for item in value]


def test_examples_do_the_same_on_the_reference(transcripts):
    replays = {api: replay(transcript) for api, transcript in transcripts.items()}
    outside = sum((it.outside for it in replays.values()), Counter())
    print(
        f"\n{len(replays)} docstrings, {sum(map(len, transcripts.values()))} statements,"
        f" {sum(it.compared for it in replays.values())} values compared."
        f"\n{outside.total()} statements need more than the engine: {dict(outside.most_common())}"
        f"\nNothing compared: {[api for api, it in replays.items() if not it.compared]}"
    )
    unexplained = [
        f"{api}: {statement}  {problem}"
        for api, it in replays.items()
        for statement, problem in it.differences
    ]
    assert not unexplained, "\n".join(unexplained)
