# covers: paddle.nn.Layer
import copy

layer = paddle.nn.Linear(1, 1, weight_attr=paddle.nn.initializer.Constant(0.5))
twin = copy.deepcopy(layer)
twin.weight.set_value(np.array([[2.0]], "float32"))
twin(paddle.to_tensor([[-1.5], [-2.0]])).sum().backward()
out = [layer.weight.numpy(), layer.weight.grad is None, twin.weight.numpy(), twin.weight.gradient()]
