# covers: paddle.Tensor.repeat
# input: x = paddle.to_tensor([[[0.5, -1.25, 2.0], [3.5, 0.75, -4.0]]], stop_gradient=False)
out = [x.repeat(2, 1, 2), x.repeat([1, 1, 2, 1])]
