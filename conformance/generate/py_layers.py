"""Generated scenarios for `PyLayer`: each kind of function, differentiated in each way."""

from collections.abc import Iterator
from itertools import product
from textwrap import indent
from typing import NamedTuple

import numpy as np

from conformance.generate.case import Scenario
from conformance.generate.inputs import Input

API = "paddle.autograd.PyLayer"


class _Function(NamedTuple):
    """A PyLayer of the tensors `a` and `b` with the outputs `p` and `q`. No gradient is the true one."""

    forward: str
    backward: str
    uses: str = "p * 2 + q"  # what the loss is made of
    call: str = "a, b"
    frozen: str = ""  # the input that stops gradients


_BOTH = "return a * b, a + b"
_LINEAR = "return dp * 3 + dq, dp - dq * 5"
_FUNCTIONS = {
    "": _Function(_BOTH, _LINEAR),
    "tensors-are-saved": _Function(
        f"ctx.save_for_backward(a, b)\n{_BOTH}", "a, b = ctx.saved_tensor()\nreturn dp * b * 3, dq * a"
    ),
    "a-result-is-saved": _Function(
        "p = a * b\nctx.save_for_backward(p)\nreturn p, a + b", "(p,) = ctx.saved_tensor()\nreturn dp * p, dq"
    ),
    "a-number-is-passed": _Function(f"ctx.k = k\n{_BOTH}", "return dp * ctx.k, dq", call="a, b, k=7.0"),
    "an-output-is-unused": _Function(_BOTH, _LINEAR, uses="q"),
    "gradients-are-not-materialized": _Function(
        f"ctx.set_materialize_grads(False)\n{_BOTH}", "return dp * (3 if dq is None else 5), dp", uses="p"
    ),
    "an-output-is-not-differentiable": _Function(
        "q = a + b\nctx.mark_non_differentiable(q)\nreturn a * b, q", _LINEAR, uses="p"
    ),
    "an-output-is-of-integers": _Function(
        'return a * b, (a + b).astype("int64")', "return dp * 3, dp", uses="p"
    ),
    "an-input-is-returned": _Function("ctx.mark_not_inplace(a)\nreturn a, a + b", _LINEAR),
    "an-input-stops-gradients": _Function(_BOTH, "return dp * 3 + dq, None", frozen="b"),
    "an-input-is-passed-twice": _Function(_BOTH, _LINEAR, call="a, a", frozen="b"),
    "the-inputs-are-results": _Function(_BOTH, _LINEAR, call="a * 2, a * b"),
    "a-list-is-returned": _Function("return [a * b, a + b]", _LINEAR),
}
_WAYS = {
    "": "loss.backward()\nout += [{gradients}]",
    "backward-runs-twice": "loss.backward(retain_graph=True)\nloss.backward()\nout += [{gradients}]",
    "grad-is-called": "out += [g.numpy() for g in paddle.grad([loss], [{inputs}])]",
    "grad-is-called-for-one-input": "out.append(paddle.grad([loss], [a])[0].numpy())",
}
_SCRIPT = """\
class Custom(paddle.autograd.PyLayer):
    @staticmethod
    def forward(ctx, a, b{more}):
{forward}

    @staticmethod
    def backward(ctx, dp, dq):
{backward}

a, b = x.detach(), y.detach()
{unfreezing} = False
p, q = Custom.apply({call})
out = [p.numpy(), q.numpy(), p.stop_gradient]
loss = ({uses}).sum()
{differentiation}"""


def py_layers() -> Iterator[Scenario]:
    tensors = {
        "x": Input(np.array([[0.75, 1.25], [2, 3]], "float32")),
        "y": Input(np.array([[4, 0.25], [1.75, 5]], "float32")),
    }
    for (kind, function), (way, differentiation) in product(_FUNCTIONS.items(), _WAYS.items()):
        inputs = [name for name in "ab" if name != function.frozen]
        script = _SCRIPT.format(
            more=", k" if "k=" in function.call else "",
            forward=indent(function.forward, " " * 8),
            backward=indent(function.backward, " " * 8),
            unfreezing=" = ".join(f"{name}.stop_gradient" for name in inputs),
            call=function.call,
            uses=function.uses,
            differentiation=differentiation.format(
                inputs=", ".join(inputs), gradients=", ".join(f"{name}.gradient()" for name in inputs)
            ),
        )
        yield Scenario((API,), script, tensors, frozenset({kind, way} - {""}))
