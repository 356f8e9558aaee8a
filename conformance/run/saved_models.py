"""Has each release save the sample models, and load those of earlier releases.

A release loads its own models, and those of the newest earlier release of each series. So the cost for a release
grows with the number of series, and not with that of the releases.
"""

import hashlib
import io
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from conformance.errors import ConformanceError
from conformance.files import write_whole
from conformance.judge.model_outputs import Agreement, compare
from conformance.judge.model_verdicts import ModelResult, ModelVerdict
from conformance.record import schema
from conformance.record.saved_models import Loader, Loads, StoredModels, family_of
from conformance.reference.dtypes import DType
from conformance.releases.launch import Interpreter
from conformance.releases.select import Release
from conformance.run import provenance
from conformance.run.client import Worker
from conformance.run.model_calls import Attempt, confirmed
from conformance.worker import saved_models as in_worker
from conformance.worker.protocol import Call, Limits, Report, pack, unpack
from conformance.worker.sample_models import SAMPLE_MODELS

_LIMITS = Limits(cpu_seconds=20, idle_seconds=30)
_SAVERS = {"export": in_worker.export, "checkpoint": in_worker.save_checkpoint}
# For each loader: what it loads, and the worker's function.
_LOADERS: dict[Loader, tuple[str, Callable[..., Iterator[Report]]]] = {
    Loader.JIT: ("export", in_worker.load_export),
    Loader.PREDICTOR: ("export", partial(in_worker.predict_export, onednn=False)),
    Loader.ONEDNN: ("export", partial(in_worker.predict_export, onednn=True)),
    Loader.CHECKPOINT: ("checkpoint", in_worker.load_checkpoint),
}


class ModelExchange:
    """Passes saved models on from each release of a run to the later ones, which must come in order.

    `earlier` results are kept while they are valid, and so are those in `scratch`, of a run that was interrupted.
    """

    def __init__(
        self,
        releases: Sequence[Release],
        env: Mapping[str, str],
        scratch: Path,
        earlier: Mapping[str, StoredModels],
    ) -> None:
        self.results: dict[str, StoredModels] = {}
        self._releases = {release.name: release for release in releases}
        self._env = env
        self._folder = scratch / "saved-models"
        self._earlier = earlier

    def keep_valid(self, release: str, build: str | None) -> None:
        """`build` is None for a release that is not installed, whose files cannot have changed."""
        candidates = [self._earlier[release]] if release in self._earlier else []
        with suppress(OSError, ConformanceError):  # What is damaged is simply made again.
            candidates.append(schema.load(StoredModels, self._checkpoint(release)))
        for stored in candidates:
            if stored.inputs == self._inputs(release) and build in (None, stored.build):
                self.results[release] = stored

    def is_done(self, release: str) -> bool:
        return release in self.results and not self._unloaded(release)

    def run(self, python: Interpreter, build: str) -> None:
        """Does what is left to do on a release. One that does not start is tried again in the next run."""
        release = python.name
        try:
            with Worker(python, env=self._env) as worker:
                if release not in self.results:
                    self.results[release] = StoredModels(
                        inputs=self._inputs(release), build=build, archive=_save(worker)
                    )
                stored = self.results[release]
                for saver in self._unloaded(release):
                    stored.loads[saver] = _load(worker, self.results[saver].archive)
                    stored.loaded_archives[saver] = _digest(self.results[saver].archive)
        except (ConformanceError, BadZipFile) as error:
            print(f"Saved models were not tried on {release}: {error}", file=sys.stderr)
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        write_whole(self._checkpoint(release), schema.compressed(stored))

    def _unloaded(self, release: str) -> list[str]:
        """The releases whose models this one has yet to load. It forgets the loads of files that were saved anew."""
        names = list(self._releases)
        newest = {family_of(name): name for name in names[: names.index(release)] if name in self.results}
        stored = self.results[release]
        for saver, digest in list(stored.loaded_archives.items()):
            if saver not in self.results or digest != _digest(self.results[saver].archive):
                del stored.loads[saver], stored.loaded_archives[saver]
        return [saver for saver in [*newest.values(), release] if saver not in stored.loads]

    def _inputs(self, release: str) -> str:
        code = f"{provenance.code_digest()} {sorted(self._env.items())}"
        return provenance.inputs_digest(code, self._releases[release])

    def _checkpoint(self, release: str) -> Path:
        return self._folder / f"{release}.json.gz"


def _save(worker: Worker) -> bytes:
    """An archive of all that the release can save, each with the result that it must give again."""
    archive = io.BytesIO()
    with TemporaryDirectory(prefix="conformance-") as folder, ZipFile(archive, "w", ZIP_DEFLATED) as zipped:
        for kind, save in _SAVERS.items():
            for name in SAMPLE_MODELS:
                stem = f"{folder}/{name}-{kind}"
                attempt = Attempt.of(worker, Call(save, (name, stem), _LIMITS))
                if not attempt.failure:
                    np.save(f"{stem}.npy", unpack(attempt.outputs[0][0]))
        for path in sorted(Path(folder).iterdir()):
            zipped.write(path, path.name)
    return archive.getvalue()


def _load(worker: Worker, archive: bytes) -> Loads:
    loads: Loads = {loader: {} for loader in Loader}
    with TemporaryDirectory(prefix="conformance-") as folder, ZipFile(io.BytesIO(archive)) as zipped:
        zipped.extractall(folder)
        for loader, (kind, load) in _LOADERS.items():
            for name in SAMPLE_MODELS:
                stem = f"{folder}/{name}-{kind}"
                if Path(f"{stem}.npy").exists():
                    result = confirmed(partial(_result, worker, Call(load, (name, stem), _LIMITS), stem))
                    loads[loader][name] = result._replace(detail=result.detail.replace(f"{folder}/", ""))
    return loads


def _result(worker: Worker, call: Call, stem: str) -> ModelResult:
    attempt = Attempt.of(worker, call)
    if attempt.failure:
        return attempt.failure
    [outputs] = attempt.outputs
    if len(outputs) != 1:
        return ModelResult(ModelVerdict.DIFFERS, f"{len(outputs)} outputs and not 1")
    agreement, detail = compare(pack(np.load(f"{stem}.npy")), outputs[0], DType.float32)
    if agreement is Agreement.AGREES:
        return ModelResult(ModelVerdict.AGREES)
    verdict = ModelVerdict.DIFFERS if agreement is Agreement.DIFFERS else ModelVerdict.UNSPECIFIED
    return ModelResult(verdict, f"the output {detail}")


def _digest(archive: bytes) -> str:
    return hashlib.blake2b(archive, digest_size=8).hexdigest()
