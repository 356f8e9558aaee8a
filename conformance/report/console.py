"""What standard output can show: its size, and colour if it is a terminal."""

import os
import re
import shutil
import sys
import textwrap
from dataclasses import dataclass
from typing import Self

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_WIDTH_OF_A_FILE = 120
_MIN_WIDTH = 30
_HEIGHT_OF_A_FILE = 50
_MIN_HEIGHT = 24


@dataclass(frozen=True)
class Console:
    """Wraps and colours text for standard output. Importing rich would slow the start of every query."""

    columns: int = 0  # 0 for a pipe or a file
    colour: bool = False
    rows: int = 0  # likewise

    @classmethod
    def of_stdout(cls) -> Self:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        columns, rows = shutil.get_terminal_size((0, 0))
        return cls(columns, colour, rows)

    @property
    def width(self) -> int:
        return max(self.columns or _WIDTH_OF_A_FILE, _MIN_WIDTH)

    @property
    def height(self) -> int:
        """The lines of one screen, without those of the prompt and of the note on which run was read."""
        return max(self.rows or _HEIGHT_OF_A_FILE, _MIN_HEIGHT) - 3

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.colour and text and style else text

    def wrap(self, text: str, margin: int = 0, style: str = "") -> list[str]:
        """Lines that fit beside a margin. Each line of the text keeps its indentation."""
        room = max(self.width - margin, _MIN_WIDTH // 2)
        lines = []
        for line in printable(text).splitlines():
            lines += [line] if len(line) <= room else textwrap.wrap(line, room, break_on_hyphens=False)
        return [self.paint(line, style) for line in lines]

    def indented(self, text: str, margin: int, style: str = "") -> list[str]:
        return [" " * margin + line for line in self.wrap(text, margin, style)]


def printable(text: str) -> str:
    """Without the control characters that could steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
