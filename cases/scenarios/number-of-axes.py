# covers: paddle.Tensor.dim, paddle.Tensor.ndimension
tensors = [paddle.to_tensor(np.ones(shape, "float32")) for shape in ([3], [2, 0], [2, 1, 3])]
out = [[x.dim(), x.ndimension()] for x in tensors]
