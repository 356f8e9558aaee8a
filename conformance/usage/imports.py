"""Which files of a project may handle tensors, going by their imports."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from conformance.usage.python import Module


def files_with_tensors(modules: Mapping[Path, Module]) -> set[Path]:
    """A file gets tensors from the Paddle code that it imports, and passes them to whatever else it imports."""
    by_name = defaultdict(set)
    for file in modules:
        by_name[file.absolute().parent.name if file.stem == "__init__" else file.stem].add(file)
    imported: dict[Path, set[Path]] = defaultdict(set)
    importers: dict[Path, set[Path]] = defaultdict(set)
    for file, module in modules.items():
        for name in module.imports:
            for other in by_name.get(name, ()):
                imported[file].add(other)
                importers[other].add(file)
    paddle_files = {file for file, module in modules.items() if module.uses_paddle}
    return _reachable(_reachable(paddle_files, importers), imported)


def _reachable(start: set[Path], edges: Mapping[Path, set[Path]]) -> set[Path]:
    reached, pending = set(start), list(start)
    while pending:
        new = edges.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached
