"""Writes to a view, followed by a backward pass through its base.

Whether a call gives a view or a copy has changed between releases. Either way, the gradient of the base has to agree with
its elements, and that is what a case observes.
"""

from collections.abc import Iterator

from conformance.generate.case import Scenario

# Each keeps the base a multiple of `x`, element by element.
_WRITES = {
    "paddle.Tensor.scale_": "view.scale_(5.0)",
    "paddle.Tensor.multiply_": "view.multiply_(paddle.full(view.shape, 3.0))",
    "paddle.Tensor.zero_": "view.zero_()",
    "paddle.Tensor.__setitem__": "view[0] = 0.0",
}
_VIEWS = {
    "paddle.Tensor.__getitem__": ["base[0]", "base[:, 1]", "base[1:, ::2]"],
    "paddle.reshape": ["paddle.reshape(base, [3, 2])"],
    "paddle.flatten": ["paddle.flatten(base)"],
    "paddle.unsqueeze": ["paddle.unsqueeze(base, 1)"],
    "paddle.transpose": ["paddle.transpose(base, [1, 0])"],
    "paddle.diagonal": ["paddle.diagonal(base)"],
    "paddle.split": ["paddle.split(base, 3, 1)[1]"],
    "paddle.view": ["paddle.view(base, [6])"],
    "paddle.as_strided": ["paddle.as_strided(base, [2, 2], [3, 1])"],
}
_LABELS = frozenset({"write-through-view"})
_SCRIPT = """\
x = paddle.to_tensor([[1.0, -2.0, 3.0], [4.0, 5.0, -6.0]], stop_gradient=False)
base = x * 2
view = {view}
{write}
base.sum().backward()
# Each element of base is a multiple of that of x, so the difference is zero.
out = base.numpy() - x.numpy() * np.array(x.grad)"""


def writes_through_views(op: str) -> Iterator[Scenario]:
    """Yields the cases in which `op` does the writing."""
    for write_api, write in _WRITES.items():
        for view_api, views in _VIEWS.items():
            for view in views:
                script = _SCRIPT.format(view=view, write=write)
                caption = f"view = {view}; {write}; base.sum().backward()"
                case = Scenario((write_api, view_api), script, labels=_LABELS, caption=caption)
                if case.op == op:
                    yield case
