"""The file that `check --save-calls` writes and `diff --used-by` reads: which calls a script made, and where.

It is JSON Lines. The first line is `HEADER`, and each further one is a `SavedCall`. No element of a tensor or of an
array is in it.
"""

import json
from collections.abc import Iterable
from pathlib import Path

import msgspec

from conformance.errors import ConformanceError
from conformance.files import read_text, write_whole

_KEY = "conformance_calls"
HEADER = {_KEY: 1}


class SavedCall(msgspec.Struct, omit_defaults=True):
    """The calls of one form on one line.

    Each argument is Python source: a literal, `Tensor([2, 3], "float32")`, a constructor such as
    `paddle.nn.ClipGradByNorm(1.0)`, or a bare name such as `function` for what is not kept. The first argument of a
    method is its tensor. A layer or an optimizer has the arguments and the line of its constructor.
    """

    api: str
    file: str
    line: int
    args: list[str] = []
    keywords: dict[str, str] = {}
    count: int = 1

    @property
    def source(self) -> str:
        """The call as an expression that `ast` can parse."""
        keywords = [f"{name}={value}" for name, value in self.keywords.items()]
        return f"{self.api}({', '.join([*self.args, *keywords])})"


def check_destination(path: Path) -> None:
    """Refuses before the work begins, and keeps a slip from overwriting the script or any other file."""
    if not path.parent.is_dir():
        raise ConformanceError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or holds_saved_calls(path))):
        raise ConformanceError(f"{path} holds something other than saved calls. Name another file.")


def write_saved_calls(path: Path, calls: Iterable[SavedCall]) -> None:
    lines = [HEADER, *msgspec.to_builtins(list(calls))]
    write_whole(path, "".join(f"{json.dumps(line)}\n" for line in lines))


def holds_saved_calls(path: Path) -> bool:
    """Tells by the start of the file, whatever its name."""
    with path.open("rb") as file:
        return f'"{_KEY}"'.encode() in file.read(200)


def read_saved_calls(path: Path) -> list[SavedCall]:
    lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    calls = []
    for position, (number, line) in enumerate(lines):
        try:
            if position:
                calls.append(msgspec.json.decode(line.strip(), type=SavedCall))
            elif msgspec.json.decode(line.strip()) != HEADER:
                raise ConformanceError(f"{path}:{number}: this version cannot read it. Save the calls again.")
        except msgspec.DecodeError as error:
            raise ConformanceError(f"{path}:{number}: not a line of saved calls: {error}.") from None
    return calls
