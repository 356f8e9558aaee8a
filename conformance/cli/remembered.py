"""Keeps the dear answers of the recorded run in the user's cache, since they are mostly asked for again."""

from collections.abc import Callable, Iterable
from pathlib import Path

from conformance.api.changes import ApiChange
from conformance.compare.diff import Diff
from conformance.run.cache import Cache

_PACKAGE = Path(__file__).parents[1]
_DECIDING_FILES = ("compare/*.py", "record/*.py", "judge/verdicts.py", "releases/*.py", "releases/*.toml")
_DECIDING_FILES_OF_APIS = ("api/*.py", "record/common_apis.py")
_DECIDING_FILES_OF_PAGE = ("**/*.py", "releases/*.toml", "report/page/*.*")


def remembered_diff(record: Path, old: str, new: str, compare: Callable[[], Diff]) -> Diff:
    return Cache.of_user().get_or_make(("diff", old, new, _stamps(record, _DECIDING_FILES)), compare)


def remembered_api_changes(
    record: Path, old: str, new: str, compare: Callable[[], list[ApiChange] | None]
) -> list[ApiChange] | None:
    key = "api changes", old, new, _stamps(record, _DECIDING_FILES_OF_APIS)
    return Cache.of_user().get_or_make(key, compare)


def remembered_page(record: Path, write: Callable[[], str]) -> str:
    """The page also shows the APIs, which lie beside the record."""
    stamps = [_stamps(path, _DECIDING_FILES_OF_PAGE) for path in sorted(record.parent.glob("*.json.gz"))]
    return Cache.of_user().get_or_make(("page", stamps), write)


def _stamps(record: Path, code: Iterable[str]) -> list[tuple[str, int, int]]:
    """An entry holds while the record and the code keep their sizes and times, as Python's own bytecode does."""
    files = [record, *sorted(path for pattern in code for path in _PACKAGE.glob(pattern))]
    return [(str(path), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in files]
