"""The uses of Paddle in source trees, single files and traces."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from conformance.errors import ConformanceError
from conformance.files import NotUTF8, read_source
from conformance.report.tables import counted, first_few
from conformance.usage.links import with_tensors
from conformance.usage.python import Mention, Module, read_module

MAX_BYTES = 2_000_000  # of one source file
MAX_FILES = 20_000
MAX_PLACES = 200  # that are kept for one API
TRACER_OMITS = (
    "Paddle's tracer omits most layers: convolutions, norms, RNNs and optimizers are not in its traces,"
    " so nothing is said of them."
)
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_NOT_SOURCE = ("__pycache__", "node_modules", "site-packages", "dist-packages")


class Use(NamedTuple):
    api: str
    file: str
    line: int
    certain: bool


@dataclass
class Survey:
    uses: dict[tuple[str, bool], list[Use]] = field(default_factory=lambda: defaultdict(list))
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    from_tracer: bool = False  # whether a trace that Paddle wrote is among the paths

    def notes(self) -> list[str]:
        return [f"Not read, {why}: {first_few(places, 5)}" for why, places in self.left_out.items()]

    def add(self, file: Path, found: Iterable[Mention]) -> None:
        for api, line, certain in found:
            if len(uses := self.uses[api, certain]) < MAX_PLACES:
                uses.append(Use(api, str(file), line, certain))


def is_from_tracer(line: str) -> bool:
    """The tracer writes a tensor as its shape and dtype, where a person writes values."""
    return "Tensor([" in line


def survey(paths: Sequence[Path]) -> Survey:
    found = Survey()
    modules: dict[Path, Module] = {}
    for path in paths:
        if not path.exists():
            raise ConformanceError(f"{path}: there is no such file or folder.")
        if path.is_dir() or path.suffix in (".py", ".ipynb"):
            modules |= _read_source(path, found)
        else:
            found.add(path, _traced(path, found))
    relevant = with_tensors(modules)
    # A name alone is likelier to be a tensor's in a file that also names Paddle.
    for file in sorted(modules, key=lambda file: not modules[file].shows_paddle):
        if file in relevant:
            found.add(file, modules[file].mentions)
        elif modules[file].mentions:
            found.left_out["since no import links it to Paddle"].append(str(file))
    return found


def _read_source(path: Path, found: Survey) -> dict[Path, Module]:
    files = []
    for file in _python_files(path, found) if path.is_dir() else [path]:
        files.append(file)
        if len(files) > MAX_FILES:
            raise ConformanceError(f"{path} has more than {MAX_FILES:,} Python files. Name a folder in it.")
    read = {file: module for file in files if (module := _parsed(file, found)) is not None}
    if not read:
        raise ConformanceError("\n".join([f"{path} holds no Python that can be read.", *found.notes()]))
    return read


def _python_files(root: Path, found: Survey) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        found.left_out["since it cannot be opened"].append(str(error.filename))

    for folder, inner, names in os.walk(root, onerror=unreadable):
        kept = []
        for name in sorted(inner):
            path = Path(folder, name)
            if any(os.path.exists(path / sign) for sign in _SIGNS_OF_AN_ENVIRONMENT):
                found.left_out["as a virtual environment"].append(str(path))
            elif path.is_symlink():
                found.left_out["as a link to a folder"].append(str(path))
            elif not name.startswith(".") and name not in _NOT_SOURCE:
                kept.append(name)
        inner[:] = kept
        yield from (Path(folder, name) for name in sorted(names) if name.endswith((".py", ".ipynb")))


def _parsed(file: Path, found: Survey) -> Module | None:
    why, place = "since it cannot be opened", str(file)
    try:
        if file.suffix == ".ipynb":
            why = "as a notebook (export it to .py)"
        elif file.stat().st_size > MAX_BYTES:
            why = f"as larger than {MAX_BYTES:,} bytes"
        elif file.is_file():
            return read_module(read_source(file))
    except NotUTF8 as error:
        why, place = "since it is not UTF-8 (save it as UTF-8)", f"{file}:{error.line}"
    except (ConformanceError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        why, place = "since it does not parse", f"{file}:{getattr(error, 'lineno', None) or 1}"
    except OSError:
        pass
    found.left_out[why].append(place)
    return None


def _traced(path: Path, found: Survey) -> Iterator[Mention]:
    from conformance.generate import notation, trace  # slow to import

    calls, others, first = 0, 0, 0
    for line, text in trace.lines(path):
        if api := notation.api_of_line(text):
            calls += 1
            found.from_tracer |= is_from_tracer(text)
            yield Mention(api, line, certain=True)
        else:
            others, first = others + 1, first or line
    if not calls:
        raise ConformanceError(f"{path} is not a folder or a .py file, and has no line of a trace.")
    if others:
        found.left_out["as no call of a trace"].append(f"{counted(others, 'line')} from {path}:{first} on")
