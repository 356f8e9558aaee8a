"""Selects ops by the patterns of --op."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from conformance.errors import ConformanceError, api_suggestion


def select_ops(globs: Sequence[str], spellings: Mapping[str, Collection[str]]) -> list[str]:
    """Returns the ops that match a glob in any spelling, with or without the module. No globs match all."""
    chosen = set() if globs else set(spellings)
    for glob in map(str.strip, globs):
        found = {op for op, apis in spellings.items() if any(matches(api, glob) for api in [op, *apis])}
        if not found:
            hint = api_suggestion(glob, spellings)
            raise ConformanceError(f"No op matches {glob!r}, so it is not covered.{hint}")
        chosen |= found
    return sorted(chosen)


def matches(api: str, glob: str) -> bool:
    """A glob may leave out the modules at the front, and write `F` for `nn.functional`."""
    if glob.startswith("F."):
        glob = f"nn.functional{glob[1:]}"
    if "." in glob:
        return fnmatchcase(api, glob) or fnmatchcase(api, f"*.{glob}")
    return fnmatchcase(api, glob) or fnmatchcase(api.rpartition(".")[2], glob)
