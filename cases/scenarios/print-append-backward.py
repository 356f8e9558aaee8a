# covers: paddle.static.Print, paddle.static.append_backward
# The backward pass that append_backward adds prints too.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x = paddle.static.data("x", [1], "float32")
    x.stop_gradient = False
    feed = {"x": np.array([3], "float32")}
    y = paddle.static.Print(x, print_phase="backward")
    loss = y * y
    paddle.static.append_backward(loss)
    _, prints = printed(lambda: executor.run(feed=feed, fetch_list=[loss]))
    out = [str([fields["data"] for fields in prints])]
