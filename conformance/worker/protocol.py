"""The messages between the host and a worker.

A worker first sends its `Fingerprint`. After that the host sends a `Batch` of jobs, and gets one `Report` for
each. The two sides have different versions of Python and NumPy, so a tensor travels as raw bytes.
"""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Any, Callable, Iterator, NamedTuple, Sequence

import numpy as np

if TYPE_CHECKING:
    from conformance.worker.modes import Mode

PICKLE_PROTOCOL = 4  # This is the newest that is the same in Python 3.8 and later.
HANG = "hang"  # the `death` of a job that ran out of time


class Packed(NamedTuple):
    """A tensor as raw bytes. Two are equal only if they are the same bit for bit."""

    dtype: str  # NumPy's code, such as "<f4"; bfloat16 travels as uint16
    shape: tuple[int, ...]
    data: bytes

    @property
    def is_inexact(self) -> bool:
        """Whether the elements are floats or complex numbers, and so can have a gradient."""
        return self.dtype[1] in "fc" or self.dtype[1:] == "u2"

    @property
    def suits_predictor(self) -> bool:
        """Whether `paddle.inference.DataType` has the dtype. It lacks int16 and the complex ones."""
        return self.dtype[1:] in ("b1", "u1", "i1", "i4", "i8", "u2", "f2", "f4", "f8")

    def has_type_of(self, other: Packed) -> bool:
        """Whether the dtypes and the shapes are the same."""
        return self.dtype == other.dtype and self.shape == other.shape


def pack(value: Any) -> Packed:
    """Takes a tensor, an array or a number. Any other object travels as its `repr`."""
    # Release 2.5 gives a 0-dim tensor to NumPy as a vector, on purpose.
    array = value.numpy().reshape(value.shape) if hasattr(value, "numpy") else np.asarray(value)
    if array.dtype.kind == "O":
        array = np.asarray(repr(value))
    return Packed(array.dtype.str, array.shape, array.tobytes())


def unpack(packed: Packed) -> Any:
    """The tensor as a read-only array."""
    return np.frombuffer(packed.data, packed.dtype).reshape(packed.shape)


class Feed(NamedTuple):
    """An input tensor of a job, which the job's code finds under `name`."""

    name: str
    values: Packed
    grad: bool
    strided: bool
    declared_shape: tuple[int, ...]  # what a program is told in advance, with -1 for an unknown length
    is_parameter: bool = False  # whether a model holds it as a parameter, and does not take it as an argument
    second_only: bool = False  # whether its own gradient is left out of those that are differentiated again


class Job(NamedTuple):
    """A case in the form that a worker runs. Its code leaves the result in the variable `out`."""

    code: str
    feeds: tuple[Feed, ...]
    mode: Mode
    written_feed: str = ""  # for an op that writes to a tensor, the feed whose copy starts as `out`
    is_slow: bool = False  # whether it gets more time than one call on ready tensors does
    is_summed: bool = False  # whether the plain sum of the outputs is differentiated
    own_lines: tuple[
        int, ...
    ] = ()  # the numbers of the lines that use Paddle only to set up or to test the call
    eager_lines: int = 0  # how many of the first lines only prepare a model, and are no part of it
    other_feeds: tuple[Feed, ...] = ()  # the arguments of a call of the model before the judged one
    halved_feeds: tuple[
        str, ...
    ] = ()  # a call after it repeats the judged one, with these at half their size


class Limits(NamedTuple):
    """How long each job of a batch may take before it counts as a hang."""

    cpu_seconds: float  # A loaded machine does not use these up.
    idle_seconds: float  # These pass while the job does not want the processor, as in a deadlock.


class Batch(NamedTuple):
    """A request to run some jobs, one after the other."""

    pickled_jobs: bytes  # Only the child that runs them unpickles them, which spares the worker's time.
    size: int  # how many jobs there are
    limits: Limits
    poison_memory: bool  # whether fresh memory is filled with a pattern, in place of zeros
    fresh_child: bool
    log_stages: bool  # A death is then blamed on the right stage, at the cost of a write for each.
    together: bool = (
        False  # whether each job is a list of jobs, to be run at once, which gets a list of reports
    )
    modes: tuple[Mode, ...] = ()  # those of the jobs, for which the worker warms up before it forks
    start: int = 0  # The worker raises this when a child has died and the next goes on.


class Call(NamedTuple):
    """A request to run a function of this package in a child of its own, for work that is no case.

    The function gets the module `paddle` and the arguments, and yields reports. Those at `Stage.CLEANUP` are sent
    back. Another is sent only to tell where an error or a death ended the call.
    """

    function: Callable[..., Iterator[Report]]
    arguments: tuple[Any, ...]
    limits: Limits  # for the whole call


class Stage(Enum):
    """How far a job has come. An exception or a death is blamed on the stage that had begun."""

    INPUTS = "inputs"  # The input tensors are made, and the op under test is not reached.
    CALL = "call"
    BACKWARD = "backward"
    SECOND_ORDER = "second order"  # The gradients are taken again with `create_graph`, and differentiated.
    CLEANUP = "cleanup"  # All results are in, and the tensors are freed.
    WORKER = "worker"  # The worker's own code failed, which says nothing about Paddle.


class Report(NamedTuple):
    """What came of one job, as far as it got."""

    stage: Stage = Stage.INPUTS
    outputs: Sequence[Packed] | None = None  # None unless the code ran to its end
    is_sequence: bool = False  # whether `out` was a list or a tuple
    changed: Sequence[str] = ()  # the feeds whose elements the code changed
    inferred: Sequence[Sequence[int]] = ()  # the shapes of the outputs as a program told them before it ran
    targets: Sequence[int] = ()  # the positions of the outputs that a gradient was sent into
    grads: Sequence[Packed | None] | None = None  # for each feed that asks for one, if the backward pass ran
    graph_grads: Sequence[
        Packed | None
    ] = ()  # those that were differentiated again, as `create_graph` gave them
    # Their derivative for each feed that asks for a gradient, and then for each upstream gradient.
    second_grads: Sequence[Packed | None] | None = None
    is_reading: bool = False  # whether the stage had run, and its tensors were being copied out
    fallback: str = ""  # why the result did not come from the job's mode, so that it cannot pass in it
    error: str = ""  # the exception, as "TypeError: message"
    death: str = ""  # the name of a signal, "exit status N" or `HANG`

    @property
    def reached_second_order(self) -> bool:
        return self.stage is Stage.SECOND_ORDER or self.second_grads is not None


class Fingerprint(NamedTuple):
    """Which Paddle a worker has loaded, and what that runs on."""

    paddle: str
    commit: str
    python: str
    numpy: str
    device: str
    build: str  # "cpu" or "gpu"
    processor: list[str] | None  # its features, where the system tells them
    dtypes: list[str]  # those whose tensors come back as they went in
    respelled: list[str]  # the APIs that the release has only under another name


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
