# covers: paddle.Tensor.element_size
out = [
    paddle.to_tensor(np.ones(2, dtype)).element_size() for dtype in ("bool", "float16", "int32", "float64")
]
