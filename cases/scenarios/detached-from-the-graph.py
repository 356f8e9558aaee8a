# covers: paddle.Tensor.detach, paddle.Tensor.stop_gradient
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
alias = x.detach()
(x * alias).backward()
out = [alias.stop_gradient, alias.grad is None, np.array(x.grad)]
alias.stop_gradient = False
(alias**3).backward()
out += [alias.grad, x.grad]
