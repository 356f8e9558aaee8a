"""What a run keeps of the models that one release saves and later ones load."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from conformance.judge.model_verdicts import ModelResult
from conformance.releases.table import is_numbered

OP = "paddle.save"  # A run that has this op also saves and loads the models, and their changes belong to it.


class Loader(StrEnum):
    """A way to load what a release has saved."""

    JIT = "jit.load"
    PREDICTOR = "predictor"
    ONEDNN = "onednn"
    CHECKPOINT = "paddle.load"


_INFERENCE = ("paddle.inference.Config", "paddle.inference.create_predictor", "paddle.jit.save")
# The APIs by which a project shows that it depends on a loader. One that exports may deploy from C++.
APIS = {
    Loader.JIT: ("paddle.jit.load",),
    Loader.PREDICTOR: _INFERENCE,
    Loader.ONEDNN: _INFERENCE,
    Loader.CHECKPOINT: ("paddle.load",),
}

Loads = dict[Loader, dict[str, ModelResult]]  # by the name of the model


class StoredModels(BaseModel, defer_build=True):
    """The raw results of one release. It keeps its files, so that a release which is added later can load them."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    inputs: str  # This and `build` are as in `Provenance`.
    build: str
    archive: bytes  # a zip file
    loads: dict[str, Loads] = {}  # by the release that saved the models, which may be this one
    loaded_archives: dict[str, str] = {}  # likewise, the digest of the archive that was loaded


def family_of(release: str) -> str:
    """Releases of one series, such as 2.6, stand for each other. A user's build stands only for itself."""
    return ".".join(release.split(".")[:2]) if is_numbered(release) else release
