# covers: paddle.static.Print, paddle.base.create_lod_tensor
# The offsets print unless they are switched off, and pass through either way.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x = paddle.static.data("x", [-1, 1], "float32", lod_level=1)
    rows = np.array([[1.1], [2.2], [3.3], [4.4]], "float32")
    feed = {"x": paddle.base.create_lod_tensor(rows, [[1, 3]], paddle.CPUPlace())}
    y = paddle.static.Print(paddle.static.Print(x, print_tensor_lod=False))
    fetched, prints = printed(lambda: executor.run(feed=feed, fetch_list=[y], return_numpy=False))
    out = [str(fetched[0].lod()), str([fields.get("lod") for fields in prints])]
