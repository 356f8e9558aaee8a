"""Counts the outermost calls of a script, keeps samples of them, and cuts a long run off."""

from __future__ import annotations

import hashlib
import os
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any, Callable, Iterator, NamedTuple, Sequence

import numpy as np

from conformance.nested import instances_in, leaves
from conformance.worker.protocol import describe_error, pack
from conformance.worker.recording import calls
from conformance.worker.recording.calls import Invocation, RecordedCall, Unseen
from conformance.worker.recording.capture import Capture
from conformance.worker.recording.journal import (
    Called,
    CutOff,
    Differentiated,
    Ended,
    Form,
    Journal,
    Place,
    Sampled,
    TrainingBegan,
)
from conformance.worker.recording.origins import Origins
from conformance.worker.recording.surface import is_part_of_model

MOST_ELEMENTS = 10_000_000  # in the inputs of a sample
LONG_RUN_STEPS = 10
LONG_RUN_CALLS = 20_000

_MOST_VARIANTS = 16  # So many different sets of lengths and numbers are sampled for a form.
_REPEATS = frozenset({2, 3, 16, 256, 4096})  # Of small calls that are all alike, these are sampled too.
_SMALL = 20_000  # elements
_MOST_IN_BATCH = 1_000_000  # elements
_PLUMBING = frozenset({"paddle", "conformance", "decorator", "contextlib", "functools", "copy", "runpy"})
_GAP = Unseen(Invocation("an unknown call"), "only its result was seen, as that of a PyLayer is")


class Settings(NamedTuple):
    """What the host asks of a recording."""

    folder: str
    script: str
    apis: Sequence[str]  # those of the reference's functions
    most_bytes: int  # of samples
    long_run_seconds: float  # of CPU time, after which a run of many calls or steps is cut off
    most_seconds: float  # by the clock, after which any run is
    started: float = 0  # by `time.monotonic`, which the script's process fills in


class Subject(NamedTuple):
    """A call that is about to be made."""

    describe: Callable[[Capture], RecordedCall]
    arguments: Any = ()  # as the script gave them
    results: Callable[[Any], Any] = lambda returned: returned  # what a case of the call leaves in `out`
    is_transparent: bool = False  # whether the calls within it are recorded too
    writes: bool = False  # whether it changes its arguments


