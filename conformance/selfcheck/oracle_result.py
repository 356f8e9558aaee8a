"""What an op's oracle makes of a call: its results, and the gradients that torch's autograd finds."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from inspect import Parameter
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np
import torch

import conformance.reference
from conformance.generate.case import Call, Case
from conformance.generate.inputs import Input, Values
from conformance.generate.objects import ObjectCase
from conformance.generate.random_result import NOTE
from conformance.judge.answer import widened
from conformance.nested import leaves, map_instances
from conformance.reference.backend import Torch
from conformance.reference.dtypes import HALVES
from conformance.reference.ops.creation.from_data import to_tensor
from conformance.reference.registry import OPS
from conformance.selfcheck.adapters import Oracle
from conformance.selfcheck.object_oracle import result_on_torch
from conformance.selfcheck.oracles import ORACLES
from conformance.worker.protocol import pack

# Paddle takes tensors for these, and torch only numbers.
_SEQUENCES = {"shape", "repeat_times", "axes", "starts", "ends", "strides", "perm"}
_NUMBERS = {"axis", "k", "shifts", "num_or_sections", "chunks", "start", "end", "step"}
# An oracle that raises one of these has no answer for the call.
_DECLINED = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def oracle_of(op: str) -> Oracle | None:
    names = [op, *(api.rpartition(".")[2] for api in (OPS[op].apis if op in OPS else [op]))]
    return next((ORACLES[name] for name in names if name in ORACLES), None)


class BothOrders(NamedTuple):
    """What torch's double backward gives."""

    grads: list[Values]
    second_grads: list[Values]  # for the sources, and then for the upstream gradients


@dataclass
class OracleResult:
    """The torch tensors that an oracle returned, and those of its inputs that need a gradient."""

    tensors: list[Any]
    sources: list[Any]

    @property
    def outputs(self) -> list[Values]:
        return [_on_host(tensor) for tensor in self.tensors]

    def grads(self, upstream: dict[int, Values]) -> Sequence[Values] | None:
        with suppress(*_DECLINED):
            targets = [self.tensors[position] for position in upstream]
            sent = [torch.tensor(values) for values in upstream.values()]
            return [
                _on_host(g) for g in torch.autograd.grad(targets, self.sources, sent, materialize_grads=True)
            ]
        return None

    def both_orders(
        self, upstream: dict[int, Values], directions: Sequence[Values | None]
    ) -> BothOrders | None:
        """Sends each of the `directions` into the gradient of its source."""
        with suppress(*_DECLINED):
            targets = [self.tensors[position] for position in upstream]
            sent = [torch.tensor(values, requires_grad=True) for values in upstream.values()]
            grads = torch.autograd.grad(
                targets, self.sources, sent, create_graph=True, materialize_grads=True
            )
            penalty: Any = sum(
                (torch.tensor(direction).conj() * grad).real.sum()
                for direction, grad in zip(directions, grads, strict=True)
                if direction is not None
            )
            second = torch.autograd.grad(penalty, [*self.sources, *sent], materialize_grads=True)
            return BothOrders(list(map(_on_host, grads)), list(map(_on_host, second)))
        return None


def run_oracle(case: Case) -> OracleResult | None:
    oracle = oracle_of(case.op)
    # An oracle takes only the plain form of a call.
    if oracle is None or (isinstance(case, Call) and (case.aliases or case.extras)):
        return None
    with Torch("cpu").settings(), warnings.catch_warnings(action="ignore"), suppress(*_DECLINED):
        if case.is_random:
            torch.manual_seed(0)
        tensors = {x: torch.tensor(x.wide, requires_grad=x.grad) for x in case.inputs.values()}
        if isinstance(case, ObjectCase):
            result = result_on_torch(case, {name: tensors[x] for name, x in case.inputs.items()}, oracle_of)
        elif isinstance(case, Call):
            result = _result_of_call(oracle, case, tensors)
        if case.is_random:
            result = _tested(case, result)
        outputs = [torch.as_tensor(tensor) for tensor in leaves(result)]
        return OracleResult(outputs, [tensor for x, tensor in tensors.items() if x.grad])
    return None


def _tested(case: Case, sample: Any) -> list[Values]:
    """Puts the oracle's sample through the lines with which the case tests a random result."""
    program, _, tests = case.code.partition(NOTE)
    scope: dict[str, Any] = {name: to_tensor(x.as_sent) for name, x in case.inputs.items()}
    scope |= {"paddle": conformance.reference, "np": np, "nan": nan, "inf": inf}
    if case.written_input:
        scope["out"] = scope[case.written_input].clone()
    exec(program, scope)
    if scope["out"].dtype in HALVES:
        raise ValueError("rounding a wider sample may carry it out of its range")
    scope["out"] = to_tensor(_on_host(sample), scope["out"].dtype)
    exec(tests, scope)
    return [widened(pack(output)).copy() for output in leaves(scope["out"])]


def _result_of_call(oracle: Oracle, call: Call, tensors: dict[Input, Any]) -> Any:
    parameters = OPS[call.op].signature.parameters
    given = {name: _argument(name, value, tensors) for name, value in call.arguments.items()}
    required = [given.pop(name) for name in list(given) if parameters[name].default is Parameter.empty]
    return oracle(*required, **given)


def _argument(name: str, value: Any, tensors: dict[Input, Any]) -> Any:
    if name in _SEQUENCES and isinstance(value, Input):
        return value.wide.reshape(-1).tolist()
    if name in _SEQUENCES | _NUMBERS:
        return map_instances(value, Input, lambda x: x.wide.squeeze().tolist())
    if name in ("x", "y") and isinstance(value, int | float | complex):
        return torch.tensor(value)
    return map_instances(value, Input, tensors.__getitem__)


def _on_host(tensor: Any) -> Values:
    return np.asarray(tensor.detach().resolve_conj().resolve_neg())
