# covers: paddle.Tensor.is_leaf
x = paddle.to_tensor([1.5], stop_gradient=False)
y = x * x
y.stop_gradient = True
out = [y.is_leaf]
