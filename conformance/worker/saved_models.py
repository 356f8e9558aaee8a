"""What a worker is asked to do with models on disk. Each function is for a `Call`."""

from __future__ import annotations

from typing import Any, Iterator, Mapping, Sequence

from conformance.worker.inference import Predictor, SavedModel
from conformance.worker.protocol import Packed, Report, Stage, pack, unpack


def predict(
    paddle: Any, model: SavedModel, onednn: bool, samples: Sequence[Mapping[str, Packed]]
) -> Iterator[Report]:
    """Runs each sample in one Predictor. The model is loaded at `Stage.INPUTS`."""
    yield Report(Stage.INPUTS)
    predictor = Predictor(paddle, model, onednn)
    for sample in samples:
        yield Report(Stage.CALL)
        outputs = predictor.run({name: unpack(packed) for name, packed in sample.items()})
        yield Report(Stage.CLEANUP, [pack(output) for output in outputs])
