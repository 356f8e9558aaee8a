# covers: paddle.static.Print
# 20 elements by default, all for -1, and no more than there are.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x = paddle.static.data("x", [5, 5], "float32")
    feed = {"x": np.arange(25, dtype="float32").reshape(5, 5)}
    y = paddle.static.Print(x)
    for summarize in (1, 7, 25, 26, -1):
        y = paddle.static.Print(y, summarize=summarize)
    _, prints = printed(lambda: executor.run(feed=feed, fetch_list=[y]))
    out = [str([fields["data"] for fields in prints])]
