# covers: paddle.pow, paddle.Tensor.pow
x = paddle.to_tensor(np.array([1, 2, 3], "int32"))
out = [paddle.pow(x, 2.5), x.pow(2.5)]
