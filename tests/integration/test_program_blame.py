"""Failing programs are shrunk, and put down to an op or to the fewest steps, on a release with planted faults."""

import pytest

from conformance.generate.object_notation import parse_witness
from conformance.generate.programs.program import CHAINS
from conformance.judge.expected import Expected
from conformance.releases.select import select
from conformance.run.client import Worker
from conformance.run.op_run import run_op
from conformance.run.session import ReleaseSession
from conformance.triage.summary import triage
from tools.fault_injection import python_with_fault

# sin is wrong only for a result of exp, and cos only for one of tanh. atan is always wrong.
FAULTS = """
import paddle

def spoil(first, second):
    true_first, true_second = getattr(paddle, first), getattr(paddle, second)
    made = []
    def first_op(x):
        made.append(true_first(x))
        return made[-1]
    setattr(paddle, first, first_op)
    setattr(paddle, second, lambda x: true_second(x) + float(any(x is y for y in made)))

spoil("exp", "sin")
spoil("tanh", "cos")
true_atan = paddle.atan
paddle.atan = lambda x: true_atan(x) + 1
"""
CHAINS_OF_OPS = [
    "square exp sin",
    "abs exp sin erf square",
    "sin exp tanh cos erf",  # It calls both exp and sin, and fails for another reason.
    "erf atan square",
    "erf square",
]


def chain(ops):
    lines = [f"# covers: {CHAINS}", "x1 = paddle.to_tensor([[0.3, -0.7], [1.1, 0.9]])"]
    last = "x1"
    for number, op in enumerate(ops.split(), 1):
        lines.append(f"v{number} = paddle.{op}({last})")
        last = f"v{number}"
    return Expected(parse_witness("\n".join([*lines, f"out = {last}"])))


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    [release] = select([f"faulty={python_with_fault(tmp_path_factory.mktemp('faults'), FAULTS)}"])
    with Worker(release.interpreter()) as worker:
        results = run_op(CHAINS, list(map(chain, CHAINS_OF_OPS)), {"faulty": ReleaseSession(worker)})
    assert results.problems == {}
    return {finding.id: finding for finding in triage([results], ["faulty"], []).findings}


def test_each_cause_is_one_finding(findings):
    assert sorted(findings) == [
        "atan-ordinary",
        "program-calls-cos-calls-tanh",
        "program-calls-exp-calls-sin",
    ]


def test_a_program_is_shrunk_to_the_fewest_steps(findings):
    finding = findings["program-calls-exp-calls-sin"]
    assert finding.witness.endswith("v1 = paddle.exp(x1)\nv2 = paddle.sin(v1)\nout = v2")
    assert finding.ops == ["paddle.exp", "paddle.sin", CHAINS]
    assert finding.observations["faulty"].cases == 2


def test_an_op_that_fails_alone_takes_the_blame(findings):
    assert findings["atan-ordinary"].witness.startswith("paddle.atan(")
