"""Reading the files that users give, and writing files so that nothing is lost."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import decode_source
from itertools import pairwise
from pathlib import Path

from conformance.errors import ConformanceError

_TABLE_HEADER = re.compile(r"^[ \t]*\[\[?[ \t]*[A-Za-z_]", re.MULTILINE)


class NotUTF8(ConformanceError):
    """A file has bytes that are not text. Guessing its encoding could silently change what it says."""

    def __init__(self, path: Path, line: int) -> None:
        super().__init__(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.")
        self.line = line


def read_text(path: Path) -> str:
    """Reads a UTF-8 file, with or without a byte order mark."""
    with decoding(path):
        return path.read_text("utf-8-sig")


def read_source(path: Path) -> str:
    """Reads Python source as Python does, which is as UTF-8 unless a coding line says otherwise."""
    try:
        with decoding(path):
            return decode_source(path.read_bytes())
    except (SyntaxError, LookupError) as error:
        if "invalid or missing" in str(error):  # Python says this of a bad byte in the first two lines.
            read_text(path)
        raise ConformanceError(
            f"{path}:1: {error}. Mend the coding line, or save the file as UTF-8."
        ) from None


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turns a failure to decode the whole of a file into a message that names the line."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise NotUTF8(path, len(error.object[: error.start + 1].splitlines())) from None


def toml_line(text: str, location: Sequence[str | int]) -> int:
    """Returns the line of a key in a TOML document, or else that of the nearest table that lacks it.

    `location` is the path to the key as pydantic gives it, such as `("explains", 2, "ops")`.
    """
    start = end = 0  # of the last key or table header that was found
    names = []
    for key, following in pairwise([*location, None]):
        if not isinstance(key, str):
            continue
        names.append(rf"[ \t]*[\"']?{re.escape(key)}[\"']?[ \t]*")
        next_table = _TABLE_HEADER.search(text, end)
        end_of_table = next_table.start() if next_table else len(text)
        assignment = re.compile(rf"^{names[-1]}=", re.MULTILINE).search(text, end, end_of_table)
        header = re.compile(r"^[ \t]*\[\[?" + r"\.".join(names) + r"[].]", re.MULTILINE)
        tables = list(header.finditer(text, start))
        index = following if isinstance(following, int) else 0
        if assignment:
            start, end = assignment.span()
        elif index < len(tables):
            start, end = tables[index].span()
    return text.count("\n", 0, start) + 1


def write_whole(path: Path, content: str | bytes) -> None:
    """The file is either as it was or complete."""
    write_together(path.parent, {path.name: content})


def write_together(folder: Path, contents: Mapping[str, str | bytes], scratch: Path | None = None) -> None:
    """No file is replaced until all are written, so a full disk leaves the earlier ones as they were."""
    partials = {name: (scratch or folder) / f".{name}.partial" for name in contents}
    try:
        for name, content in contents.items():
            partials[name].write_bytes(content.encode() if isinstance(content, str) else content)
        for name, partial in partials.items():
            partial.replace(folder / name)
    except OSError as error:
        raise ConformanceError(f"Could not write to {folder}: {error.strerror}.") from None
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)
