"""Selects ops by the patterns of --op."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from conformance.errors import ConformanceError, suggestion


def select_ops(globs: Sequence[str], spellings: Mapping[str, Collection[str]]) -> list[str]:
    """Returns the ops that match a glob in any spelling, with or without the module. No globs match all."""
    chosen = set() if globs else set(spellings)
    for glob in map(str.strip, globs):
        found = {
            op
            for op, apis in spellings.items()
            if any(fnmatchcase(api, glob) or fnmatchcase(api.rpartition(".")[2], glob) for api in [op, *apis])
        }
        if not found:
            names = [op if "." in glob else op.rpartition(".")[2] for op in spellings]
            raise ConformanceError(f"No op matches {glob!r}.{suggestion(glob, names)}")
        chosen |= found
    return sorted(chosen)
