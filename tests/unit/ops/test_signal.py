"""`paddle.signal`."""

import numpy as np
import pytest

from conformance import reference as paddle
from tests.unit.ops.helpers import expected_of

SAMPLES = np.random.default_rng(0).normal(size=24)


def test_frames_are_columns_along_the_last_axis_and_rows_along_the_first():
    x = paddle.arange(5)
    assert paddle.signal.frame(x, 3, 2).tolist() == [[0, 2], [1, 3], [2, 4]]
    assert paddle.signal.frame(x, 3, 2, axis=0).tolist() == [[0, 1, 2], [2, 3, 4]]


def test_overlap_add_sums_where_frames_meet():
    assert paddle.signal.overlap_add(paddle.ones([3, 2]), 2).tolist() == [1, 1, 2, 1, 1]


@pytest.mark.parametrize("n_fft", [8, 7])
def test_istft_inverts_stft(n_fft):
    window = paddle.to_tensor(np.hamming(n_fft))
    spectrogram = paddle.signal.stft(paddle.to_tensor(SAMPLES), n_fft, 2, window=window)
    restored = paddle.signal.istft(spectrogram, n_fft, 2, window=window, length=len(SAMPLES))
    np.testing.assert_allclose(restored.numpy(), SAMPLES, atol=1e-12)


def test_istft_fills_a_greater_length_with_zeros():
    restored = paddle.signal.istft(paddle.ones([3, 1], "complex64"), 4, center=False, length=6)
    assert restored.tolist() == [1, 0, 0, 0, 0, 0]


def test_a_sample_that_no_window_covers_cannot_be_restored():
    call = 'paddle.signal.istft(paddle.ones([3, 1], "complex64"), 4, window=T([0.0, 1.0, 1.0, 1.0]), center=False)'
    assert expected_of(call).invalid_reason == "sample that no window covers"
