# covers: paddle.enable_grad, paddle.no_grad
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
square = paddle.enable_grad()(lambda: x * x)
with paddle.no_grad():
    with paddle.enable_grad():
        inside = x * 2
    out = [inside.stop_gradient, square().stop_gradient, (x * 3).stop_gradient]
