# covers: paddle.iinfo
out = []
for dtype in (paddle.uint8, paddle.int8, paddle.int16, paddle.int32, paddle.int64):
    limits = paddle.iinfo(dtype)
    out += [limits.min, limits.max, limits.bits]
