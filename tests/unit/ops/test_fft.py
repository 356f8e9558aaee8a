"""Edge cases of Fourier transforms."""

import pytest

from conformance import reference as paddle
from conformance.reference import InvalidArgument

fft = paddle.fft


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("fft", {"n": 2}, [3, -1]),
        ("fft", {"n": 4, "norm": "ortho"}, [3, -1 - 1j, 1, -1 + 1j]),
        ("ihfft", {"n": 4}, [1.5, -0.5 + 0.5j, 0.5]),
        ("irfft", {}, [2, -0.5, 0, -0.5]),
        ("hfft", {"n": 3}, [5, -1, -1]),
        ("fftshift", {}, [3, 1, 2]),
        ("ifftshift", {}, [2, 3, 1]),
    ],
)
def test_of_three_points(name, options, expected):
    assert getattr(fft, name)(paddle.to_tensor([1.0, 2.0, 3.0]), **options).tolist() == pytest.approx(
        expected
    )


def test_the_last_axis_given_is_the_halved_one():
    assert fft.rfftn(paddle.ones([4, 6]), dim=(1, 0)).shape == [3, 6]


def test_the_nyquist_frequency_is_negative_only_in_the_full_spectrum():
    assert fft.fftfreq(4, 0.5).tolist() == [0, 0.5, -1, -0.5]
    assert fft.rfftfreq(4, 0.5).tolist() == [0, 0.5, 1]


def test_no_points_are_refused():
    with pytest.raises(InvalidArgument):
        fft.fft(paddle.ones([2]), n=0)
