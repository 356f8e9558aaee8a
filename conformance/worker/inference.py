"""Runs a saved model in `paddle.inference`, on any release from 2.0."""

from __future__ import annotations

import importlib
import shutil
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any, Mapping, NamedTuple

import numpy as np

# The releases that start so take a model without parameters only as a folder, and otherwise crash.
NEED_A_FOLDER = ("2.0.", "2.1.", "2.2.0", "2.2.1")


class SavedModel(NamedTuple):
    """The files of an exported model."""

    graph: str  # a `.json` from 3.0 on, and a `.pdmodel` before
    params: str  # empty if the model has no parameters

    @classmethod
    def at(cls, stem: str) -> SavedModel:
        """What `paddle.jit.save(layer, stem)` has written."""
        graph = f"{stem}.json" if Path(f"{stem}.json").exists() else f"{stem}.pdmodel"
        params = f"{stem}.pdiparams"
        return cls(graph, params if Path(params).exists() else "")


class Predictor:
    """A saved model that is loaded and optimized for one thread of the CPU.

    After an error, the next Predictor of the same process may give wrong numbers.
    """

    def __init__(self, paddle: Any, model: SavedModel, onednn: bool) -> None:
        inference = importlib.import_module(f"{paddle.__name__}.inference")
        _hold_memory_pool(paddle)
        if model.params or not paddle.__version__.startswith(NEED_A_FOLDER):
            self._predictor = _create(inference, inference.Config(model.graph, model.params), onednn)
            return
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(model.graph, Path(folder, "__model__"))
            self._predictor = _create(inference, inference.Config(folder), onednn)

    @property
    def input_names(self) -> list[str]:
        return list(self._predictor.get_input_names())

    @property
    def output_names(self) -> list[str]:
        return list(self._predictor.get_output_names())

    def run(self, arrays: Mapping[str, Any]) -> list[Any]:
        self.compute(arrays)
        return self.outputs()

    def compute(self, arrays: Mapping[str, Any]) -> None:
        """An array that the model has no input for is left out."""
        for name in self.input_names:
            self._predictor.get_input_handle(name).copy_from_cpu(np.array(arrays[name], order="C"))
        self._predictor.run()

    def outputs(self) -> list[Any]:
        return [self._predictor.get_output_handle(name).copy_to_cpu() for name in self.output_names]


def has_dtype(paddle: Any, dtype: str) -> bool:
    """Whether the release's Predictor takes and gives arrays of a NumPy dtype. bfloat16 travels as uint16."""
    inference = importlib.import_module(f"{paddle.__name__}.inference")
    return hasattr(inference.DataType, "BFLOAT16" if dtype == "uint16" else dtype.upper())


def needs_parameter(version: str) -> bool:
    """The Predictor of 3.0 refuses any model without parameters, and that of 3.2.2 does not. An unused one will do."""
    return version.startswith(("3.0.", "3.1.", "3.2.0", "3.2.1"))


@lru_cache(maxsize=None)
def _hold_memory_pool(paddle: Any) -> Any:
    """Before 2.5, a Predictor frees a pool in which no tensor is left, and the next takes 0.25 s to lock a new one."""
    return paddle.to_tensor(np.zeros(1, "float32"))


def _create(inference: Any, config: Any, onednn: bool) -> Any:
    config.disable_glog_info()
    if onednn:
        config.enable_mkldnn()
    elif hasattr(config, "disable_mkldnn"):  # Releases that lack the switch have oneDNN off.
        config.disable_mkldnn()
    return inference.create_predictor(config)
