# covers: paddle.Tensor.stop_gradient
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
constant = paddle.to_tensor([3.0, 4.0])
square = x * x
square.stop_gradient = True
y = square * x * constant
y.backward()
out = [x.stop_gradient, constant.stop_gradient, (constant * constant).stop_gradient, y.stop_gradient, x.grad]
