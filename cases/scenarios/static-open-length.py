# covers: paddle.static.data, paddle.static.Executor, paddle.static.program_guard
# A length of None is inferred as -1, and may differ from run to run.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x, y = paddle.static.data("x", [None, 2], "float32"), paddle.static.data("y", [2], "float32")
    product = x * y
    out = [str(list(product.shape)), paddle.in_dynamic_mode()]
    for rows in (3, 1):
        feed = {"x": np.arange(2 * rows, dtype="float32").reshape(rows, 2), "y": np.array([2, -3], "float32")}
        out += executor.run(feed=feed, fetch_list=[product])
