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
from conformance.usage.imports import files_with_tensors
from conformance.usage.python import ApiReference, Module, read_module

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
    """A reference to an API, with its file. The fields are the keys of `used_at` in JSON."""

    api: str
    file: str
    line: int
    certain: bool


@dataclass
class Scan:
    """The Paddle APIs that some files use, and the files that could not be read.

    `uses` is keyed by the API and by whether the use is certain, so that guesses cannot crowd out the rest.
    """

    uses: dict[tuple[str, bool], list[Use]] = field(default_factory=lambda: defaultdict(list))
    unread: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    from_tracer: bool = False  # whether a trace that Paddle wrote is among the paths

    def notes(self) -> list[str]:
        return [f"Not read, {reason}: {first_few(places, 5)}" for reason, places in self.unread.items()]

    def add(self, file: Path, references: Iterable[ApiReference]) -> None:
        for api, line, certain in references:
            if len(uses := self.uses[api, certain]) < MAX_PLACES:
                uses.append(Use(api, str(file), line, certain))


def is_from_tracer(line: str) -> bool:
    """The tracer writes a tensor as its shape and dtype, where a person writes values."""
    return "Tensor([" in line


def scan(paths: Sequence[Path]) -> Scan:
    result = Scan()
    modules: dict[Path, Module] = {}
    for path in paths:
        if not path.exists():
            raise ConformanceError(f"{path}: there is no such file or folder.")
        if path.is_dir() or path.suffix in (".py", ".ipynb"):
            modules |= _read_source(path, result)
        else:
            result.add(path, _read_trace(path, result))
    relevant = files_with_tensors(modules)
    # A name alone is likelier to be a tensor's in a file that also names Paddle.
    for file in sorted(modules, key=lambda file: not modules[file].uses_paddle):
        if file in relevant:
            result.add(file, modules[file].references)
        elif modules[file].references:
            result.unread["since no import links it to Paddle"].append(str(file))
    return result


def _read_source(path: Path, result: Scan) -> dict[Path, Module]:
    files = []
    for file in _python_files(path, result) if path.is_dir() else [path]:
        files.append(file)
        if len(files) > MAX_FILES:
            raise ConformanceError(f"{path} has more than {MAX_FILES:,} Python files. Name a folder in it.")
    modules = {file: module for file in files if (module := _read_file(file, result)) is not None}
    if not modules:
        raise ConformanceError("\n".join([f"{path} holds no Python that can be read.", *result.notes()]))
    return modules


def _python_files(root: Path, result: Scan) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        result.unread["since it cannot be opened"].append(str(error.filename))

    for folder, subfolders, names in os.walk(root, onerror=unreadable):
        kept = []
        for name in sorted(subfolders):
            path = Path(folder, name)
            if any(os.path.exists(path / sign) for sign in _SIGNS_OF_AN_ENVIRONMENT):
                result.unread["as a virtual environment"].append(str(path))
            elif path.is_symlink():
                result.unread["as a link to a folder"].append(str(path))
            elif not name.startswith(".") and name not in _NOT_SOURCE:
                kept.append(name)
        subfolders[:] = kept
        yield from (Path(folder, name) for name in sorted(names) if name.endswith((".py", ".ipynb")))


def _read_file(file: Path, result: Scan) -> Module | None:
    reason, place = "since it cannot be opened", str(file)
    try:
        if file.suffix == ".ipynb":
            reason = "as a notebook (export it to .py)"
        elif file.stat().st_size > MAX_BYTES:
            reason = f"as larger than {MAX_BYTES:,} bytes"
        elif file.is_file():
            return read_module(read_source(file))
    except NotUTF8 as error:
        reason, place = "since it is not UTF-8 (save it as UTF-8)", f"{file}:{error.line}"
    except (ConformanceError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason, place = "since it does not parse", f"{file}:{getattr(error, 'lineno', None) or 1}"
    except OSError:
        pass
    result.unread[reason].append(place)
    return None


def _read_trace(path: Path, result: Scan) -> Iterator[ApiReference]:
    from conformance.generate import notation, trace  # slow to import

    calls = other_lines = first_other = 0
    for line, text in trace.lines(path):
        if api := notation.api_of_line(text):
            calls += 1
            result.from_tracer |= is_from_tracer(text)
            yield ApiReference(api, line, certain=True)
        else:
            other_lines += 1
            first_other = first_other or line
    if not calls:
        raise ConformanceError(f"{path} is not a folder or a .py file, and has no line of a trace.")
    if other_lines:
        result.unread["as no call of a trace"].append(
            f"{counted(other_lines, 'line')} from {path}:{first_other} on"
        )
