# covers: paddle.Tensor.to
# input: x = paddle.to_tensor([[[0.5, -1.25, 2.0], [3.5, 0.75, -4.0]]], stop_gradient=False)
out = [x.to("float64"), x.to("cpu", "int32"), x.to(dtype=paddle.float64), x.to(x.astype("int64"))]
