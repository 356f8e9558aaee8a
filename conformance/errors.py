"""The error that is shown to the user without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ConformanceError(Exception):
    """Bad input, or a job that could not be done. The message is all that the user needs."""


def suggestion(word: str, known: Iterable[str], closeness: float = 0.6) -> str:
    """Returns a sentence to append to the message about a mistyped word. It is empty if nothing is close."""
    close = get_close_matches(word, list(known), n=1, cutoff=closeness)
    return f" Did you mean {close[0]}?" if close else ""
