"""Runs the script of a program on the reference, and watches each step and each decision."""

import ast
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from math import inf, nan
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

import conformance.reference
from conformance.generate.case import Call
from conformance.generate.inputs import Input, Values
from conformance.generate.notation import call_of
from conformance.generate.programs.steps import step_of
from conformance.nested import instances_in, map_instances
from conformance.reference import contract
from conformance.reference.backend import NumPy, using, xp
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import OP_OF_API
from conformance.reference.tensor import Tensor, grad

_MOST_ROUNDS = 12  # of all loops and functions together
_MARGIN = 0.02  # A value lies at least this far from its threshold, as a share of the larger of the two.
_LARGEST = 1e4
_MOST_ELEMENTS = 1500


class Unsound(Exception):
    """The program has no single right answer that rounding leaves alone."""


class Performed(NamedTuple):
    """A step that has run, with its arguments as they were."""

    line: int
    api: str
    is_assigned: bool  # whether its result was given a name
    operands: list[Any]
    keywords: dict[str, Any]

    def call(self, is_eager: bool) -> Call:
        """The case of a call in place drops the result. Where that is not eager, the plain op is more like this step."""
        api = (
            OP_OF_API[self.api].name
            if self.is_assigned and is_in_place(self.api) and not is_eager
            else self.api
        )
        return call_of(api, *self.operands, **self.keywords)


class Trial:
    """One run of a script. With `is_contrary`, each `if` goes the other way, since a compiler sees both."""

    def __init__(
        self, inputs: Mapping[str, Input], interpretation: int = 0, is_contrary: bool = False
    ) -> None:
        self.interpretation = interpretation
        self.is_contrary = is_contrary
        self.rounds = 0
        self.steps: list[Performed] = []
        self.scope: dict[str, Any] = {"paddle": conformance.reference, "np": np, "nan": nan, "inf": inf}
        self.scope |= {"_step": self._step, "_compared": self._compared, "_branch": self._branch}
        self.scope["_round"] = self._round
        self.inputs: dict[Tensor, Input] = {}
        for name, x in inputs.items():
            self.declare(name, x)

    def declare(self, name: str, x: Input) -> None:
        with using(NumPy()):
            tensor = self.scope[name] = Tensor(xp.from_host(x.wide), x.dtype)
        tensor.stop_gradient = not x.grad
        self.inputs[tensor] = x

    def run(self, script: str, backward: bool = False) -> list[Values]:
        """Returns the elements of `out`, and with `backward` the gradients too. It raises `Unsound`."""
        with using(NumPy()), contract.interpretation(self.interpretation) as freedom:
            try:
                exec(_instrumented(script), self.scope)
                results = instances_in(self.scope.get("out"), Tensor)
                results += self._gradients(results) if backward else []
            except Exception as error:  # Shrinking leaves names unbound, and makes arguments invalid.
                raise Unsound(str(error)) from None
        reasons = [freedom.unspecified, freedom.may_refuse, freedom.open_elements, freedom.optional_gradient]
        if reason := next(filter(None, reasons), None):
            raise Unsound(reason)
        if any(_has_ties(result.array) for result in results) and freedom.validators:
            raise Unsound(freedom.validators[0].reason)
        if not all(map(is_moderate, results)):
            raise Unsound("a result is extreme")
        return [result.array for result in results]

    def value(self, name: str) -> Input:
        """A variable as it stands now."""
        return self._as_input(self.scope[name])

    def _gradients(self, outputs: list[Tensor]) -> list[Tensor]:
        targets = [output for output in outputs if not output.stop_gradient]
        sources = [tensor for tensor in self.inputs if not tensor.stop_gradient]
        if not targets:
            return []
        weights = [Tensor(np.resize([0.5, -1.25, 2.0, 0.75, 1.5], y.shape), y.dtype) for y in targets]
        return [found for found in grad(targets, sources, weights, allow_unused=True) if found is not None]

    def _as_input(self, tensor: Tensor) -> Input:
        is_parameter = tensor in self.inputs and self.inputs[tensor].is_parameter
        values = tensor.array.astype(tensor.dtype.storage)
        return Input(values, grad=not tensor.stop_gradient, is_parameter=is_parameter)

    def _step(self, line: int, api: str, is_assigned: bool, /, *operands: Any, **keywords: Any) -> None:
        if not all(map(is_moderate, instances_in([*operands, *keywords.values()], Tensor))):
            raise Unsound("an operand is extreme")
        named = {name: map_instances(value, Tensor, self._as_input) for name, value in keywords.items()}
        self.steps.append(
            Performed(line, api, is_assigned, map_instances(list(operands), Tensor, self._as_input), named)
        )

    def _compared(self, value: Any, threshold: Any) -> Any:
        if isinstance(value, Tensor) and value.size == 1:
            left, right = float(value), float(threshold)
            if not abs(left - right) >= _MARGIN * max(abs(left), abs(right), 1):
                raise Unsound("a decision is close")
        return value

    def _branch(self, condition: Any) -> bool:
        return bool(condition) is not self.is_contrary

    def _round(self) -> None:
        self.rounds += 1
        if self.rounds > _MOST_ROUNDS:
            raise Unsound("a loop takes too many rounds")


def is_moderate(tensor: Tensor) -> bool:
    """Whether a value is of a kind that every release has: finite, not empty, and with an axis."""
    return bool(tensor.ndim and 0 < tensor.size <= _MOST_ELEMENTS and np.abs(tensor.array).max() < _LARGEST)


def _has_ties(values: Values) -> bool:
    return len(np.unique(values)) < values.size


@lru_cache(maxsize=256)
def _instrumented(script: str) -> CodeType:
    return compile(ast.fix_missing_locations(_Instrument().visit(ast.parse(script))), "<program>", "exec")


class _Instrument(ast.NodeTransformer):
    """Adds the calls by which a `Trial` watches."""

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        match node:
            case ast.Compare(left, _, [threshold]):
                node.left = _hook("_compared", left, deepcopy(threshold))
            case ast.If(test) | ast.IfExp(test):
                node.test = _hook("_branch", test)
            case ast.For(body=body) | ast.While(body=body) | ast.FunctionDef(body=body):
                body.insert(0, ast.Expr(_hook("_round")))
            case ast.stmt() if step := step_of(node):
                line, api = ast.Constant(node.lineno), ast.Constant(step.api)
                watch = _hook("_step", line, api, ast.Constant(bool(step.results)), *step.operands)
                watch.keywords = list(step.keywords)
                return [ast.Expr(watch), node]
        return node


def _hook(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
