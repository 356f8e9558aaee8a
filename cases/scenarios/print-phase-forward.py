# covers: paddle.static.Print, paddle.static.gradients
# Only the value prints, and the gradient passes through.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x, upstream = (paddle.static.data(name, [3], "float32") for name in ("x", "upstream"))
    x.stop_gradient = False
    feed = {"x": np.array([1, 2, 3], "float32"), "upstream": np.array([7, -8, 9], "float32")}
    y = paddle.static.Print(x, print_phase="forward")
    wanted = paddle.static.gradients([y * y], [x], [upstream])
    fetched, prints = printed(lambda: executor.run(feed=feed, fetch_list=wanted))
    out = [fetched[0], str([fields["data"] for fields in prints])]
