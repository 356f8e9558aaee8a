"""The APIs that most programs call: the usual work on tensors, and the parts of the usual models."""

import re
from functools import cache

_TENSORS = """
    getitem setitem astype cast to_tensor assign clone detach numpy backward grad no_grad shape
    zeros ones full zeros_like ones_like full_like arange linspace tril triu
    reshape transpose flatten squeeze unsqueeze expand broadcast_to tile concat stack split chunk slice
    gather gather_nd scatter index_select take_along_axis where masked_fill nonzero
    add subtract multiply divide floor_divide mod pow scale neg abs sqrt rsqrt square exp log sin cos tanh floor
    clip maximum minimum equal not_equal less_than less_equal greater_than greater_equal logical_and logical_or
    sum mean prod max min all any std var norm cumsum logsumexp argmax argmin argsort sort topk unique
    matmul bmm einsum
"""
_MODELS = """
    linear embedding one_hot dropout pad interpolate normalize conv1d conv2d conv2d_transpose
    max_pool2d avg_pool2d adaptive_avg_pool2d batch_norm layer_norm group_norm
    relu relu6 leaky_relu gelu silu sigmoid hardswish softmax log_softmax scaled_dot_product_attention
    cross_entropy nll_loss mse_loss l1_loss smooth_l1_loss binary_cross_entropy_with_logits
    BatchNorm1D BatchNorm2D CrossEntropyLoss BCEWithLogitsLoss Layer Sequential LSTM GRU
    MultiHeadAttention TransformerEncoderLayer SGD Momentum Adam AdamW ClipGradByGlobalNorm
    StepDecay PiecewiseDecay CosineAnnealingDecay LinearWarmup
"""
_USUAL_OPTIONS = {"axis", "keepdim", "padding", "stride", "weight", "bias", "reduction"}
# These say what sort of value an argument has, as any call's must, and not that an option was chosen.
_SORTS_OF_VALUE = {"a-tensor", "a-mask", "a-slice", "int32", "negative", "repeated", "several", "single"}


def plain_name(api: str) -> str:
    """What an API's spellings share: `F.layer_norm` and `paddle.nn.LayerNorm` both give `layernorm`."""
    return re.sub(r"[\W_]", "", api.rpartition(".")[2]).lower()


_COMMON = frozenset(map(plain_name, (_TENSORS + _MODELS).split()))


@cache
def is_common(op: str) -> bool:
    return plain_name(op) in _COMMON


@cache
def is_rare_option(trait: str) -> bool:
    """Whether a trait is a way to call an API that few of its callers use."""
    name, _, value = trait.removeprefix("with-").partition(":")
    if value:
        return name not in _USUAL_OPTIONS and value not in _SORTS_OF_VALUE
    return name not in _USUAL_OPTIONS if trait.startswith("with-") else trait in ("in-place", "strided")