class _Tally:
    """The calls of one form so far."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.variants: Counter[str] = Counter()
        self.surprises: set[str] = set()


class Recorder:
    """Stands between a script and Paddle. Only `observe` calls Paddle on the script's behalf."""

    def __init__(
        self, paddle: Any, settings: Settings, constructor_of: Callable[[Any], Invocation | None]
    ) -> None:
        self.paddle = paddle
        self.capture = Capture(paddle, constructor_of)
        self._settings = settings
        self._journal = Journal(Path(settings.folder))
        self._origins = Origins()
        self._tallies: dict[tuple[str, Place], _Tally] = {}
        self._calls = self._steps = 0
        self._cpu_at_start = time.thread_time()
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._thread = threading.local()

    @property
    def is_listening(self) -> bool:
        """Calls within a call are its own business, and so are those of a forked loader of data."""
        return not getattr(self._thread, "is_inside", False) and os.getpid() == self._pid

    @contextmanager
    def inside(self, is_inside: bool = True) -> Iterator[None]:
        before = getattr(self._thread, "is_inside", False)
        self._thread.is_inside = is_inside
        try:
            yield
        finally:
            self._thread.is_inside = before

    def observe(self, subject: Subject, make_call: Callable[[], Any], caller: FrameType) -> Any:
        """Returns or raises what the call does."""
        with self.inside():
            inputs = instances_in(subject.arguments, self.paddle.Tensor)
            with self._lock:
                self._cut_off_if_long()
                for _ in range(self._origins.gaps_among(inputs)):
                    self._journal.log(Ended(self._begin(_GAP, caller)[0]))
                call = self._described(subject)
                number, tally = self._begin(call, caller)
                variant = self._due_variant(call, tally)
                is_whole = bool(variant) and self._sample(subject, inputs, number, tally, variant)
            try:
                with self.inside(not subject.is_transparent):
                    returned = make_call()
            except Exception as error:
                with self._lock:
                    self._journal.log(Ended(number, describe_error(error)))
                    if not variant:
                        self._sample_surprise("raises", subject, inputs, number, tally)
                raise
            # A broken result is for the script to stumble over, and not for the recording.
            with self._lock, suppress(Exception):
                self._journal.log(Ended(number))
                results = subject.results(returned)
                outputs = instances_in(results, self.paddle.Tensor)
                # The calls within a transparent one have made its outputs, and stay on their way back.
                self._origins.note(tally.number, outputs if subject.is_transparent else inputs, outputs)
                if is_whole:
                    self._save_results(number, results)
                if variant and not _are_finite(outputs):
                    tally.surprises.add("not finite")
                elif "not finite" not in tally.surprises and not _are_finite(outputs):
                    self._sample_surprise("not finite", subject, inputs, number, tally)
            return returned

    def note_backward(self, outputs: Any) -> None:
        with self._lock:
            tensors = instances_in(outputs, self.paddle.Tensor)
            self._journal.log(Differentiated(self._origins.forms_before(tensors)))

    def note_step(self) -> None:
        with self._lock, suppress(OSError):  # The script may have made a pipe of its output.
            self._steps += 1
            if self._steps == 1:
                self._journal.log(TrainingBegan(os.lseek(1, 0, os.SEEK_CUR)))

    def _described(self, subject: Subject) -> RecordedCall:
        try:
            return subject.describe(self.capture)
        except Exception as error:  # A fault of ours must not end the script.
            return Unseen(_GAP.invocation, f"recording it failed with {type(error).__name__}")

    def _begin(self, call: RecordedCall, caller: FrameType) -> tuple[int, _Tally]:
        outline, frame = calls.outline(call), _users_frame(caller)
        place = Place(frame.f_code.co_filename, frame.f_lineno)
        if (outline, place) not in self._tallies:
            self._tallies[outline, place] = _Tally(len(self._tallies))
            self._journal.log(Form(call, outline, place, self._script_line(frame), _is_direct(caller, frame)))
        tally = self._tallies[outline, place]
        self._calls += 1
        self._journal.log(Called(self._calls, tally.number))
        return self._calls, tally

    def _script_line(self, frame: FrameType | None) -> int:
        while frame and frame.f_code.co_filename != self._settings.script:
            frame = frame.f_back
        return frame.f_lineno if frame else 0

    def _due_variant(self, call: RecordedCall, tally: _Tally) -> str:
        """Names the call among those of its form, or returns an empty string if it is not to be sampled."""
        if isinstance(call, (Unseen, calls.Construction)):
            return ""
        digest = hashlib.blake2b(repr(call).encode(), digest_size=8).hexdigest()
        if digest not in tally.variants and len(tally.variants) == _MOST_VARIANTS:
            return ""
        tally.variants[digest] += 1
        count = tally.variants[digest]
        is_due = count == 1 or (count in _REPEATS and calls.elements_of(call) <= _SMALL)
        return f"{digest}-{count}" if is_due else ""

    def _sample(self, subject: Subject, inputs: list[Any], number: int, tally: _Tally, variant: str) -> bool:
        """Returns whether the sample has the whole of the arguments."""
        if self._journal.size >= self._settings.most_bytes:
            return False
        with suppress(Exception):  # Some tensors cannot be read, as sparse ones cannot.
            capture = self.capture.with_values(inputs, _MOST_IN_BATCH)
            if calls.elements_of(subject.describe(capture.without_values())) <= MOST_ELEMENTS:
                self._journal.save_call(number, subject.describe(capture))
                self._journal.log(Sampled(number, tally.number, variant))
                return not capture.batch
        return False

    def _sample_surprise(
        self, surprise: str, subject: Subject, inputs: list[Any], number: int, tally: _Tally
    ) -> None:
        """The first call of a form to raise, or to give NaN or infinity, is sampled after the fact."""
        if surprise not in tally.surprises and tally.variants and not subject.writes:
            self._sample(subject, inputs, number, tally, surprise)
        tally.surprises.add(surprise)

    def _save_results(self, number: int, results: Any) -> None:
        if sum(np.prod(getattr(result, "shape", ())) for result in leaves(results)) <= MOST_ELEMENTS:
            self._journal.save_results(number, [pack(result) for result in leaves(results)])

    def _cut_off_if_long(self) -> None:
        settings = self._settings
        is_long = self._steps >= LONG_RUN_STEPS or self._calls >= LONG_RUN_CALLS
        if is_long and time.thread_time() - self._cpu_at_start > settings.long_run_seconds:
            reason = f"{settings.long_run_seconds:g} s of CPU time, an eighth of --timeout"
        elif time.monotonic() - settings.started > settings.most_seconds:
            reason = f"{settings.most_seconds:g} s, two thirds of --timeout"
        else:
            return
        self._journal.log(CutOff(reason))
        sys.stdout.flush()
        os._exit(0)  # An exception would let the script save its half-trained weights over good ones.


def _users_frame(frame: FrameType) -> FrameType:
    while frame.f_back and (
        frame.f_globals.get("__name__", "").partition(".")[0] in _PLUMBING
        or frame.f_code.co_filename.startswith("<")
    ):
        frame = frame.f_back
    return frame


def _is_direct(caller: FrameType, users: FrameType) -> bool:
    """Whether no layer or function of Paddle's lies between. A container only passes a call on."""
    frame = caller
    while frame is not users and frame.f_back:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("paddle.") and is_part_of_model(module) and not module.endswith(".container"):
            return False
        frame = frame.f_back
    return True


def _are_finite(tensors: Sequence[Any]) -> bool:
    return all(np.isfinite(tensor.numpy()).all() for tensor in tensors)
