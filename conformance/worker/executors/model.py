"""Turns a job into a function or a `Layer` with real source, which is where each mode of `paddle.jit` starts."""

from __future__ import annotations

import linecache
from itertools import count
from typing import Any, NamedTuple

from conformance.worker.executors.evaluation import scope_of
from conformance.worker.model_source import model_source
from conformance.worker.protocol import Feed, Job, unpack

_SERIAL_NUMBERS = count()


class Model(NamedTuple):
    """The code of a job, ready to be converted or saved."""

    callable: Any  # a function or a `Layer`, which returns what the code leaves in `out`
    feeds: list[Feed]  # those that it takes as arguments
    variables: dict[str, Any]  # for each feed its tensor, or the parameter that it was loaded into

    @property
    def arguments(self) -> list[Any]:
        return [self.variables[feed.name] for feed in self.feeds]

    def input_specs(self, paddle: Any) -> list[Any]:
        """They have -1 for each unknown length."""
        return [
            paddle.static.InputSpec(list(feed.declared_shape), unpack(feed.values).dtype.name, feed.name)
            for feed in self.feeds
        ]


def build_model(paddle: Any, job: Job, variables: dict[str, Any], as_layer: bool = False) -> Model:
    """Runs the job's eager lines, and defines the model. `variables` has a tensor for each feed."""
    source = model_source(job, as_layer)
    text = f"{source.preparation}\n{source.definition}\n"
    file_name = f"<model {next(_SERIAL_NUMBERS)}>"
    # Paddle reads the source of what it converts. An entry without a time is never checked against the disk.
    linecache.cache[file_name] = len(text), None, text.splitlines(keepends=True), file_name
    scope = {"__name__": "model", **scope_of(paddle), **variables}
    exec(compile(text, file_name, "exec", dont_inherit=True), scope)
    feeds = [feed for feed in job.feeds if feed.name in source.arguments]
    return Model(scope["model"], feeds, {name: scope[name] for name in variables})
