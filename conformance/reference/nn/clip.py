"""The ways in which an optimizer limits gradients before it uses them."""

from collections.abc import Sequence

from conformance.reference.backend import Array, xp
from conformance.reference.classes import api_class
from conformance.reference.contract import require
from conformance.reference.dtypes import rounded
from conformance.reference.tensor import Tensor

ParamsGrads = Sequence[tuple[Tensor, Tensor | None]]

_clip = api_class(module="paddle.nn")


class GradientClipBase:
    """Takes pairs of a parameter and its gradient, and returns those that have one, with the gradient clipped."""

    def __call__(self, params_grads: ParamsGrads) -> list[tuple[Tensor, Tensor]]:
        pairs = [(param, grad) for param, grad in params_grads if grad is not None]
        chosen = [index for index, (param, _) in enumerate(pairs) if getattr(param, "need_clip", True)]
        with xp.settings():
            clipped = self._clipped([pairs[index][1].array for index in chosen])
        for index, array in zip(chosen, clipped, strict=True):
            param, grad = pairs[index]
            pairs[index] = param, Tensor(rounded(array, grad.dtype), grad.dtype)
        return pairs

    def _clipped(self, grads: list[Array]) -> list[Array]:
        raise NotImplementedError


@_clip
class ClipGradByValue(GradientClipBase):
    def __init__(self, max: float, min: float | None = None) -> None:
        require(max > 0 if min is None else min <= max, "empty range")
        self.max, self.min = float(max), float(-max if min is None else min)

    def _clipped(self, grads: list[Array]) -> list[Array]:
        return [xp.clip(grad, self.min, self.max) for grad in grads]


@_clip
class ClipGradByNorm(GradientClipBase):
    def __init__(self, clip_norm: float) -> None:
        self.clip_norm = float(clip_norm)

    def _clipped(self, grads: list[Array]) -> list[Array]:
        return [_within_norm([grad], self.clip_norm)[0] for grad in grads]


@_clip
class ClipGradByGlobalNorm(GradientClipBase):
    def __init__(
        self, clip_norm: float, group_name: str = "default_group", auto_skip_clip: bool = False
    ) -> None:
        self.clip_norm, self.group_name, self.auto_skip_clip = float(clip_norm), group_name, auto_skip_clip

    def _clipped(self, grads: list[Array]) -> list[Array]:
        return _within_norm(grads, self.clip_norm) if grads else []


def _within_norm(grads: list[Array], limit: float) -> list[Array]:
    """Scales all the gradients alike, so that their joint norm is at most `limit`."""
    norm = xp.sqrt(sum(xp.sum(grad * grad) for grad in grads))
    return grads if norm <= limit else [grad * (limit / norm) for grad in grads]
