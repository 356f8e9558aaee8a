# covers: paddle.nn.initializer.set_global_initializer
constant = paddle.nn.initializer.Constant
paddle.nn.initializer.set_global_initializer(constant(2.0), constant(3.0))
first = paddle.nn.Linear(1, 2)
second = paddle.nn.Linear(1, 2, weight_attr=paddle.ParamAttr(initializer=constant(5.0)))
paddle.nn.initializer.set_global_initializer(None)
out = [first.weight.numpy(), first.bias.numpy(), second.weight.numpy(), paddle.nn.Linear(1, 2).bias.numpy()]
