# covers: paddle.autograd.backward
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
y = x * x
paddle.autograd.backward([y, y])
out = [x.gradient()]
