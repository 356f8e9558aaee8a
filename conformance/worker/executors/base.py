"""What an executor is made of."""

from __future__ import annotations

from typing import Any, Callable, Iterator, NamedTuple, Sequence

from conformance.worker.protocol import Job, Report


class ModeAbsent(Exception):
    """The release does not have the mode."""


class ReproSource(NamedTuple):
    """A mode's steps as a repro writes them. These are format strings, which `repro/program.py` fills in."""

    setup: str
    input: str  # makes a tensor, or declares one that is fed later
    backward_of_sum: str
    backward: str  # leaves the gradients in `grads`
    run: tuple[str, ...] = ()  # statements that run a program, and leave what they fetch in `results`
    # Statements that follow the definition of `model`, and leave its result in `out`. `Program._model_code`
    # has their fields. One with {other_arguments} or {later_arguments} is only for a case that is called again.
    call: tuple[str, ...] = ()
    as_layer: bool = False  # whether `model` is a `Layer` even where a function would do


class Executor(NamedTuple):
    """All that the pipeline knows about one mode."""

    # It takes Paddle, the job and the device, and yields the report so far whenever a stage begins.
    run: Callable[[Any, Job, str], Iterator[Report]]
    phrase: str  # how the title of a finding names the mode
    # A program infers shapes, works on copies of its inputs, writes nothing in place, and is slow to build.
    builds_program: bool
    repro: ReproSource
    # Does what is slow only the first time, in the process that children are forked from. It may start no thread.
    warm_up: Callable[[Any], None] | None = None
    errors_linger: bool = False  # whether an exception can change the next result in the same process
    # Does what `run` does for several jobs at once, where that is much cheaper.
    run_together: Callable[[Any, Sequence[Job], str], Iterator[list[Report]]] | None = None
    converts: bool = False  # whether it makes a model of the case, and hands that to `paddle.jit`
    deploys: bool = (
        False  # whether it saves that model, which then takes and gives arrays, and has no gradients
    )

    @property
    def traces(self) -> bool:
        """Whether the code runs on placeholders. That is slow, and their lengths may be unknown."""
        return self.builds_program or self.converts
