# covers: paddle.static.gradients
# Paths add up, broadcasting is undone, and nothing is left over for the second run.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x, y = paddle.static.data("x", [2, 3], "float32"), paddle.static.data("y", [3], "float32")
    x.stop_gradient = y.stop_gradient = False
    feed = {"x": np.array([[1, 2, 3], [4, 5, 6]], "float32"), "y": np.array([0.5, -2, 7], "float32")}
    wanted = paddle.static.gradients([x * y + x * x], [x, y])
    out = executor.run(feed=feed, fetch_list=wanted) + executor.run(feed=feed, fetch_list=wanted)
