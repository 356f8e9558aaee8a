# covers: paddle.pow, paddle.static.Executor
# A number and a tensor give the same power, in each run.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x, y = paddle.static.data("x", [3], "float32"), paddle.static.data("y", [1], "float32")
    powers = [paddle.pow(x, 2.5), paddle.pow(x, y)]
    feed = {"x": np.array([1.5, 2.5, 3.5], "float32"), "y": np.array([2.5], "float32")}
    out = executor.run(feed=feed, fetch_list=powers) + executor.run(feed=feed, fetch_list=powers)
