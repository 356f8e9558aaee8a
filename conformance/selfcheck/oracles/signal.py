"""The oracles of the ops in `reference/ops/signal`."""

from typing import Any

import torch

from conformance.selfcheck.adapters import Oracle


def _frame(x: Any, frame_length: int, hop_length: int, axis: int = -1) -> Any:
    frames = x.unfold(axis, frame_length, hop_length)
    return frames.movedim(-1, 1) if axis == 0 else frames.transpose(-1, -2)


def _overlap_add(x: Any, hop_length: int, axis: int = -1) -> Any:
    frames = x.movedim(1, -1).unbind(0) if axis == 0 else x.unbind(-1)
    last = len(frames) - 1
    pad = torch.nn.functional.pad
    shifted = [pad(frame, (n * hop_length, (last - n) * hop_length)) for n, frame in enumerate(frames)]
    return torch.stack(shifted).sum(0).movedim(-1, axis)


ORACLES: dict[str, Oracle] = {
    "frame": _frame,
    "overlap_add": _overlap_add,
    "stft": lambda x, n_fft, **options: torch.stft(x, n_fft, **options, return_complex=True),
    "istft": lambda x, n_fft, onesided=True, **options: torch.istft(x, n_fft, onesided=onesided, **options),
}
