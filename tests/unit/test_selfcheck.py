"""selfcheck passes a right op, and catches each kind of mistake planted in one."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from conformance import reference
from conformance.cli import main
from conformance.generate.draw import DOMAINS, Domain, Draw
from conformance.generate.grid import grid
from conformance.generate.inputs import Input
from conformance.reference.backend import xp
from conformance.reference.builders import elementwise
from conformance.reference.dtypes import FLOATS
from conformance.reference.modules import MODULES
from conformance.reference.registry import OP_OF_API, OPS
from conformance.selfcheck.audit import audit, sample
from conformance.selfcheck.checks import Check
from conformance.selfcheck.oracles import ORACLES

CUBE = "paddle.planted"


@pytest.fixture
def plant(monkeypatch):
    """Registers an op that is meant to be the cube, with torch's as its oracle."""

    def register(
        value=lambda x: x * x * x, grad=lambda g, out, x: 3 * g * x * x, oracle=lambda x: x**3, x=Draw.tensor
    ):
        @elementwise(FLOATS, grad, method=False)
        def planted(x):
            return value(x)

        monkeypatch.setitem(DOMAINS, CUBE, Domain(lambda d: {"x": x(d)}))
        if oracle:
            monkeypatch.setitem(ORACLES, "planted", oracle)

    yield register
    del OPS[CUBE], OP_OF_API[CUBE], reference.planted


def around_zero(draw):
    return Input(np.array([-1.5, 0.0, 2.0]))


def failed_checks():
    return {failure.check for failure in audit(CUBE).failures}


def test_a_right_op_passes_every_check(plant):
    plant()
    found = audit(CUBE)
    assert found.failures == []
    assert all(found.compared[check] >= 10 for check in set(Check) - {Check.SECOND_ORDER})
    assert found.compared[Check.SECOND_ORDER] >= 1


def test_another_second_derivative_is_caught(plant):
    plant(oracle=lambda x: x**3 + (x - x.detach()).nan_to_num() ** 2)
    assert failed_checks() == {Check.SECOND_ORDER}


def test_a_slightly_wrong_value_is_caught(plant):
    plant(value=lambda x: x * x * x * (1 + 1e-9))
    assert failed_checks() - {Check.SECOND_ORDER} == {Check.VALUES}


def test_a_wrong_gradient_rule_is_caught_twice(plant):
    plant(grad=lambda g, out, x: 3.001 * g * x * x)
    assert failed_checks() == {Check.AUTOGRAD, Check.DIFFERENCES}


def test_a_wrong_gradient_rule_is_caught_without_an_oracle(plant):
    plant(grad=lambda g, out, x: 3 * x * x, oracle=None)
    assert failed_checks() == {Check.DIFFERENCES}


def test_backends_that_differ_are_caught(plant):
    plant(value=lambda x: x * x * x + torch.is_tensor(x))
    assert failed_checks() == {Check.BACKENDS}


def test_an_error_on_one_backend_is_caught(plant):
    plant(value=lambda x: (x * x * x).copy())
    assert "on torch, the reference failed" in audit(CUBE).failures[0].problem


def test_mathematics_outranks_a_wrong_gradient_of_torch(plant):
    plant(value=lambda x: 2 * x, grad=lambda g, out, x: 2 * g, oracle=lambda x: x + x.detach(), x=around_zero)
    assert failed_checks() == set()


def test_any_subgradient_passes_at_a_kink(plant):
    plant(value=abs, grad=lambda g, out, x: xp.where(x < 0, -g, g), oracle=torch.abs, x=around_zero)
    assert failed_checks() == set()


def test_an_oracle_that_never_answers_is_a_failure(plant):
    plant(oracle=lambda x, y: x**y)
    assert [failure.problem for failure in audit(CUBE).failures] == ["the oracle answers no call"]


def test_the_command_fails_with_a_witness(plant, capsys):
    plant(value=lambda x: x * x)
    assert main(["selfcheck", "--op", "planted", "--format", "json"]) == 1
    printed = capsys.readouterr()
    assert json.loads(printed.out)["ops"][0]["failures"][0]["call"].startswith(f"{CUBE}(paddle.to_tensor(")
    assert f"FAILED {CUBE}, values" in printed.err


def test_the_command_lists_ops_without_an_oracle(plant, capsys):
    plant(oracle=None)
    assert main(["selfcheck", "--op", "planted"]) == 0
    assert f"No oracle: {CUBE}." in capsys.readouterr().err


def test_the_sample_is_a_fixed_part_of_the_grid():
    op = OPS["paddle.sum"]
    keys = [call.key for call in sample(op)]
    assert keys == [call.key for call in sample(op)]
    assert set(keys) < {call.key for call in grid(op)}


def test_every_oracle_belongs_to_an_op():
    apis = [f"{module}.{name}" for module in MODULES for name in vars(MODULES[module])] + list(OP_OF_API)
    assert set(ORACLES) - {*apis, *(api.rpartition(".")[2] for api in apis)} == set()


@pytest.mark.parametrize("op", ["paddle.clip", "paddle.polar", "paddle.uniform", "paddle.vander"])
def test_an_oracle_that_works_around_torch_agrees_with_the_reference(op):
    assert audit(op).failures == []


def test_cuda_is_refused_without_a_gpu(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert main(["selfcheck", "--device", "cuda"]) == 2
    assert "no usable GPU" in capsys.readouterr().err


def selfcheck_without(*modules):
    script = f"""
import sys
sys.modules.update(dict.fromkeys({modules}))
from conformance.cli import main
sys.exit(main(["selfcheck", "--op", "sum"]))
"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_it_needs_no_paddle_installer_or_hypothesis():
    done = selfcheck_without("paddle", "uv", "rattler", "hypothesis")
    assert done.returncode == 0, done.stderr


def test_it_asks_for_torch():
    done = selfcheck_without("torch")
    assert done.returncode == 2
    assert done.stderr == "conformance: selfcheck needs torch. Install it with `pip install torch`.\n"
