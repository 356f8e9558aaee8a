# covers: paddle.Tensor.name
x, y = paddle.to_tensor(np.ones(2)), paddle.to_tensor(np.ones(2))
out = [isinstance(x.name, str), x.name == y.name]
x.name = "weight"
out.append(x.name)
