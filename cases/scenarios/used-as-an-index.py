# covers: paddle.Tensor.__index__
position = paddle.to_tensor(np.array(2, "int64"))
out = [[5, 6, 7][position], len(range(position))]
