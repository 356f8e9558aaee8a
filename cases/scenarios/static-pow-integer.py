# covers: paddle.pow, paddle.static.Executor
# A Python exponent is cast to the dtype of x, in each run.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    powers = [paddle.pow(paddle.static.data("x", [3], "int32"), 2.5)]
    feed = {"x": np.array([1, 2, 3], "int32")}
    out = executor.run(feed=feed, fetch_list=powers) + executor.run(feed=feed, fetch_list=powers)
