# covers: paddle.Tensor.backward, paddle.Tensor.grad
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
y = x * x * x
y.backward(retain_graph=True)
out = [np.array(x.grad)]
y.backward()
out.append(x.grad)
