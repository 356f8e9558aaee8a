"""The cases of beam search, in `reference/nn/decode.py`."""

from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.layer_cases import layer_dtype
from conformance.generate.objects import New, ObjectCase, Source, new

_BATCH, _VOCABULARY, _HIDDEN = 2, 4, 3
_PARTS = {
    "embedding": f"paddle.nn.Embedding({_VOCABULARY}, 2)",
    "cell": f"paddle.nn.GRUCell(2, {_HIDDEN}, bias_ih_attr=False, bias_hh_attr=False)",
    "output": f"paddle.nn.Linear({_HIDDEN}, {_VOCABULARY})",
}
_WEIGHTS = {
    "embedding.weight": (_VOCABULARY, 2),
    "cell.weight_ih": (3 * _HIDDEN, 2),
    "cell.weight_hh": (3 * _HIDDEN, _HIDDEN),
    "output.weight": (_HIDDEN, _VOCABULARY),
}


@class_domain("nn.BeamSearchDecoder")
def beam_search(d: Draw) -> ObjectCase:
    constructor = _decoder(d, d.pick("start", 0, 3), d.pick("beams", 2, 1, 3))
    steps = ("ids, final, lengths = paddle.nn.dynamic_decode(decoder, state, 2, return_length=True)",)
    result = d.pick(
        "observed",
        "[ids, final.cell_states, final.log_probs, final.finished, lengths]",
        "[ids, decoder.tile_beam_merge_with_batch(state, 3)]",
    )
    return ObjectCase("decoder", constructor, steps, result, **_network(d))


@class_domain("nn.dynamic_decode")
def decoding(d: Draw) -> ObjectCase:
    return_length = d.pick("return_length", False, True)
    constructor = new(
        d.op.name,
        decoder=_decoder(d, start=0, beams=2),
        inits=Source("state"),
        max_step_num=d.pick("steps", 2, 0, 4),
        output_time_major=d.pick("time_major", False, True),
        impute_finished=d.pick("impute_finished", False, True),
        is_test=d.pick("is_test", False, True),
        return_length=return_length,
    )
    result = "[decoded[0], decoded[1].log_probs, *decoded[2:]]"
    return ObjectCase("decoded", constructor, (), result, **_network(d))


def _decoder(d: Draw, start: int, beams: int) -> New:
    tokens = {"start_token": start, "end_token": d.pick("end", 1, 0, 2, 3)}
    parts = {"cell": Source("cell"), "embedding_fn": Source("embedding"), "output_fn": Source("output")}
    return new("nn.BeamSearchDecoder", **tokens, **parts, beam_size=beams)


def _network(d: Draw) -> Arguments:
    """Returns the fields of a case that make the layers to decode with, and their initial state."""
    dtype = layer_dtype(d)
    tensors = {"state": d.plain("state", (d.vary(_BATCH, 1, 3), _HIDDEN), dtype, (-1.0, 1.0))}
    setup = [f"{name} = {source}" for name, source in _PARTS.items()]
    for member, shape in _WEIGHTS.items():
        name = member.replace(".", "_")
        tensors[name] = d.plain(name, shape, dtype, (-2.0, 2.0))
        setup.append(f"{member}.set_value({name})")
    return {"tensors": tensors, "setup": tuple(setup), "sets_default_dtype": True}
