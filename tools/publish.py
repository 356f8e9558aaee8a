"""Makes a run the project's record: `python -m tools.publish DIR`, from the root of a checkout."""

import sys
from pathlib import Path

from conformance.api import record as api_record
from conformance.compare import baseline
from conformance.errors import ConformanceError
from conformance.files import write_together
from conformance.generate import catalogue
from conformance.record import schema, store
from conformance.record.migration import read_store
from conformance.record.schema import Run
from conformance.record.store import ResultStore
from conformance.releases.table import RECIPES
from tools.record_pages import write_pages

MOST_BYTES = 10_000_000  # It ships in every wheel.


def gaps(run: Run, results: ResultStore) -> list[str]:
    """Returns what keeps a run from being the record."""
    found = [
        f"{release.name} has a problem: {release.problems[0]}" for release in run.releases if release.problems
    ]
    if releases := [name for name in RECIPES if name not in run.release_names]:
        found.append(f"These releases are missing: {', '.join(releases)}.")
    if ops := sorted(set(catalogue.covered()) - set(run.ops)):
        found.append(f"{len(ops)} ops are missing, such as {ops[0]}.")
    if run.settings != schema.Settings():
        found.append("It was not made with the default settings.")
    if results.own_builds or results.case_folders:
        found.append("It has builds or case files that are not the project's.")
    return found


def publish(run: Run, root: Path, apis: api_record.ApiRecord = api_record.NO_APIS) -> None:
    """Writes the record with its APIs, the baseline of the newest release, and the record's pages."""
    record = {
        schema.COMPRESSED_FILE: schema.compressed(run),
        api_record.FILE: api_record.compressed(api_record.completed(apis, run.release_names)),
    }
    if (size := sum(map(len, record.values()))) > MOST_BYTES:
        raise ConformanceError(f"The record would take {size:,} bytes, and may take {MOST_BYTES:,}.")
    (root / "reports/baseline.toml").unlink(missing_ok=True)
    baseline.accept(run.model_copy(update={"releases": run.releases[-1:]}), root / "reports/baseline.toml")
    write_together(root / "reports/recorded", record)
    write_pages(run, root)


def main(folder: Path) -> None:
    try:
        run, results = schema.read(folder), read_store(folder / store.FILE)
        if found := gaps(run, results):
            sys.exit("\n".join([f"The run in {folder} cannot be the record.", *found]))
        publish(run, Path(), api_record.read(folder))
    except (ConformanceError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
