# covers: paddle.Tensor.mT
# input: x = paddle.to_tensor([[[0.5, -1.25, 2.0], [3.5, 0.75, -4.0]]], stop_gradient=False)
out = [x.mT, x[0].mT]
