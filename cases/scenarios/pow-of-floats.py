# covers: paddle.pow
x = paddle.to_tensor(np.array([1.5, 2.5, 3.5], "float32"))
out = [paddle.pow(x, 2.5), paddle.pow(x, paddle.to_tensor(np.array([2.5], "float32")))]
