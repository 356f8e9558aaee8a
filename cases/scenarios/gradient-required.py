# covers: paddle.Tensor.requires_grad, paddle.Tensor.requires_grad_, paddle.Tensor.detach_
x = paddle.to_tensor([1.5, -2.0])
out = [x.requires_grad, x.requires_grad_().stop_gradient]
y = x * 2
out += [y.requires_grad, y.detach_().requires_grad]
x.requires_grad = False
out.append(x.stop_gradient)
