# covers: paddle.Tensor.size
out = [paddle.to_tensor(np.ones(shape, "float32")).size for shape in ([2, 1, 3], [1], [0, 3])]
