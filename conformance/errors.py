"""The error that is shown to the user without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_SLIP = 0.82  # `summ` is this close to `sum`, but `normal` is not to `norm`.


class ConformanceError(Exception):
    """Bad input, or a job that could not be done. The message is all that the user needs."""


def suggestion(word: str, known: Iterable[str], closeness: float = 0.6) -> str:
    """Returns a sentence to append to the message about a mistyped word. It is empty if nothing is close."""
    close = get_close_matches(word, list(known), n=1, cutoff=closeness)
    return f" Did you mean {close[0]}?" if close else ""


def api_suggestion(api: str, known: Iterable[str]) -> str:
    """A `suggestion` for a slip of the fingers only, since the name may well be that of an API that is not covered.

    It compares the last parts, since a long module name would make all of its members look alike.
    """
    module, _, last = api.rpartition(".")
    # Of the names with one last part, that in the typed module wins, or else the shortest.
    best_last = sorted(known, key=lambda name: (name.rpartition(".")[0] == module, -len(name)))
    members = {name.rpartition(".")[2]: name for name in best_last}
    close = get_close_matches(last, members, 1, _SLIP) or get_close_matches(last.lower(), members, 1, _SLIP)
    return f" Did you mean {members[close[0]] if module else close[0]}?" if close else ""
