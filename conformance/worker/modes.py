"""The modes, which are the ways to execute a case."""

from enum import Enum


class Mode(str, Enum):
    """A way to execute a case. The expected result does not depend on it. The simplest mode comes first."""

    DYNAMIC = "dynamic"
    STATIC = "static"

    def __str__(self) -> str:
        return str(self.value)
