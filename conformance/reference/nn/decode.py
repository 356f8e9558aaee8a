"""Decoding of sequences step by step, and beam search."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from conformance.nested import map_alike, map_instances
from conformance.reference.backend import xp
from conformance.reference.builders import move
from conformance.reference.classes import layer
from conformance.reference.contract import either, require, require_specified
from conformance.reference.dtypes import DType, default_dtype
from conformance.reference.nn.rnn import States, chosen
from conformance.reference.ops.creation.filled import full
from conformance.reference.ops.manipulation.join import stack
from conformance.reference.ops.nn.activation import log_softmax
from conformance.reference.ops.nn.common import gather_tree
from conformance.reference.registry import tensors_in
from conformance.reference.tensor import Tensor

_MOST_STEPS = 500  # without `max_step_num`


class BeamOutput(NamedTuple):
    scores: Tensor
    predicted_ids: Tensor
    parent_ids: Tensor


class BeamState(NamedTuple):
    cell_states: States
    log_probs: Tensor
    finished: Tensor
    lengths: Tensor


@layer()
class BeamSearchDecoder:
    """Keeps the `beam_size` most probable sequences of each sample. Tensors have axes for samples and beams."""

    OutputWrapper = BeamOutput
    StateWrapper = BeamState
    tracks_own_finished = True

    def __init__(
        self,
        cell: Any,
        start_token: int,
        end_token: int,
        beam_size: int,
        embedding_fn: Callable[..., Any] | None = None,
        output_fn: Callable[..., Any] | None = None,
    ) -> None:
        self.cell, self.embedding_fn, self.output_fn = cell, embedding_fn, output_fn
        self.start_token, self.end_token, self.beam_size = start_token, end_token, beam_size

    @staticmethod
    def tile_beam_merge_with_batch(x: Tensor, beam_size: int) -> Tensor:
        return move(lambda positions: positions.repeat(beam_size, 0), x)

    def initialize(self, initial_cell_states: States) -> tuple[Any, BeamState, Tensor]:
        require(self.beam_size > 0, "size that is not positive")
        shape = [tensors_in(initial_cell_states)[0].shape[0], self.beam_size]
        tile = partial(self.tile_beam_merge_with_batch, beam_size=self.beam_size)
        cell_states = self._split(map_instances(initial_cell_states, Tensor, tile))
        # All beams start alike, so only the first may go on.
        log_probs = np.broadcast_to(np.where(np.arange(self.beam_size), -np.inf, 0), shape)
        finished, lengths = full(shape, False, DType.bool), full(shape, 0, DType.int64)
        state = BeamState(cell_states, Tensor(xp.from_host(log_probs), default_dtype()), finished, lengths)
        return self._embedded(full(shape, self.start_token, DType.int64)), state, finished

    def step(
        self, time: Tensor, inputs: Any, states: BeamState, **kwargs: Any
    ) -> tuple[BeamOutput, BeamState, Any, Tensor]:
        logits, cell_states = self._split(self.cell(*_merged((inputs, states.cell_states)), **kwargs))
        if self.output_fn is not None:
            logits = self.output_fn(logits)
        vocabulary = logits.shape[-1]
        require_specified(0 <= self.end_token < vocabulary, "end token outside the vocabulary")
        # A finished beam goes on with the end token, at no cost.
        only_the_end = xp.from_host(np.where(np.arange(vocabulary) == self.end_token, 0, -np.inf))
        costs = chosen(
            xp.to_host(states.finished.array), Tensor(only_the_end, logits.dtype), log_softmax(logits)
        )
        scores, best = (costs + states.log_probs.unsqueeze(2)).flatten(1).topk(self.beam_size)
        require_specified(xp.all(xp.isfinite(scores.array)), "more beams than sequences")
        parents, tokens = best // vocabulary, best % vocabulary

        def of_parents(x: Tensor) -> Tensor:
            return move(lambda positions: positions[np.arange(len(x))[:, None], parents.numpy()], x)

        finished = of_parents(states.finished)
        lengths = of_parents(states.lengths) + finished.logical_not().astype(DType.int64)
        finished = finished | (tokens == self.end_token)
        state = BeamState(map_instances(cell_states, Tensor, of_parents), scores, finished, lengths)
        return BeamOutput(scores, tokens, parents), state, self._embedded(tokens), finished

    def finalize(
        self, outputs: BeamOutput, final_states: BeamState, sequence_lengths: Tensor
    ) -> tuple[Tensor, BeamState]:
        return gather_tree(outputs.predicted_ids, outputs.parent_ids), final_states

    def _embedded(self, tokens: Tensor) -> Any:
        return tokens if self.embedding_fn is None else self.embedding_fn(tokens)

    def _split(self, tensors: Any) -> Any:
        return map_instances(tensors, Tensor, lambda x: x.reshape([-1, self.beam_size, *x.shape[1:]]))


@layer()
def dynamic_decode(
    decoder: Any,
    inits: Any = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """The steps are numbered from 0, and the one numbered `max_step_num` still runs, as in the docstring's example."""
    inputs, states, finished = decoder.initialize(inits)
    require_specified(not finished.all(), "sequences that are finished before the first step")
    lengths, outputs = full(finished.shape, 0, DType.int64), []
    for step in count():
        require_specified(max_step_num is not None or step < _MOST_STEPS, "decoding that may never end")
        output, next_states, inputs, ended = decoder.step(
            full([1], step, DType.int64), inputs, states, **kwargs
        )
        outputs.append(output)
        if decoder.tracks_own_finished:
            lengths = getattr(next_states, "lengths", lengths)
        else:
            ended = ended | finished
            idle = either(ended, finished, reason="step that ends a sequence, which may count or not")
            lengths = lengths + (~idle).astype(DType.int64)
            if impute_finished:
                next_states = map_alike(partial(chosen, idle.numpy()), states, next_states)
        states, finished = next_states, ended
        if finished.all() or (max_step_num is not None and step >= max_step_num):
            break
    stacked = map_alike(lambda *parts: stack(parts), *outputs)
    with suppress(NotImplementedError):
        stacked, states = decoder.finalize(stacked, states, lengths)
    if not output_time_major:
        stacked = map_instances(stacked, Tensor, partial(move, lambda positions: positions.swapaxes(0, 1)))
    return (stacked, states, lengths) if return_length else (stacked, states)


def _merged(tensors: Any) -> Any:
    return map_instances(tensors, Tensor, lambda x: x.flatten(0, 1))
