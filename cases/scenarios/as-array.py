# covers: paddle.Tensor.numpy
out = []
for dtype in ("bool", "uint8", "int32", "int64", "float32", "float64"):
    x = paddle.to_tensor(np.array([[1, 0, 3], [4, 5, 0]], dtype))
    out += [isinstance(x.numpy(), np.ndarray), x.numpy()]
