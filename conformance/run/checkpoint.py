"""The ops that a run has finished, kept so that it can be resumed."""

import uuid
from contextlib import suppress
from pathlib import Path

from conformance.errors import ConformanceError
from conformance.files import write_whole
from conformance.record import schema
from conformance.record.store import OpResults


class Checkpoint:
    """A folder with a file for each finished op. The scheduler tells by their provenance which are still valid."""

    def __init__(self, scratch: Path) -> None:
        self.folder = scratch / "results"

    def load(self) -> list[OpResults]:
        saved = []
        for path in sorted(self.folder.glob("*.json.gz")):
            with suppress(OSError, ConformanceError):  # What is damaged is simply made again.
                saved.append(schema.load(OpResults, path))
        return saved

    def save(self, results: OpResults) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{results.op}-{uuid.uuid4().hex[:8]}.json.gz"
        write_whole(path, schema.compressed(results))
