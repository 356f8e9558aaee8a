# covers: paddle.Tensor.detach, paddle.Tensor.clone, paddle.Tensor.set_value
x = paddle.to_tensor(np.array([1.5, -2], "float32"))
alias, copy = x.detach(), x.clone()
x.set_value(np.array([3, 4], "float32"))
out = [x, alias, copy]
