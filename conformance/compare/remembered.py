"""Keeps each diff of the recorded run in the user's cache, since one is mostly asked again with other options."""

from collections.abc import Callable
from pathlib import Path

from conformance.compare.diff import Diff
from conformance.run.cache import Cache

_PACKAGE = Path(__file__).parents[1]
_DECIDING_FILES = ("compare/*.py", "record/*.py", "judge/verdicts.py", "releases/*.py", "releases/*.toml")


def remembered_diff(record: Path, old: str, new: str, compare: Callable[[], Diff]) -> Diff:
    """An entry holds while the record and the code keep their sizes and times, as Python's own bytecode does."""
    files = [record, *sorted(path for pattern in _DECIDING_FILES for path in _PACKAGE.glob(pattern))]
    stamps = [(str(path), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in files]
    return Cache.of_user().get_or_make(("diff", old, new, stamps), compare)
