"""The oracles of the ops in `reference/ops/nn/attention`."""

from typing import Any

from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle


def _attention(*inputs: Any, enable_gqa: bool = True, training: bool = True, **options: Any) -> Any:
    options.pop("dropout_p", None)
    if options.get("is_causal"):
        options.pop("attn_mask", None)
    query, key, value = (x.transpose(-2, -3) for x in inputs)
    out = F.scaled_dot_product_attention(query, key, value, enable_gqa=enable_gqa, **options)
    return out.transpose(-2, -3)


ORACLES: dict[str, Oracle] = {
    "scaled_dot_product_attention": _attention,
}
