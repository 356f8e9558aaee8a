# covers: paddle.Tensor.retain_grads, paddle.Tensor.grad
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
y = x * x
x.retain_grads()
y.retain_grads()
(y * y).backward()
out = [y.grad, x.grad]
