# covers: paddle.is_grad_enabled
out = [paddle.is_grad_enabled()]
try:
    with paddle.no_grad():
        out.append(paddle.is_grad_enabled())
        raise KeyError
except KeyError:
    out.append(paddle.is_grad_enabled())
