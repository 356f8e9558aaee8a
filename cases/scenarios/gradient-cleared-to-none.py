# covers: paddle.Tensor.clear_gradient
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
(x * x).backward()
x.clear_gradient(False)
out = [x.grad is None]
(x * x * x).backward()
out.append(x.grad)
