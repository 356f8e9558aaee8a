# covers: paddle.from_numpy
array = np.array([1.5, -2], "float32")
x = paddle.from_numpy(array)
array[0] = 7
out = [x]
