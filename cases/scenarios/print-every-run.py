# covers: paddle.static.Print
# Without first_n, every run prints.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    y = paddle.static.Print(paddle.static.data("x", [1], "float32"))
    feeds = [{"x": np.array([run], "float32")} for run in (1, 2, 3, 4)]
    _, prints = printed(lambda: [executor.run(feed=feed, fetch_list=[y]) for feed in feeds])
    out = [str([fields["data"] for fields in prints])]
