# covers: paddle.Tensor.T
# input: x = paddle.to_tensor([[[0.5, -1.25, 2.0], [3.5, 0.75, -4.0]]], stop_gradient=False)
out = [x.T, x[0].T, x[0, 0].T]
