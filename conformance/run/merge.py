"""Joins the shards of a run, and its runs on single releases."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

from conformance.errors import ConformanceError
from conformance.record import schema, store
from conformance.record.store import PartialRun
from conformance.releases.select import order


def merge(folders: Sequence[Path]) -> PartialRun:
    runs = {folder: _read(folder) for folder in folders}
    (first, model), *others = runs.items()
    for folder, other in others:
        if difference := _difference(model, other):
            raise ConformanceError(f"{first} and {folder} do not belong together: {difference}.")
    merged = PartialRun(
        code=model.code,
        settings=model.settings,
        releases=sorted(dict.fromkeys(name for it in runs.values() for name in it.releases), key=order),
        selected=sorted({op for it in runs.values() for op in it.selected}),
        lost={name: why for it in runs.values() for name, why in it.lost.items()},
        gates=[gate for it in runs.values() for gate in it.gates],
        parts=[part for it in runs.values() for part in it.parts],
    )
    _check_once_each(runs, merged)
    _check_environments(merged)
    return merged


def _read(folder: Path) -> PartialRun:
    try:
        return schema.load(PartialRun, folder / store.FILE)
    except (FileNotFoundError, NotADirectoryError):
        raise ConformanceError(
            f"{folder} has no {store.FILE}. Name the whole folder that a run wrote."
        ) from None


def _difference(a: PartialRun, b: PartialRun) -> str:
    for (name, mine), (_, theirs) in zip(a.settings, b.settings, strict=True):
        if mine != theirs:
            return f"--{name.replace('_', '-')} is {mine} in one and {theirs} in the other"
    return "different versions of conformance made them" if a.code != b.code else ""


def _check_once_each(runs: dict[Path, PartialRun], merged: PartialRun) -> None:
    holders: dict[tuple[str, str], Path] = {}
    for folder, run in runs.items():
        for pair in product(store.share(run.selected, run.shard), run.releases):
            if holders.setdefault(pair, folder) != folder:
                raise ConformanceError(f"{holders[pair]} and {folder} both ran {pair[0]} on {pair[1]}.")
    for op, release in product(merged.selected, merged.releases):
        if (op, release) not in holders:
            raise ConformanceError(f"None of these ran {op} on {release}. Is a shard missing?")


def _check_environments(merged: PartialRun) -> None:
    seen: dict[str, schema.Environment] = {}
    for part in merged.parts:
        for name, environment in part.environments.items():
            anywhere = environment.model_copy(update={"processor": None})  # CI's machines differ in that
            if seen.setdefault(name, anywhere) != anywhere:
                raise ConformanceError(f"These runs do not belong together: {name} is not the same in all.")
