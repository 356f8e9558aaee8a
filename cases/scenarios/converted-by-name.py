# covers: paddle.Tensor.double, paddle.Tensor.float, paddle.Tensor.long, paddle.Tensor.type_as
# input: x = paddle.to_tensor([[[0.5, -1.25, 2.0], [3.5, 0.75, -4.0]]], stop_gradient=False)
out = [x.double(), x.double().float(), x.half(), x.long(), x.int(), x.bool(), x.type_as(x.double())]
