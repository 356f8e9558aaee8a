# covers: paddle.Tensor.clear_grad, paddle.Tensor.clear_gradient
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
out = []
for clear in (x.clear_grad, x.clear_gradient):
    (x * x).backward()
    out.append(np.array(x.grad))
    clear()
    out.append(np.array(x.grad))
