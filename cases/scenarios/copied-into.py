# covers: paddle.Tensor.copy_
x, source = paddle.zeros([2]), paddle.to_tensor([1.5, -2.0])
x.copy_(source, True)
source[0] = 7.0
out = [x]
