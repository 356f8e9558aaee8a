# covers: paddle.Tensor.dtype
names = ["bool", "float16", "float32", "float64", "uint8", "int8", "int16", "int32", "int64"]
dtypes = [getattr(paddle, name) for name in names]
tensors = [paddle.to_tensor(np.ones(2, name)) for name in names]
out = [np.array([[x.dtype == dtype for dtype in dtypes] for x in tensors])]
