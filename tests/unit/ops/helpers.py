from conformance import reference as paddle
from conformance.generate import notation
from conformance.judge.expected import Expected


def gradient(function, values, dtype="float64"):
    """The gradient of the sum of `function` at `values`, as a list."""
    x = paddle.to_tensor(values, dtype, stop_gradient=False)
    function(x).sum().backward()
    return x.grad.tolist()


def expected_of(text):
    """What the reference expects of a call, in which `T` is short for `paddle.to_tensor`."""
    expected = Expected(notation.parse(text.replace("T(", "paddle.to_tensor(")))
    assert expected.reference_error is None
    return expected
