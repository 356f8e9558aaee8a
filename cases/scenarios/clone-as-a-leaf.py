# covers: paddle.Tensor.clone, paddle.Tensor.stop_gradient
x = paddle.to_tensor([1.0])
copy = x.clone()
copy.stop_gradient = False
(copy**3).backward()
out = [x.stop_gradient, x.grad is None, copy.grad]
