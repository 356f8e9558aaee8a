# covers: paddle.static.nn.sequence_expand, paddle.base.create_lod_tensor, paddle.static.Print
# The documented example: the first sequence once, and the second three times.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x = paddle.static.data("x", [-1, 1], "float32", lod_level=1)
    rows = np.array([[1.1], [2.2], [3.3], [4.4]], "float32")
    feed = {"x": paddle.base.create_lod_tensor(rows, [[1, 3]], paddle.CPUPlace())}
    y = paddle.static.data("y", [-1, 1], "float32", lod_level=2)
    feed["y"] = paddle.base.create_lod_tensor(
        np.ones([6, 1], "float32"), [[1, 3], [1, 2, 1, 2]], paddle.CPUPlace()
    )
    expanded = paddle.static.nn.sequence_expand(paddle.static.Print(x), y, ref_level=0)
    fetched, prints = printed(lambda: executor.run(feed=feed, fetch_list=[expanded], return_numpy=False))
    out = [
        np.array(fetched[0]),
        str(fetched[0].lod()),
        str([(fields.get("lod"), fields["data"]) for fields in prints]),
    ]
