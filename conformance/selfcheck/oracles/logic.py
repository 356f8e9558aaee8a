"""The oracles of the ops in `reference/ops/logic`."""

import torch

from conformance.selfcheck.adapters import Oracle

ORACLES: dict[str, Oracle] = {
    "equal": torch.eq,
    "not_equal": torch.not_equal,
    "less_than": torch.lt,
    "less_equal": torch.less_equal,
    "greater_than": torch.gt,
    "greater_equal": torch.greater_equal,
    "equal_all": torch.equal,
    "allclose": torch.allclose,
    "isclose": torch.isclose,
    "logical_and": torch.logical_and,
    "logical_or": torch.logical_or,
    "logical_xor": torch.logical_xor,
    "logical_not": torch.logical_not,
    "bitwise_and": torch.bitwise_and,
    "bitwise_or": torch.bitwise_or,
    "bitwise_xor": torch.bitwise_xor,
    "bitwise_not": torch.bitwise_not,
}
