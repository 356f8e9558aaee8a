# covers: paddle.autograd.backward
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
y = x * x
z = y * 3
paddle.autograd.backward([y, z], [paddle.to_tensor([1.0, 4.0]), None], retain_graph=True)
out = [x.gradient()]
paddle.autograd.backward(z)
out.append(x.gradient())
