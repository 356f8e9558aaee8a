# covers: paddle.set_default_dtype, paddle.get_default_dtype
out = [paddle.get_default_dtype()]
paddle.set_default_dtype("float64")
out += [
    paddle.get_default_dtype(),
    paddle.to_tensor([0.1]),
    paddle.to_tensor([1]),
    paddle.nn.Linear(1, 1).bias,
]
