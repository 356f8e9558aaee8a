"""The patterns that the passes of a Predictor fuse into one op, and their near misses, which they must leave alone.

A pattern is a line of words. Each word names an op, or one of the pieces here, and adds its step after the last.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from conformance.generate.programs.builder import Builder
from conformance.generate.programs.chains import Recipe
from conformance.generate.programs.program import Program
from conformance.generate.shapes import Shape
from conformance.reference.registry import OP_OF_API

_GENERAL = "with strides, padding, groups and a bias"
_ACTIVATIONS = [
    *("relu", "relu6", "leaky_relu", "gelu", "sigmoid", "tanh", "swish", "hardswish", "hardsigmoid"),
    *("mish", "clip", "abs", "softplus", "elu"),
]
# The op of each convolution, and the choices of its domain.
_CONVOLUTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "conv": ("conv2d", {}),
    "biased-conv": ("conv2d", {_GENERAL: True, "channels": (1, 2, 3)}),
    "grouped-conv": ("conv2d", {_GENERAL: True}),
    "depthwise-conv": ("conv2d", {"channels": (3, 1, 1)}),
    "pointwise-conv": ("conv2d", {"kernel": (1, 1)}),
    "transposed-conv": ("conv2d_transpose", {}),
    "biased-transposed-conv": ("conv2d_transpose", {_GENERAL: True}),
    "conv1d": ("conv1d", {_GENERAL: True}),
    "conv3d": ("conv3d", {"channels": (1, 2, 2)}),
}
_PRODUCTS: dict[str, tuple[str, dict[str, Any]]] = {
    "matmul": ("matmul", {}),
    "batched-matmul": ("matmul", {"batches": ((2,), (2,))}),
    "broadcast-matmul": ("matmul", {"batches": ((2,), ())}),
    "heads-matmul": ("matmul", {"batches": ((2, 3), (2, 3))}),
    "transposed-matmul": ("matmul", {"batches": ((2,), (2,)), "transposes": (False, True)}),
    "linear": ("linear", {}),
    "batched-linear": ("linear", {"batch": (3, 2)}),
}
_AFTER_EVERY_CONV = ["batch_norm", "bias", "residual relu"]
_AFTER_CONV = [
    *("bias batch_norm", "bias relu", "bias residual", "batch_norm relu", "batch_norm residual relu"),
    *("residual", "reversed-residual", "broadcast-residual", "wider-residual", "row-bias", "full-bias"),
    *("gain bias", "scale", "tap batch_norm", "tap relu", "tap residual", "concat relu", "twin"),
    *("batch_norm batch_norm", "relu tanh"),
]
_AFTER_EVERY_PRODUCT = ["scale", "row-bias", "residual", "broadcast-residual", "wider-residual", "swap"]
_AFTER_PRODUCT = [
    *("relu tanh", "row-bias gelu tanh"),
    *("row-bias relu", "row-bias gelu", "row-bias residual layer_norm", "full-bias", "reversed-residual"),
    *("shifted-scale", "scale softmax", "scale row-bias", "tap row-bias", "tap scale", "unsqueeze", "twin"),
]
_OTHER_CONV_PATTERNS = [
    *("image pad conv", "image scale conv", "image batch_norm relu", "image batch_norm residual relu"),
    *("image conv relu max_pool2d", "image conv bias relu avg_pool2d", "image group_norm silu"),
]
_OTHER_MATMUL_PATTERNS = [
    *("tokens scale product", "tokens shifted-scale product", "tokens swap product", "tokens swap swap"),
    *("tokens split-heads swap-heads product", "heads-matmul swap-heads merge-heads"),
    *("tokens flatten weights row-bias", "tokens unsqueeze squeeze weights", "tokens residual layer_norm"),
    *("tokens swap unsqueeze", "tokens swap flatten", "tokens softplus tanh"),
    *("tokens scale scale", "tokens shifted-scale shifted-scale"),
    *("tokens residual relu", "tokens gain gelu", "tokens residual scale", "tokens row-bias sigmoid"),
    "heads-matmul scale residual softmax product",
]


@dataclass
class _Model:
    """Follows the last value of a model that is being written."""

    builder: Builder
    is_channels_last: bool
    last: str | None = None
    taps: tuple[str, ...] = ()  # the earlier values that are returned too

    @property
    def shape(self) -> Shape:
        assert self.last
        return self.builder.shape(self.last)

    @property
    def per_channel(self) -> Shape:
        axis = len(self.shape) - 1 if self.is_channels_last else 1
        return tuple(length if index == axis else 1 for index, length in enumerate(self.shape))

    def add(self, word: str) -> None:
        if word in _PIECES:
            _PIECES[word](self)
        else:
            self.call(*(_CONVOLUTIONS | _PRODUCTS).get(word, (word, {})))

    def call(self, name: str, given: dict[str, Any]) -> None:
        op = OP_OF_API.get(f"paddle.nn.functional.{name}") or OP_OF_API[f"paddle.{name}"]
        given = {"channels last": self.is_channels_last, "mode of use": (False, None)} | given
        [self.last, *_] = self.builder.apply(op.name, self.last, given=given)

    def start(self, shape: Shape) -> None:
        self.last = self.builder.input(shape)

    def combine(self, form: str, shape: Shape, is_parameter: bool = False) -> None:
        """`form` has the last value as {0}, and a new tensor as {1}."""
        self.last = self.builder.assign(form.format(self.last, self.builder.input(shape, is_parameter)))

    def permute(self, first: int, second: int) -> None:
        order = list(range(len(self.shape)))
        order[first], order[second] = order[second], order[first]
        self.call("transpose", {"perm": order})

    def pad(self) -> None:
        layout = ', data_format="NHWC"' if self.is_channels_last else ""
        self.last = self.builder.assign(f"paddle.nn.functional.pad({self.last}, [1, 0, 2, 1]{layout})")

    def tap(self) -> None:
        assert self.last
        self.taps += (self.last,)

    def twin(self) -> None:
        """Adds the result of the last step on another input, with the same weights."""
        name, _, expression = self.builder.lines[-1].partition(" = ")
        other = self.builder.input(self.builder.shape("x1"))
        self.last = self.builder.assign(f"{name} + {self.builder.assign(expression.replace('x1', other, 1))}")


_PIECES: dict[str, Callable[[_Model], None]] = {
    "image": lambda model: model.start((2, 4, 5, 4) if model.is_channels_last else (2, 4, 4, 5)),
    "tokens": lambda model: model.start((2, 3, 4)),
    "bias": lambda model: model.combine("{} + {}", model.per_channel, is_parameter=True),
    "gain": lambda model: model.combine("{} * {}", model.per_channel, is_parameter=True),
    "row-bias": lambda model: model.combine("{} + {}", model.shape[-1:], is_parameter=True),
    "full-bias": lambda model: model.combine("{} + {}", model.shape, is_parameter=True),
    "residual": lambda model: model.combine("{} + {}", model.shape),
    "reversed-residual": lambda model: model.combine("{1} + {0}", model.shape),
    "broadcast-residual": lambda model: model.combine("{} + {}", (*model.shape[:-1], 1)),
    "wider-residual": lambda model: model.combine("{} + {}", (2, *model.shape)),
    "concat": lambda model: model.combine("paddle.concat([{}, {}], axis=1)", model.shape),
    "weights": lambda model: model.combine("paddle.matmul({}, {})", (model.shape[-1], 3), is_parameter=True),
    "product": lambda model: model.combine("paddle.matmul({}, {})", (*model.shape[:-2], model.shape[-1], 2)),
    "shifted-scale": lambda model: model.call("scale", {"scale": 1.5, "bias": 0.5}),
    "swap": lambda model: model.permute(-1, -2),
    "swap-heads": lambda model: model.permute(1, 2),
    "split-heads": lambda model: model.call("reshape", {"lengths": [0, 0, 2, 2]}),
    "merge-heads": lambda model: model.call(
        "reshape", {"lengths": [0, 0, model.shape[-2] * model.shape[-1]]}
    ),
    "flatten": lambda model: model.call("flatten", {"start": 1}),
    "squeeze": lambda model: model.call("squeeze", {"axis": -1}),
    "pad": _Model.pad,
    "tap": _Model.tap,
    "twin": _Model.twin,
}


def conv_recipes() -> Iterator[tuple[str, Recipe]]:
    """Yields each pattern with the channels first. They come last for the plain convolution, and before each norm."""
    patterns = [f"{conv} {rest}" for conv in _CONVOLUTIONS for rest in _AFTER_EVERY_CONV]
    patterns += [*(f"conv {rest}" for rest in _AFTER_CONV), *_OTHER_CONV_PATTERNS]
    for pattern in patterns:
        yield pattern, partial(_model, pattern.split(), False)
        if pattern.startswith(("conv ", "image ")) or pattern.endswith("batch_norm"):
            yield f"{pattern}, channels last", partial(_model, pattern.split(), True)


def matmul_recipes() -> Iterator[tuple[str, Recipe]]:
    patterns = [f"{head} {rest}" for head in _PRODUCTS for rest in _AFTER_EVERY_PRODUCT]
    patterns += [f"tokens weights {rest}" for rest in _AFTER_PRODUCT if rest != "twin"]
    for pattern in [*patterns, "linear twin", *_OTHER_MATMUL_PATTERNS]:
        yield pattern, partial(_model, pattern.split(), True)


def activation_recipes(*heads: str) -> Iterator[tuple[str, Recipe]]:
    """Only oneDNN fuses these."""
    for head, activation in product(heads, _ACTIVATIONS):
        yield f"{head} {activation}", partial(_with_varied_end, [head, activation])


def random_conv_model(builder: Builder) -> Program:
    words = [builder.among(list(_CONVOLUTIONS)), *_random_words(builder, _AFTER_CONV + _AFTER_EVERY_CONV)]
    if builder.happens(0.3):
        words += ["pointwise-conv", *_random_words(builder, _AFTER_EVERY_CONV)]
    return _model(words, builder.happens(0.3), builder)


def random_matmul_model(builder: Builder) -> Program:
    start = builder.among([*_PRODUCTS, *_OTHER_MATMUL_PATTERNS])
    return _model(
        [*start.split(), *_random_words(builder, _AFTER_PRODUCT + _AFTER_EVERY_PRODUCT)], True, builder
    )


def _random_words(builder: Builder, endings: list[str]) -> list[str]:
    endings = [ending for ending in endings if ending != "twin"]
    words = [word for _ in range(builder.among([1, 1, 2])) for word in builder.among(endings).split()]
    return [*words, builder.among(_ACTIVATIONS)] if builder.happens(0.6) else words


def _model(words: list[str], is_channels_last: bool, builder: Builder) -> Program:
    model = _Model(builder, is_channels_last)
    for word in words:
        model.add(word)
    return _finished(model)


def _with_varied_end(words: list[str], builder: Builder) -> Program:
    """A pass has to carry the options of an activation over to the fused op."""
    model = _Model(builder, is_channels_last=False)
    model.add(words[0])
    builder.variety = 1
    model.call(words[1], {})
    return _finished(model)


def _finished(model: _Model) -> Program:
    assert model.last
    return model.builder.program([*model.taps, model.last], has_gradients=False)
