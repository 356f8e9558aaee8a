# covers: paddle.Tensor.backward, paddle.Tensor.grad, paddle.Tensor.clear_grad
x = paddle.to_tensor([5.0], stop_gradient=False)
out = []
for _ in range(5):
    paddle.pow(x, 4.0).backward()
    out.append(np.array(x.grad))
x.clear_grad()
out.append(x.grad)
