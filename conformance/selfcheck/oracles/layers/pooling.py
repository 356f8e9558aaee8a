"""The oracles of the classes in `reference/nn/pooling.py`."""

from conformance.selfcheck.adapters import Oracle
from conformance.selfcheck.oracles.layers._shared import layer_over
from conformance.selfcheck.oracles.nn.pooling import ORACLES as OF_OPS

_OPS = {
    "AvgPool": "avg_pool",
    "MaxPool": "max_pool",
    "LPPool": "lp_pool",
    "AdaptiveAvgPool": "adaptive_avg_pool",
    "AdaptiveMaxPool": "adaptive_max_pool",
    "FractionalMaxPool": "fractional_max_pool",
    "MaxUnPool": "max_unpool",
}

ORACLES: dict[str, Oracle] = {
    f"{name}{rank}D": layer_over(OF_OPS[f"{op}{rank}d"])
    for name, op in _OPS.items()
    for rank in (1, 2, 3)
    if f"{op}{rank}d" in OF_OPS
}
