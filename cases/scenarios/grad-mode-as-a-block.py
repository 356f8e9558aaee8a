# covers: paddle.set_grad_enabled
x = paddle.to_tensor([1.5, -2.0], stop_gradient=False)
with paddle.set_grad_enabled(False):
    with paddle.set_grad_enabled(True):
        out = [(x * 2).stop_gradient]
    out.append((x * 2).stop_gradient)
out.append((x * 2).stop_gradient)
