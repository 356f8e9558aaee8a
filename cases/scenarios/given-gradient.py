# covers: paddle.Tensor.backward, paddle.Tensor.grad
x = paddle.to_tensor([5.0], stop_gradient=False)
out = []
for _ in range(5):
    paddle.pow(x, 4.0).backward(grad_tensor=paddle.to_tensor([2.0]))
    out.append(np.array(x.grad))
