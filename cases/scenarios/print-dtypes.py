# covers: paddle.static.Print
# The order of independent prints is open, so they are sorted.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    feed = {dtype: np.array([3, 0, -1]).astype(dtype) for dtype in ("bool", "int32", "int64", "float64")}
    shown = [paddle.static.Print(paddle.static.data(dtype, [3], dtype)) for dtype in feed]
    _, prints = printed(lambda: executor.run(feed=feed, fetch_list=shown))
    out = [str(sorted((fields.get("dtype"), fields["data"]) for fields in prints))]
