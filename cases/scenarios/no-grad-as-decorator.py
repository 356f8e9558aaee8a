# covers: paddle.no_grad
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
square = paddle.no_grad()(lambda value: value * value)
out = [square(x).stop_gradient, square(x), (x * x).stop_gradient]
