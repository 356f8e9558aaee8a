"""The oracles of the ops in `reference/ops/fft`."""

from functools import partial
from typing import Any

import numpy as np
import torch

from conformance.selfcheck.adapters import Oracle


def _fourier(name: str, x: Any, **options: Any) -> Any:
    return getattr(torch.fft, name)(
        x, **{"dim" if key[:2] == "ax" else key: value for key, value in options.items()}
    )


ORACLES: dict[str, Oracle] = {
    "fft": partial(_fourier, "fft"),
    "fft2": partial(_fourier, "fft2"),
    "fftn": partial(_fourier, "fftn"),
    "ifft": partial(_fourier, "ifft"),
    "ifft2": partial(_fourier, "ifft2"),
    "ifftn": partial(_fourier, "ifftn"),
    "rfft": partial(_fourier, "rfft"),
    "rfft2": partial(_fourier, "rfft2"),
    "rfftn": partial(_fourier, "rfftn"),
    "ihfft": partial(_fourier, "ihfft"),
    "ihfft2": partial(_fourier, "ihfft2"),
    "ihfftn": partial(_fourier, "ihfftn"),
    "hfft": partial(_fourier, "hfft"),
    "hfft2": partial(_fourier, "hfft2"),
    "hfftn": partial(_fourier, "hfftn"),
    "irfft": partial(_fourier, "irfft"),
    "irfft2": partial(_fourier, "irfft2"),
    "irfftn": partial(_fourier, "irfftn"),
    "fftfreq": lambda n, d=1.0, dtype=None: np.fft.fftfreq(n, d),
    "rfftfreq": lambda n, d=1.0, dtype=None: np.fft.rfftfreq(n, d),
    "fftshift": partial(_fourier, "fftshift"),
    "ifftshift": partial(_fourier, "ifftshift"),
}
