# covers: paddle.Tensor.set_value
x = paddle.to_tensor(np.array([1.5, -2], "float32"))
x.stop_gradient = False
array, tensor = np.array([3, 4], "float32"), paddle.to_tensor(np.array([5, 6], "float32"))
x.set_value(array)
out = [x.numpy()]
x.set_value(tensor)
tensor.set_value(array)
(x * x).backward()
out += [x, tensor, x.stop_gradient, x.grad]
