"""Stands in for a CUDA build of Paddle, as far as a worker needs one. A device assert spoils it for good."""

__version__ = "0.0.0"
_failed = False


class Tensor:
    def __init__(self, values):
        self.values, self.shape, self.dtype = values, values.shape, values.dtype
        self.stop_gradient = True

    def numpy(self):
        return self.values

    def __add__(self, other):
        return to_tensor(self.values + other.values)


def to_tensor(values, stop_gradient=True):
    if _failed:
        raise OSError("(External) CUDA error(710), device-side assert triggered.")
    return Tensor(values)


def fail_an_assert():
    """As on a GPU, the error comes only with the next call."""
    global _failed
    _failed = True


def is_compiled_with_cuda():
    return True


add = Tensor.__add__
CUDAPlace = int


def disable_static(place=None):
    pass


def grad(outputs, inputs):
    return inputs
