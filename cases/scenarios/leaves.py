# covers: paddle.Tensor.is_leaf
x = paddle.to_tensor([1.5], stop_gradient=False)
constant = paddle.to_tensor([3.0])
out = [tensor.is_leaf for tensor in (x, constant, x * constant, constant * constant, (x * x).detach())]
