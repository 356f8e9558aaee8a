# covers: paddle.set_default_dtype
paddle.set_default_dtype("int64")
out = [paddle.get_default_dtype()]
