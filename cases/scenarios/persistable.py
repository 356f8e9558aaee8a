# covers: paddle.Tensor.persistable
x = paddle.to_tensor(np.ones(2))
out = [x.persistable]
x.persistable = True
out += [x.persistable, (x * x).persistable]
