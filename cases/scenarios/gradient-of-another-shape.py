# covers: paddle.Tensor.backward
x = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
(x * x).backward(grad_tensor=paddle.to_tensor([1.0, 2.0, 3.0]))
out = [x.grad]
