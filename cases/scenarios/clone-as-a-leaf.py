# covers: paddle.Tensor.clone, paddle.Tensor.stop_gradient
x = paddle.to_tensor(np.array([1], "float32"))
copy = x.clone()
copy.stop_gradient = False
(copy**3).backward()
out = [x.stop_gradient, x.grad is None, copy.grad]
