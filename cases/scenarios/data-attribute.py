# covers: paddle.Tensor.data
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
out = [x.data.numpy()]
x.data = paddle.to_tensor([3.0, 4.0])
(x * x).sum().backward()
out += [x.numpy(), x.gradient()]
