# covers: paddle.static.Print
# The elements print without the dtype too.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x = paddle.static.data("x", [-1, 3], "float32")
    feed = {"x": np.array([[1.5, -2, 3], [4, 5, 6.25]], "float32")}
    y = paddle.static.Print(paddle.static.Print(x, print_tensor_type=False))
    _, prints = printed(lambda: executor.run(feed=feed, fetch_list=[y]))
    out = [str([fields["data"] for fields in prints])]
