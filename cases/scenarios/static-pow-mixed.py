# covers: paddle.pow, paddle.static.Executor
# An exponent of another dtype is refused, when the program is built or when it runs.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    powers = [paddle.pow(paddle.static.data("x", [3], "int32"), paddle.static.data("y", [1], "float32"))]
    feed = {"x": np.array([1, 2, 3], "int32"), "y": np.array([2.5], "float32")}
    out = executor.run(feed=feed, fetch_list=powers)
