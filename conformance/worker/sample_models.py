"""The small models that each release saves, and that later releases load. Weights and inputs come from a seed."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

import numpy as np


class SampleModel(NamedTuple):
    """A layer with one input, whose first axis may have any length."""

    make: Callable[[Any], Any]  # It gets the module `paddle`.
    shape: tuple[int, ...]
    dtype: str = "float32"

    def layer(self, paddle: Any, seed: int = 0) -> Any:
        layer = self.make(paddle)
        random = np.random.RandomState(seed)
        for parameter in layer.parameters():
            values = random.uniform(-0.5, 0.5, parameter.shape).astype("float32")
            is_statistic = parameter.stop_gradient  # A variance must be positive.
            parameter.set_value(values + 1 if is_statistic else values)
        layer.eval()
        return layer

    def input(self) -> Any:
        random = np.random.RandomState(0)
        values = random.randint(0, 10, self.shape) if self.dtype == "int64" else random.randn(*self.shape)
        return values.astype(self.dtype)


def _classifier(paddle: Any) -> Any:
    nn = paddle.nn
    return nn.Sequential(
        nn.Conv2D(3, 4, 3, padding=1),
        nn.BatchNorm2D(4),
        nn.ReLU(),
        nn.MaxPool2D(2),
        nn.AdaptiveAvgPool2D(1),
        nn.Flatten(),
        nn.Linear(4, 3),
        nn.Softmax(),
    )


def _upsampler(paddle: Any) -> Any:
    nn = paddle.nn
    return nn.Sequential(
        nn.Conv2D(3, 4, 3, padding=1),
        nn.Hardswish(),
        nn.Upsample(scale_factor=2, mode="bilinear"),
        nn.Conv2DTranspose(4, 1, 2, stride=2),
        nn.Sigmoid(),
    )


def _tagger(paddle: Any) -> Any:
    class Tagger(paddle.nn.Layer):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.embedding = paddle.nn.Embedding(10, 4)
            self.lstm = paddle.nn.LSTM(4, 4)
            self.linear = paddle.nn.Linear(4, 3)

        def forward(self, x):  # type: ignore[no-untyped-def]  # Paddle compiles this anew, without our imports.
            return self.linear(self.lstm(self.embedding(x))[0])

    return Tagger()


def _encoder(paddle: Any) -> Any:
    return paddle.nn.Sequential(paddle.nn.TransformerEncoderLayer(8, 2, 8, dropout=0.0, activation="gelu"))


SAMPLE_MODELS = {
    "CNN": SampleModel(_classifier, (2, 3, 6, 6)),
    "upsampler": SampleModel(_upsampler, (2, 3, 3, 3)),
    "LSTM": SampleModel(_tagger, (2, 5), "int64"),
    "Transformer": SampleModel(_encoder, (2, 3, 8)),
}
