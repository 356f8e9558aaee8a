"""What a worker is asked to do with models on disk. Each public function is for a `Call`.

Files are loaded at `Stage.INPUTS`, and the model runs at `Stage.CALL`. A `stem` is a path without its suffix.
"""

from __future__ import annotations

from typing import Any, Iterator, Mapping, Sequence

from conformance.worker.inference import Predictor, SavedModel
from conformance.worker.protocol import Packed, Report, Stage, pack, unpack
from conformance.worker.sample_models import SAMPLE_MODELS


def predict(
    paddle: Any, model: SavedModel, onednn: bool, samples: Sequence[Mapping[str, Packed]]
) -> Iterator[Report]:
    """Runs each sample in one Predictor."""
    yield Report(Stage.INPUTS)
    predictor = Predictor(paddle, model, onednn)
    for sample in samples:
        yield Report(Stage.CALL)
        outputs = predictor.run({name: unpack(packed) for name, packed in sample.items()})
        yield Report(Stage.CLEANUP, [pack(output) for output in outputs])


def export(paddle: Any, name: str, stem: str) -> Iterator[Report]:
    """Exports a sample model, and reports its eager result."""
    model = SAMPLE_MODELS[name]
    layer = model.layer(paddle)
    result = _result(paddle, name, layer)
    paddle.jit.save(layer, stem, [paddle.static.InputSpec([-1, *model.shape[1:]], model.dtype, "x")])
    yield result


def load_export(paddle: Any, name: str, stem: str) -> Iterator[Report]:
    yield Report(Stage.INPUTS)
    layer = paddle.jit.load(stem)
    yield Report(Stage.CALL)
    yield _result(paddle, name, layer)


def predict_export(paddle: Any, name: str, stem: str, onednn: bool) -> Iterator[Report]:
    return predict(paddle, SavedModel.at(stem), onednn, [{"x": pack(SAMPLE_MODELS[name].input())}])


def save_checkpoint(paddle: Any, name: str, stem: str) -> Iterator[Report]:
    """Saves a sample model and its optimizer after one step, and reports its result after the next."""
    layer = SAMPLE_MODELS[name].layer(paddle)
    optimizer = _optimizer(paddle, layer)
    _train(paddle, name, layer, optimizer)
    paddle.save(layer.state_dict(), f"{stem}.pdparams")
    paddle.save(optimizer.state_dict(), f"{stem}.pdopt")
    _train(paddle, name, layer, optimizer)
    yield _result(paddle, name, layer)


def load_checkpoint(paddle: Any, name: str, stem: str) -> Iterator[Report]:
    """Resumes the training. The layer starts with other weights, so that one which is not loaded shows."""
    yield Report(Stage.INPUTS)
    layer = SAMPLE_MODELS[name].layer(paddle, seed=1)
    optimizer = _optimizer(paddle, layer)
    layer.set_state_dict(paddle.load(f"{stem}.pdparams"))
    optimizer.set_state_dict(paddle.load(f"{stem}.pdopt"))
    yield Report(Stage.CALL)
    _train(paddle, name, layer, optimizer)
    yield _result(paddle, name, layer)


def _optimizer(paddle: Any, layer: Any) -> Any:
    """With a small epsilon, Adam would make a whole step of a gradient that is only rounding."""
    return paddle.optimizer.Adam(0.1, epsilon=0.01, parameters=layer.parameters())


def _train(paddle: Any, name: str, layer: Any, optimizer: Any) -> None:
    layer.train()
    out = layer(paddle.to_tensor(SAMPLE_MODELS[name].input()))
    (out * out).mean().backward()
    optimizer.step()
    optimizer.clear_grad()


def _result(paddle: Any, name: str, layer: Any) -> Report:
    layer.eval()
    return Report(Stage.CLEANUP, [pack(layer(paddle.to_tensor(SAMPLE_MODELS[name].input())))])
