"""The oracles of the classes in `reference/nn/padding.py`."""

from typing import Any

from torch.nn import functional as F

from conformance.selfcheck.adapters import Oracle
from conformance.selfcheck.oracles.layers._shared import layer_over
from conformance.selfcheck.oracles.nn._shared import as_numbers, in_any_format

_MODES = {
    "": "constant",
    "Constant": "constant",
    "Zero": "constant",
    "Reflection": "reflect",
    "Replication": "replicate",
    "Circular": "circular",
}


def _padded(x: Any, padding: Any, value: float = 0.0, *, mode: str) -> Any:
    sides = [padding] * 2 * (x.ndim - 2) if isinstance(padding, int) else as_numbers(padding)
    return F.pad(x, sides, mode, value if mode == "constant" else None)


ORACLES: dict[str, Oracle] = {
    f"{kind}Pad{rank}D": layer_over(in_any_format(_padded), mode=mode)
    for kind, mode in _MODES.items()
    for rank in (1, 2, 3)
}
