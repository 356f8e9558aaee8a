"""The reference's automatic differentiation."""

import numpy as np
import pytest

import conformance.reference as paddle
from conformance.reference import backend, contract
from tests.factories import PretendGPU


def leaf(*values):
    return paddle.to_tensor(list(values), "float32", stop_gradient=False)


def test_clearing_before_any_backward_leaves_no_gradient():
    x = leaf(1)
    x.clear_grad()
    assert x.grad is None
    assert x.gradient() is None


def test_a_hook_sees_the_sum_over_all_uses_once():
    x, seen = leaf(1, 2), []
    x.register_hook(lambda g: seen.append(g.tolist()))
    (x * x + x).backward()
    assert seen == [[3, 5]]


def test_a_hook_comes_off_once_and_leaves_its_twin():
    x = leaf(1)
    first, _ = (x.register_hook(hook) for hook in [lambda g: g * 3] * 2)
    assert [first.remove(), first.remove()] == [True, False]
    x.clone().backward()
    assert x.grad.tolist() == [3]


def test_grad_frees_only_the_part_of_the_graph_that_it_needs():
    x = leaf(1, 2)
    y = x * x
    assert paddle.grad(y * y, y)[0].tolist() == [2, 8]
    assert x.grad is None
    y.backward()
    assert x.grad.tolist() == [2, 4]


def test_grad_of_an_unused_input():
    x, unused = leaf(1), leaf(2)
    assert paddle.grad(x * x, [unused], allow_unused=True) == [None]
    with pytest.raises(paddle.InvalidArgument, match="no output depends on"):
        paddle.grad(x * x, [unused])


def test_recording_resumes_after_an_exception():
    x = leaf(1)
    with pytest.raises(paddle.InvalidArgument), paddle.no_grad():
        (x * x).register_hook(print)
    assert not (x * x).stop_gradient


@pytest.mark.parametrize("value", [np.zeros(3, "float32"), np.zeros(2, "float64"), [0.0, 0.0]])
def test_set_value_takes_only_its_own_shape_and_dtype(value):
    with pytest.raises(paddle.InvalidArgument):
        leaf(1, 2).set_value(value)


def test_set_value_copies_the_array():
    x, array = paddle.to_tensor(np.zeros(2)), np.ones(2)
    x.set_value(array)
    array[0] = 7
    assert x.tolist() == [1, 1]


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.set_value(np.ones(1, "float32")),
        lambda x: x.detach().set_value(np.ones(1, "float32")),
        lambda x: setattr(x, "stop_gradient", True),
    ],
)
def test_a_change_between_forward_and_backward_is_unspecified(change):
    x = leaf(2)
    before = x * x
    change(x)
    with contract.interpretation() as interpretation:
        (x * leaf(3)).backward()
        assert not interpretation.unspecified
        before.backward()
        assert interpretation.unspecified


@pytest.mark.parametrize("method", ["cuda", "pin_memory"])
def test_cuda_places_are_refused_on_the_cpu_but_a_release_is_free_to_have_them(method):
    with (
        contract.interpretation() as interpretation,
        pytest.raises(paddle.InvalidArgument, match="runs on the CPU"),
    ):
        getattr(leaf(1), method)()
    assert interpretation.unspecified


def test_a_tensor_is_copied_only_when_its_place_changes():
    with backend.using(PretendGPU()):
        x = paddle.to_tensor([1.0])
        assert paddle.get_device() == "gpu:0"
        assert x.cuda() is x
        assert x.pin_memory().place == paddle.CUDAPinnedPlace()
        host = x.cpu()
        host.set_value(np.zeros(1, "float32"))
        assert host.cpu() is host
        assert host.clone().place == host.detach().place == paddle.CPUPlace()
        assert x.tolist() == [1]
    assert paddle.get_device() == "cpu"
