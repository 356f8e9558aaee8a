"""Imports every module of ours that the given commands can load, in whichever function they import it."""

import ast
import importlib
import sys
from pathlib import Path

import conformance

ROOT = Path(conformance.__file__).parents[1]
# `triage` borrows the printing of `run`, and not what `run` imports in order to run.
NOT_FOLLOWED = {"conformance.cli.run"}


def source_of(module):
    path = ROOT.joinpath(*module.split("."))
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)


def imported_by(module):
    tree = ast.parse(source_of(module).read_bytes())
    for node in tree.body if module in NOT_FOLLOWED else ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def main(commands):
    importers = {f"conformance.cli.{command}": "the command line" for command in commands}
    pending = list(importers)
    while pending:
        module = pending.pop(0)
        print(module, "from", importers[module], flush=True)
        importlib.import_module(module)
        for name in imported_by(module):
            if name.startswith("conformance.") and name not in importers and source_of(name):
                importers[name] = module
                pending.append(name)


if __name__ == "__main__":
    main(sys.argv[1:])
