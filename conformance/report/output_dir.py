"""The folder that a run writes."""

import gzip
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from conformance.api import record as api_record
from conformance.errors import ConformanceError
from conformance.files import write_together
from conformance.record import schema, store
from conformance.report import html, junit, summary


class _Output(NamedTuple):
    name: str
    render: Callable[[schema.Run], str]
    signature: str  # words near its start by which we know it for ours


_OUTPUTS = (
    _Output(junit.FILE, junit.junit, 'name="conformance"'),
    _Output(summary.MARKDOWN_FILE, summary.markdown, "# Paddle conformance"),
    _Output(summary.CSV_FILE, summary.csv, "id,kind,symptom"),
    _Output(schema.FILE, schema.as_json, '"contract"'),
)
_STORE_SIGNATURE = '"code"'
_SCRATCH = ".conformance-progress"
_LOCK = "lock"


@contextmanager
def locked(folder: Path) -> Iterator[Path]:
    """Takes a folder for one writer, and gives scratch space in it.

    A run enters this first, so that no work is lost to a folder that cannot be used.
    """
    from filelock import FileLock, Timeout  # slow to import

    for output in _OUTPUTS:
        refuse_to_overwrite(folder / output.name, output.signature)
    refuse_to_overwrite(folder / html.FILE, html.SIGNATURE)
    refuse_to_overwrite(folder / store.FILE, _STORE_SIGNATURE)
    refuse_to_overwrite(folder / api_record.FILE, api_record.SIGNATURE)
    scratch = folder / _SCRATCH
    scratch.mkdir(parents=True, exist_ok=True)
    lock = FileLock(scratch / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ConformanceError(f"Another run is writing to {folder}. Wait, or use another --out.") from None
    try:
        yield scratch
    finally:
        with suppress(OSError):  # Windows cannot remove an open file. There, releasing the lock removes it.
            (scratch / _LOCK).unlink()
        lock.release()
        with suppress(OSError):  # It stays if it holds progress, or the lock of the next writer.
            scratch.rmdir()


def write(
    folder: Path,
    run: schema.Run,
    results: store.ResultStore | None = None,
    apis: api_record.ApiRecord = api_record.NO_APIS,
) -> None:
    """Writes the outputs of a run into a folder that is `locked`. With its raw results, it also writes its API record."""
    contents: dict[str, str | bytes] = {}
    if results:
        contents[store.FILE] = schema.compressed(results)
        contents[api_record.FILE] = api_record.compressed(api_record.only(apis, run.release_names))
    contents[html.FILE] = html.page(run, api_record.completed(apis, run.release_names))
    contents |= {output.name: output.render(run) for output in _OUTPUTS}
    write_together(folder, contents, folder / _SCRATCH)


def clear_progress(folder: Path) -> None:
    """Empties the scratch space of a folder that is `locked`."""
    for path in (folder / _SCRATCH).iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != _LOCK:
            path.unlink()


def refuse_to_overwrite(path: Path, signature: str) -> None:
    """Raises an error if there is a file that conformance did not write."""
    if path.exists() and signature.encode() not in _start_of(path):
        raise ConformanceError(
            f"{path} was not made by conformance, and would be replaced. Use another --out."
        )


def _start_of(path: Path) -> bytes:
    with suppress(OSError, EOFError), (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return bytes(file.read(1000))
    return b""
