# covers: paddle.static.gradients
# No gradient passes a variable that stops it.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x, upstream = (paddle.static.data(name, [3], "float32") for name in ("x", "upstream"))
    x.stop_gradient = False
    feed = {"x": np.array([1, 2, 3], "float32"), "upstream": np.array([7, -8, 9], "float32")}
    square = x * x
    square.stop_gradient = True
    out = executor.run(feed=feed, fetch_list=paddle.static.gradients([square * x], [x], [upstream]))
