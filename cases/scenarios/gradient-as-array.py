# covers: paddle.Tensor.gradient, paddle.Tensor.clear_gradient
x = paddle.to_tensor(np.array([1.5, -2.0]))
x.stop_gradient = False
out = [x.gradient() is None]
(x * x).backward()
out += [isinstance(x.gradient(), np.ndarray), x.gradient()]
x.clear_gradient()
out.append(x.gradient())
