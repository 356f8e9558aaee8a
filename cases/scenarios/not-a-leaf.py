# covers: paddle.Tensor.grad
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
y = x * x
(y * y).backward()
out = [y.grad is None, x.grad]
