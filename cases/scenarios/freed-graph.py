# covers: paddle.Tensor.backward
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
y = x * x
y.backward()
y.backward()
out = [x.grad]
