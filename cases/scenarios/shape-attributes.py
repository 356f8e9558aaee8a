# covers: paddle.Tensor.shape, paddle.Tensor.ndim
x = paddle.to_tensor(np.ones([2, 1, 3], "float32"))
out = [np.array(x.shape), x.ndim, len(x)]
