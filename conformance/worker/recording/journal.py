"""The files of a recording. Each event is on disk before the script goes on, so a crash loses nothing."""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any, Collection, Iterator, NamedTuple, Sequence, Union

from conformance.worker.protocol import PICKLE_PROTOCOL, Packed
from conformance.worker.recording.calls import RecordedCall

_EVENTS = "events"


class Place(NamedTuple):
    """A line of the user's code."""

    file: str
    line: int


class Form(NamedTuple):
    """The calls on one line that have one `outline`. Forms are numbered in the order of their events."""

    call: RecordedCall  # the first one, without the elements of its tensors
    outline: str
    place: Place
    script_line: int  # the line of the script itself that led there
    is_direct: bool  # whether the user's code made the call, and not a layer of Paddle's


class Called(NamedTuple):
    number: int  # Calls are numbered in the order in which they begin.
    form: int


class Ended(NamedTuple):
    number: int
    error: str = ""


class Sampled(NamedTuple):
    """A call's arguments are in a file of their own."""

    number: int
    form: int
    variant: str  # a digest of its lengths and numbers, and of how many such calls came before


class Differentiated(NamedTuple):
    """A backward pass went through calls of these forms."""

    forms: Collection[int]


class TrainingBegan(NamedTuple):
    """An optimizer is about to take the first step."""

    printed: int  # how many bytes the script has printed


class CutOff(NamedTuple):
    reason: str


Event = Union[Form, Called, Ended, Sampled, Differentiated, TrainingBegan, CutOff]


class Journal:
    """The folder of one recording. The script's process writes to it, and the host reads it afterwards."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.size = 0  # of the samples that were written, in bytes
        self._events: Any = None

    def log(self, event: Event) -> None:
        self._events = self._events or (self.folder / _EVENTS).open("wb", buffering=0)
        self._events.write(pickle.dumps(event, PICKLE_PROTOCOL))

    def events(self) -> Iterator[Event]:
        path = self.folder / _EVENTS
        if not path.exists():
            return
        with path.open("rb") as file:
            while True:
                try:
                    yield pickle.load(file)
                except (EOFError, pickle.UnpicklingError):  # The process may have died within a write.
                    return

    def save_call(self, number: int, call: RecordedCall) -> None:
        self._save(f"{number}.call", call)

    def save_results(self, number: int, results: Sequence[Packed]) -> None:
        self._save(f"{number}.results", results)

    def call(self, number: int) -> RecordedCall:
        call: RecordedCall = pickle.loads((self.folder / f"{number}.call").read_bytes())
        return call

    def results(self, number: int) -> Sequence[Packed] | None:
        """What a sampled call gave in the script, if that was kept."""
        path = self.folder / f"{number}.results"
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def _save(self, name: str, value: object) -> None:
        partial = self.folder / "partial"
        self.size += partial.write_bytes(pickle.dumps(value, PICKLE_PROTOCOL))
        partial.replace(self.folder / name)
