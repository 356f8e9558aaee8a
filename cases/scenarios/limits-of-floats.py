# covers: paddle.finfo
out = []
for dtype in (paddle.float16, paddle.bfloat16, paddle.float32, paddle.float64, paddle.complex64):
    limits = paddle.finfo(dtype)
    out += [limits.min, limits.max, limits.eps, limits.tiny]
