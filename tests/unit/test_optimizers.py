"""Values that are worked out by hand from the docstrings, where torch is no oracle or Paddle departs from them."""

import pytest

from conformance import reference as paddle
from conformance.reference import InvalidArgument
from conformance.reference.contract import interpretation

lr = paddle.optimizer.lr


def parameter(*values, **attr):
    param = paddle.create_parameter([len(values)], "float64", attr=paddle.ParamAttr(**attr))
    param.set_value(paddle.to_tensor(values, "float64"))
    return param


def step(optimizer, *losses):
    for loss in losses:
        loss.sum().backward()
    optimizer.step()
    optimizer.clear_grad()


def rates(scheduler, count):
    found = []
    for _ in range(count):
        found.append(scheduler())
        scheduler.step()
    return found


@pytest.mark.parametrize(
    ("name", "options", "after"),
    [
        ("Adadelta", {"epsilon": 0.5, "rho": 0.5}, 2 - 0.5 * 3 * (0.5 / 5) ** 0.5),
        ("Adamax", {"epsilon": 6.0}, 2 - 0.5 * 3 / 6),
        ("RMSProp", {"rho": 0.5, "epsilon": 4.5}, 2 - 0.5 * 3 / 3),
        ("RMSProp", {"rho": 0.5, "epsilon": 1.75, "centered": True}, 2 - 0.5 * 3 / 2),
        ("Momentum", {"rescale_grad": 0.25}, 2 - 0.5 * 0.75),
        ("Lamb", {}, 2 - 0.5 * 2),
        ("Lamb", {"epsilon": 1.0, "exclude_from_weight_decay_fn": lambda param: True}, 2 - 0.5 * 3 / 4),
        ("Adam", {"beta1": paddle.to_tensor(0.5), "epsilon": 0.0}, 2 - 0.5),
    ],
)
def test_the_first_step(name, options, after):
    w = parameter(2.0)
    step(getattr(paddle.optimizer, name)(0.5, parameters=[w], **options), w * 3)
    assert w.item() == pytest.approx(after)


def test_asgd_averages_gradients_but_not_the_decay():
    w = parameter(4.0)
    optimizer = paddle.optimizer.ASGD(1.0, 2, [w], weight_decay=0.5)
    for grad in (1, 3, 7):
        step(optimizer, w * grad)
    assert w.item() == -5.75


def test_a_group_keeps_the_attributes_of_its_parameters():
    w = parameter(2.0, learning_rate=0.5, regularizer=paddle.regularizer.L1Decay(1.0))
    step(paddle.optimizer.SGD(1.0, [{"params": [w], "learning_rate": 0.5, "weight_decay": 9.0}]), w * 3)
    assert w.item() == 1.0


def test_the_global_norm_spans_all_groups():
    w, b = parameter(0.0), parameter(0.0)
    clip = paddle.nn.ClipGradByGlobalNorm(1.0)
    step(paddle.optimizer.SGD(1.0, [{"params": [w]}, {"params": [b]}], grad_clip=clip), w * 3, b * 4)
    assert [w.item(), b.item()] == pytest.approx([-0.6, -0.8])


@pytest.mark.parametrize(("number", "left"), [(0, [3.0, 4.0]), (1, [0.6, 0.8])])
def test_the_global_norm_may_clip_the_stored_gradient_or_a_copy(number, left):
    w = parameter(0.0, 0.0)
    (w * paddle.to_tensor([3.0, 4.0], "float64")).sum().backward()
    with interpretation(number):
        paddle.optimizer.SGD(1.0, [w], grad_clip=paddle.nn.ClipGradByGlobalNorm(1.0)).step()
    assert w.tolist() == pytest.approx([-0.6, -0.8])
    assert w.grad.tolist() == pytest.approx(left)


@pytest.mark.parametrize(
    "name", ["Momentum", "Adam", "Adamax", "NAdam", "RAdam", "Lamb", "Rprop", "ASGD", "Adadelta"]
)
def test_a_saved_optimizer_goes_on_as_if_it_had_not_stopped(name, tmp_path):
    def final(is_resumed):
        w = parameter(1.0, -2.0)
        optimizer = getattr(paddle.optimizer, name)(
            lr.ExponentialDecay(0.25, 0.5, last_epoch=1), parameters=[w]
        )
        step(optimizer, w * w)
        if is_resumed:
            paddle.save(optimizer.state_dict(), str(tmp_path / "state"))
            optimizer = getattr(paddle.optimizer, name)(lr.ExponentialDecay(0.25, 0.5), parameters=[w])
            optimizer.set_state_dict(paddle.load(str(tmp_path / "state")))
        step(optimizer, w * w)
        return w.tolist()

    assert final(is_resumed=True) == final(is_resumed=False)


def test_a_line_search_finds_the_bottom_of_a_bowl():
    w = parameter(5.0, -3.0)
    optimizer = paddle.optimizer.LBFGS(parameters=[w], line_search_fn="strong_wolfe")

    def closure():
        optimizer.clear_grad()
        loss = ((w - 1) ** 2 * paddle.to_tensor([1.0, 50.0], "float64")).sum()
        loss.backward()
        return loss

    optimizer.step(closure)
    assert w.tolist() == pytest.approx([1, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: lr.NoamDecay(4, 1), [0, 0.5, 0.5 / 2**0.5]),
        (lambda: lr.PiecewiseDecay([1, 3], [5, 6, 7]), [5, 6, 6, 7]),
        (lambda: lr.InverseTimeDecay(6, 1), [6, 3, 2]),
        (lambda: lr.PolynomialDecay(4, 2, end_lr=0, cycle=True), [4, 2, 0, 1, 0]),
        (lambda: lr.LinearWarmup(lr.ExponentialDecay(8, 0.5), 2, 0, 4), [0, 2, 8, 4]),
        (lambda: lr.CosineAnnealingDecay(1.0, 4, last_epoch=1), [0.5]),
    ],
)
def test_a_schedule(make, expected):
    assert rates(make(), len(expected)) == pytest.approx(expected)


def test_a_plateau_is_not_watched_during_the_cooldown():
    scheduler = lr.ReduceOnPlateau(1.0, factor=0.5, patience=0, cooldown=1)
    for metric in (5, 6, 1, 4):
        scheduler.step(metric)
    assert scheduler() == 0.5


def test_a_parameter_in_two_groups_is_invalid():
    w = parameter(1.0)
    with pytest.raises(InvalidArgument):
        paddle.optimizer.SGD(parameters=[{"params": [w]}, {"params": [w]}])
