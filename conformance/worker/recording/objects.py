"""Remembers how layers and other objects were made, so that a call of one can be made again elsewhere."""

from __future__ import annotations

import uuid
from functools import reduce
from typing import Any, Mapping, NamedTuple, Sequence

from conformance.worker.recording.calls import Invocation, LayerCall
from conformance.worker.recording.capture import Capture

# An object holds only a token. A copy of it then has the same one, and a pickle of it needs nothing of ours.
_TOKEN = "_conformance_token"
_CHANGED_BY_PADDLE = frozenset({"training", "_dtype", "_built", "_casted_by_pure_fp16", "_full_name"})
_SIMPLE = (type(None), bool, int, float, str)


class Made(NamedTuple):
    """What is known of an object since its constructor returned."""

    constructor: Invocation
    members: Sequence[str]  # the keys of a layer's tensors
    options: Sequence[str]  # the names of its attributes that hold plain values
    snapshots: set[str]  # of those, as Paddle's own code has left them


class Objects:
    """The objects of Paddle's that the script has made."""

    def __init__(self) -> None:
        self._made: dict[str, Made] = {}

    def remember(self, instance: Any, constructor: Invocation) -> None:
        options = [name for name, value in vars(instance).items() if _is_simple(value)]
        token = vars(instance)[_TOKEN] = uuid.uuid4().hex
        self._made[token] = Made(
            constructor, _members(instance), sorted({*options} - _CHANGED_BY_PADDLE), set()
        )
        self.accept_options(instance)

    def made(self, instance: Any) -> Made | None:
        return self._made.get(getattr(instance, "__dict__", {}).get(_TOKEN, ""))

    def constructor_of(self, instance: Any) -> Invocation | None:
        made = self.made(instance)
        return made.constructor if made else None

    def accept_options(self, instance: Any) -> None:
        """Some layers change their own options in the forward pass."""
        if made := self.made(instance):
            made.snapshots.add(self._snapshot(instance))

    def is_as_made(self, layer: Any) -> bool:
        """Whether the constructor still tells all about a layer but its tensors."""
        made = self.made(layer)
        return (
            made is not None
            and self._snapshot(layer) in made.snapshots
            and all(hasattr(_member(layer, key), "stop_gradient") for key in made.members)
            and all(self._is_plain_part(part, layer) for part in layer.children())
        )

    def layer_call(
        self,
        capture: Capture,
        layer: Any,
        args: Sequence[Any],
        keywords: Mapping[str, Any],
        is_composite: bool,
    ) -> LayerCall:
        made = self._made[vars(layer)[_TOKEN]]
        state = {key: capture.tensor(_member(layer, key)) for key in made.members}
        forward = capture.invocation("layer", args, keywords)
        return LayerCall(made.constructor, forward, state, bool(layer.training), is_composite)

    def tensors_of(self, layer: Any) -> list[Any]:
        return [_member(layer, key) for key in self._made[vars(layer)[_TOKEN]].members]

    def _is_plain_part(self, part: Any, whole: Any) -> bool:
        has_hooks = part._forward_pre_hooks or part._forward_post_hooks
        is_changed = has_hooks or "forward" in vars(part) or not is_paddles(part)
        return not is_changed and part.training == whole.training and self.is_as_made(part)

    def _snapshot(self, instance: Any) -> str:
        options = [vars(instance).get(name) for name in self._made[vars(instance)[_TOKEN]].options]
        parts = [
            (name, self.constructor_of(part)) for name, part in vars(instance).get("_sub_layers", {}).items()
        ]
        return repr([[value if _is_simple(value) else id(value) for value in options], parts])


def is_paddles(instance: Any) -> bool:
    """Whether the class is Paddle's own, and not one that the user has derived from it."""
    return type(instance).__module__.startswith("paddle.")


def _is_simple(value: Any) -> bool:
    return all(map(_is_simple, value)) if isinstance(value, (list, tuple)) else isinstance(value, _SIMPLE)


def _members(instance: Any) -> list[str]:
    """A tensor with two keys, as those of an LSTM have, counts under the first."""
    if not hasattr(instance, "_sub_layers"):
        return []
    keys: dict[int, str] = {}
    for key, tensor in instance.state_dict().items():
        keys.setdefault(id(tensor), key)
    return list(keys.values())


def _member(layer: Any, key: str) -> Any:
    """It may have stopped being a parameter, as a weight does under `weight_norm`."""
    return reduce(lambda owner, name: getattr(owner, name, None), key.split("."), layer)
