# covers: paddle.Tensor.register_hook
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
doubling = x.register_hook(lambda g: g * 2)
x.register_hook(lambda g: g + 1)
(x * x).backward()
out = [np.array(x.grad)]
x.clear_grad()
doubling.remove()
(x * x).backward()
out.append(x.grad)
