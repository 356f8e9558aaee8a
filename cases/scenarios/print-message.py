# covers: paddle.static.Print
# Only the Print that has a message shows one.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x = paddle.static.data("x", [-1, 3], "float32")
    feed = {"x": np.array([[1.5, -2, 3], [4, 5, 6.25]], "float32")}
    y = paddle.static.Print(paddle.static.Print(x, message="two words:"))
    _, prints = printed(lambda: executor.run(feed=feed, fetch_list=[y]))
    out = [str([fields.get("message") for fields in prints])]
