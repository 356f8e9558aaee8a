# covers: paddle.set_default_dtype
paddle.set_default_dtype("float64")
out = [paddle.zeros([1]), paddle.ones([1]), paddle.full([1], 0.5), paddle.eye(1), paddle.linspace(0, 1, 3)]
