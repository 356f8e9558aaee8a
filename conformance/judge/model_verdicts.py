"""The words in which a saved model is judged. This module is light, since records need it too."""

from enum import StrEnum
from typing import NamedTuple


class ModelVerdict(StrEnum):
    """How a saved model ended. No reference runs it, so a result can differ but is never called wrong."""

    CRASH = "crash"
    HANG = "hang"
    DIFFERS = "differs"
    REFUSED = "refused"
    ERROR = "error"
    SKIPPED = "skipped"
    UNSPECIFIED = "unspecified"
    AGREES = "agrees"
    BASIS = "basis"

    @property
    def rank(self) -> int:
        """The worst comes first."""
        return list(ModelVerdict).index(self)


class ModelResult(NamedTuple):
    verdict: ModelVerdict
    detail: str = ""
