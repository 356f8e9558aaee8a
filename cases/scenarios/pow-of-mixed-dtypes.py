# covers: paddle.pow
x = paddle.to_tensor(np.array([1, 2, 3], "int32"))
out = [paddle.pow(x, paddle.to_tensor(np.array([2.5], "float32")))]
