"""What is done with the raw results of earlier runs, with no Paddle: they are triaged again, or merged."""

import sys
from collections.abc import Sequence
from pathlib import Path

from conformance.api import record as api_record
from conformance.errors import ConformanceError
from conformance.pipeline.stored_gates import rebuilt_gates
from conformance.record import schema, store
from conformance.record.migration import read_store
from conformance.record.schema import Run
from conformance.record.store import ResultStore
from conformance.report import output_dir
from conformance.run.merge import merge
from conformance.triage import known_issues
from conformance.triage.known_issues import KnownIssue
from conformance.triage.summary import build_run


def triage_again(path: Path, case_folders: Sequence[Path] = (), out: Path | None = None) -> Run:
    """Carries out `conformance triage`. `path` is the folder of a run, or the run's record in that folder."""
    folder = path.parent if path.is_file() else path
    _require_store(folder)
    out = out or folder
    with output_dir.locked(out):
        results = read_store(folder / store.FILE)
        run = _triaged(results, case_folders)
        remembered = [given.absolute() for given in case_folders] or results.case_folders
        apis = api_record.read(folder)
        if out == folder and remembered == results.case_folders:
            output_dir.write(out, run, apis=apis)
        else:
            output_dir.write(out, run, results.model_copy(update={"case_folders": remembered}), apis)
    return run


def merge_into_folder(folders: Sequence[Path], out: Path, case_folders: Sequence[Path] = ()) -> Run:
    """Carries out `conformance merge`."""
    results = merge(folders)
    apis = {name: api for folder in folders for name, api in api_record.read(folder).items()}
    if case_folders:
        results.case_folders = [folder.absolute() for folder in case_folders]
    run = _triaged(results, case_folders)
    with output_dir.locked(out):
        if run.release_names:  # An earlier run must not make way for an empty one.
            output_dir.write(out, run, results, apis)
    return run


def _triaged(results: ResultStore, case_folders: Sequence[Path]) -> Run:
    run = build_run(results, _known_issues(results, case_folders))
    run.gates = rebuilt_gates(results.gates, run)
    return run


def _known_issues(results: ResultStore, given: Sequence[Path]) -> list[KnownIssue]:
    """Loads the case files, with the folders that are given, or else with those that the run remembers."""
    if given:
        return known_issues.load(given)
    for folder in results.case_folders:
        if not folder.is_dir():
            print(
                f"The run's case files in {folder} are not here, so what they explain is untriaged."
                " Name their place with --cases.",
                file=sys.stderr,
            )
    return known_issues.load([folder for folder in results.case_folders if folder.is_dir()])


def _require_store(folder: Path) -> None:
    if (folder / store.FILE).is_file():
        return
    if any((folder / name).is_file() for name in (schema.FILE, schema.COMPRESSED_FILE)):
        raise ConformanceError(
            f"The run in {folder} has its findings, but not the raw results that triage needs ({store.FILE})."
            " Make a run that has them with `conformance run`."
        )
    raise ConformanceError(f"There is no run in {folder}. Make one with `conformance run`.")
