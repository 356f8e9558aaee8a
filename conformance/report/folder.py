"""The folder that a run writes."""

import fcntl
import gzip
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from conformance.errors import ConformanceError
from conformance.files import write_together
from conformance.record import schema, store
from conformance.report import html, junit, summary

# Each file, what makes it, and words near its start by which we know it for ours.
_OUTPUTS: dict[str, tuple[Callable[[schema.Run], str], str]] = {
    html.FILE: (html.page, html.SIGNATURE),
    junit.FILE: (junit.junit, 'name="conformance"'),
    summary.MARKDOWN_FILE: (summary.markdown, "# Paddle conformance"),
    summary.CSV_FILE: (summary.csv, "id,kind,symptom"),
    schema.FILE: (schema.as_json, '"contract"'),
}
_SCRATCH = ".conformance-progress"


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Scratch space in `folder`. Entered before a run, so that no work is lost to a folder that cannot be used."""
    signatures = {name: signature for name, (_, signature) in _OUTPUTS.items()} | {store.FILE: '"code"'}
    for name, signature in signatures.items():
        spare_the_users(folder / name, signature)
    scratch = folder / _SCRATCH
    scratch.mkdir(parents=True, exist_ok=True)
    with (scratch / "lock").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConformanceError(
                f"Another run is writing to {folder}. Wait, or use another --out."
            ) from None
        yield scratch


def write(folder: Path, run: schema.Run, made: store.PartialRun) -> None:
    """Within `claimed`. The progress is kept if something is left to do."""
    contents: dict[str, str | bytes] = {store.FILE: schema.compressed(made)}
    contents |= {name: render(run) for name, (render, _) in _OUTPUTS.items()}
    write_together(folder, contents, folder / _SCRATCH)
    if all(it.environment for it in run.releases):
        shutil.rmtree(folder / _SCRATCH)


def spare_the_users(path: Path, signature: str) -> None:
    if path.exists() and signature.encode() not in _start_of(path):
        raise ConformanceError(
            f"{path} was not made by conformance, and would be replaced. Use another --out."
        )


def _start_of(path: Path) -> bytes:
    with suppress(OSError, EOFError), (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return bytes(file.read(1000))
    return b""
