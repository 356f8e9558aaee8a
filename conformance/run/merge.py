"""Joins the shards of a run, and its runs on single releases."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

from conformance.errors import ConformanceError
from conformance.record import schema, store
from conformance.record.migration import read_store
from conformance.record.store import ResultStore
from conformance.releases.table import order


def merge(folders: Sequence[Path]) -> ResultStore:
    by_folder = {folder: _read(folder) for folder in folders}
    (first_folder, first), *others = by_folder.items()
    for folder, other in others:
        if difference := _difference(first, other):
            raise ConformanceError(f"{first_folder} and {folder} do not belong together: {difference}.")
    runs = by_folder.values()
    merged = ResultStore(
        code=first.code,
        tool=first.tool,
        settings=first.settings,
        releases=sorted(dict.fromkeys(name for run in runs for name in run.releases), key=order),
        own_builds={name: path for run in runs for name, path in run.own_builds.items()},
        selected=sorted({op for run in runs for op in run.selected}),
        has_every_op=any(run.has_every_op for run in runs),
        case_folders=list(dict.fromkeys(folder for run in runs for folder in run.case_folders)),
        lost={name: why for run in runs for name, why in run.lost.items()},
        gates=[gate for run in runs for gate in run.gates],
        saved_models={name: stored for run in runs for name, stored in run.saved_models.items()},
        parts=[part for run in runs for part in run.parts],
    )
    _check_each_ran_once(by_folder, merged)
    _check_environments(merged)
    return merged


def _read(folder: Path) -> ResultStore:
    try:
        return read_store(folder / store.FILE)
    except (FileNotFoundError, NotADirectoryError):
        raise ConformanceError(
            f"{folder} has no {store.FILE}. Name the whole folder that a run wrote."
        ) from None


def _difference(first: ResultStore, second: ResultStore) -> str:
    for name, value in first.settings:
        if value != (other := getattr(second.settings, name)):
            return f"--{name.replace('_', '-')} is {value} in one and {other} in the other"
    return "different versions of conformance made them" if first.code != second.code else ""


def _check_each_ran_once(by_folder: Mapping[Path, ResultStore], merged: ResultStore) -> None:
    ran_in: dict[tuple[str, str], Path] = {}
    for folder, run in by_folder.items():
        for op, release in product(run.shard.of(run.selected), run.releases):
            if ran_in.setdefault((op, release), folder) != folder:
                raise ConformanceError(f"{ran_in[op, release]} and {folder} both ran {op} on {release}.")
    for op, release in product(merged.selected, merged.releases):
        if (op, release) not in ran_in:
            raise ConformanceError(f"None of these ran {op} on {release}. Is a shard missing?")


def _check_environments(merged: ResultStore) -> None:
    seen: dict[str, schema.Environment] = {}
    versions: dict[tuple[str, str], str] = {}
    for part in merged.parts:
        for name, environment in part.environments.items():
            # The machines of a CI service differ in their processors.
            without_processor = environment.model_copy(update={"processor": None, "packages": {}})
            if seen.setdefault(name, without_processor) != without_processor:
                raise ConformanceError(f"These runs do not belong together: {name} is not the same in all.")
            for package, version in environment.packages.items():
                if (other := versions.setdefault((name, package), version)) != version:
                    raise ConformanceError(
                        f"These runs do not belong together: {name} has {package} {other} in one and {version}"
                        " in another. Remove the release and install it again."
                    )
