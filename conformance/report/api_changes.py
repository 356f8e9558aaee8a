"""The changes in the API as text."""

from collections import Counter
from collections.abc import Sequence

from conformance.api.changes import ApiChange

HEADING = "API changes"
_KINDS = {"removed": "removed", "signature": "of signatures", "default": "of defaults"}


def title(change: ApiChange) -> str:
    return f"{change.api}: {change.detail}"


def by_kind(changes: Sequence[ApiChange]) -> str:
    counts: Counter[str] = Counter(change.change for change in changes)
    return ", ".join(f"{counts[kind]} {words}" for kind, words in _KINDS.items() if counts[kind])


def as_json(change: ApiChange) -> dict[str, object]:
    return {"api": change.api, "change": change.change, "detail": change.detail, "used_at": []}


def csv_row(change: ApiChange) -> list[str]:
    """The first columns are those of a change in results."""
    return [f"api_{change.change}", "", "", title(change), "", change.api, "", ""]
