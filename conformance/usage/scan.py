"""The uses of Paddle in source trees, single files, notebooks, traces and saved calls."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from conformance.check.saved_calls import holds_saved_calls, read_saved_calls
from conformance.errors import ConformanceError
from conformance.files import NotUTF8, read_source, read_text
from conformance.report.tables import counted, first_few
from conformance.usage.expressions import ApiReference, Role
from conformance.usage.imports import files_with_tensors
from conformance.usage.notebooks import Notebook, read_notebook
from conformance.usage.python import Module, parse, read_module
from conformance.usage.values import UNSEEN_ARGUMENTS, Arguments
from conformance.usage.written_calls import read_call

MAX_BYTES = 2_000_000  # of one source file
MAX_NOTEBOOK_BYTES = 50_000_000  # Most of a notebook is its outputs.
MAX_FILES = 20_000
MAX_PLACES = 2000  # that are kept for one form of call
MAX_FORMS = 1000  # of one API; the arguments of any further ones count as unknown
TRACER_OMITS = (
    "Paddle's tracer omits most layers: convolutions, norms, RNNs and optimizers are not in its traces,"
    " so nothing is said of them."
)
UNLINKED = "since no import links it to Paddle"
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_SUFFIXES = (".py", ".ipynb")
_NOT_SOURCE = ("__pycache__", "node_modules", "site-packages", "dist-packages")


class Form(NamedTuple):
    """A way in which an API is used. All the places of one form are affected alike."""

    api: str
    certain: bool
    arguments: Arguments
    role: Role
    is_guarded: bool


class Use(NamedTuple):
    """A place that uses an API."""

    api: str
    file: str
    line: int
    certain: bool
    cell: int = 0  # of a notebook, in which `line` is counted

    @property
    def place(self) -> str:
        return f"{self.file}:cell {self.cell}:{self.line}" if self.cell else f"{self.file}:{self.line}"

    def as_json(self) -> dict[str, object]:
        """An entry of `used_at`."""
        return {key: value for key, value in self._asdict().items() if key != "cell" or self.cell}


@dataclass
class Scan:
    """The Paddle APIs that some files use, and the files that could not be read."""

    uses: dict[Form, list[Use]] = field(default_factory=lambda: defaultdict(list))
    unread: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    from_tracer: bool = False  # whether a trace that Paddle wrote is among the paths
    _forms_of_api: Counter[tuple[str, bool]] = field(default_factory=Counter)

    def notes(self) -> list[str]:
        return [f"Not read, {reason}: {first_few(places, 5)}" for reason, places in self.unread.items()]

    def add(self, file: Path | str, reference: ApiReference, notebook: Notebook | None = None) -> None:
        api, line, certain, arguments, role, is_guarded = reference
        form = Form(api, certain, arguments, role, is_guarded)
        if form not in self.uses:
            self._forms_of_api[api, certain] += 1
            if self._forms_of_api[api, certain] > MAX_FORMS:
                form = form._replace(arguments=UNSEEN_ARGUMENTS)
        if len(self.uses[form]) < MAX_PLACES:
            cell, line = notebook.place(line) if notebook else (0, line)
            self.uses[form].append(Use(api, str(file), line, certain, cell))


class _Source(NamedTuple):
    module: Module
    notebook: Notebook | None = None


def is_from_tracer(line: str) -> bool:
    """The tracer writes a tensor as its shape and dtype, where a person writes values."""
    return "Tensor([" in line


def scan(paths: Sequence[Path]) -> Scan:
    result = Scan()
    sources: dict[Path, _Source] = {}
    for path in paths:
        if not path.exists():
            raise ConformanceError(f"{path}: there is no such file or folder.")
        if path.is_dir() or path.suffix.lower() in _SUFFIXES:
            sources |= _read_source(path, result)
        elif path.is_file() and holds_saved_calls(path):
            for call in read_saved_calls(path):
                result.add(call.file, _written(call.api, call.line, call.source))
        else:
            _read_trace(path, result)
    modules = {file: source.module for file, source in sources.items()}
    relevant = files_with_tensors(modules)
    # A name alone is likelier to be a tensor's in a file that also names Paddle.
    for file in sorted(modules, key=lambda file: not modules[file].uses_paddle):
        if file in relevant:
            for reference in modules[file].references:
                result.add(file, reference, sources[file].notebook)
        elif modules[file].references or modules[file].imports:
            result.unread[UNLINKED].append(str(file))
    return result


def _read_source(path: Path, result: Scan) -> dict[Path, _Source]:
    files = []
    for file in _python_files(path, result) if path.is_dir() else [path]:
        files.append(file)
        if len(files) > MAX_FILES:
            raise ConformanceError(f"{path} has more than {MAX_FILES:,} Python files. Name a folder in it.")
    sources = {file: source for file in files if (source := _read_file(file, result))}
    if not sources:
        raise ConformanceError("\n".join([f"{path} holds no Python that can be read.", *result.notes()]))
    return sources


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
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))


def _read_file(file: Path, result: Scan) -> _Source | None:
    reason, place = "since it cannot be opened", str(file)
    is_notebook = file.suffix.lower() == ".ipynb"
    limit = MAX_NOTEBOOK_BYTES if is_notebook else MAX_BYTES
    try:
        if file.stat().st_size > limit:
            reason = f"as larger than {limit:,} bytes"
        elif file.is_file():
            return (
                _read_notebook(file, result)
                if is_notebook
                else _Source(read_module(parse(read_source(file))))
            )
    except NotUTF8 as error:
        reason, place = "since it is not UTF-8 (save it as UTF-8)", f"{file}:{error.line}"
    except (ConformanceError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason, place = "since it does not parse", f"{file}:{getattr(error, 'lineno', None) or 1}"
    except OSError:
        pass
    result.unread[reason].append(place)
    return None


def _read_notebook(file: Path, result: Scan) -> _Source:
    notebook = read_notebook(read_text(file))
    for cell in notebook.unparsed:
        result.unread["since it does not parse"].append(f"{file}:cell {cell}")
    return _Source(read_module(notebook.tree), notebook)


def _written(api: str, line: int, text: str) -> ApiReference:
    """A call that was really made. Its arguments count as unknown if the text does not give them."""
    call = read_call(text)
    is_this_call = call and call.reference.api.rpartition(".")[2] == api.rpartition(".")[2]
    return ApiReference(
        api, line, True, call.reference.arguments if call and is_this_call else UNSEEN_ARGUMENTS
    )


def _read_trace(path: Path, result: Scan) -> None:
    from conformance.generate import notation, trace  # slow to import

    calls = other_lines = first_other = 0
    for line, text in trace.lines(path):
        if api := notation.api_of_line(text):
            calls += 1
            result.from_tracer |= is_from_tracer(text)
            result.add(path, _written(api, line, text))
        else:
            other_lines += 1
            first_other = first_other or line
    if not calls:
        raise ConformanceError(
            f"{path} is not a folder, Python source or saved calls, and has no line of a trace."
        )
    if other_lines:
        result.unread["as no call of a trace"].append(
            f"{counted(other_lines, 'line')} from {path}:{first_other} on"
        )
