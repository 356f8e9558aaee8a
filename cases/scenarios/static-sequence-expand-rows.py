# covers: paddle.static.nn.sequence_expand, paddle.base.create_lod_tensor
# Without a LoD each row is a sequence, and one may be repeated no times.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x = paddle.static.data("x", [-1, 2], "float32")
    y = paddle.static.data("y", [-1, 1], "float32", lod_level=1)
    feed = {
        "x": np.array([[1, 2], [3, 4], [5, 6]], "float32"),
        "y": paddle.base.create_lod_tensor(np.ones([5, 1], "float32"), [[2, 0, 3]], paddle.CPUPlace()),
    }
    expanded = paddle.static.nn.sequence_expand(x, y)
    out = [np.array(executor.run(feed=feed, fetch_list=[expanded], return_numpy=False)[0])]
