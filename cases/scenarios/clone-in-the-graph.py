# covers: paddle.Tensor.clone
x = paddle.to_tensor([1.0], stop_gradient=False)
copy = x.clone()
(copy**2).backward()
out = [copy.stop_gradient, x.grad]
