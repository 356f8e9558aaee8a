# covers: paddle.no_grad
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
with paddle.no_grad():
    with paddle.no_grad():
        inner = x * x
    outer = x + x
y = x * inner * outer
y.backward()
out = [inner.stop_gradient, outer.stop_gradient, x.stop_gradient, y.stop_gradient, x.grad]
