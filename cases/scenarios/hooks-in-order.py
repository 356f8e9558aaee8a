# covers: paddle.Tensor.register_hook
x = paddle.to_tensor([0.0, 1.0, 2.0, 3.0], stop_gradient=False)
y = paddle.to_tensor([4.0, 5.0, 6.0, 7.0], stop_gradient=False)
z = paddle.to_tensor([1.0, 2.0, 3.0, 4.0])
out = []
x.register_hook(lambda g: out.append(g.numpy()))
x.register_hook(lambda g: g * 2)
w = x + y
w.register_hook(lambda g: g * 2)
z.matmul(w).backward()
out += [x.grad, y.grad]
