# covers: paddle.static.Print
# The value passes through, and the name is there. Which name is not documented.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x = paddle.static.data("x", [-1, 3], "float32")
    feed = {"x": np.array([[1.5, -2, 3], [4, 5, 6.25]], "float32")}
    y = paddle.static.Print(x)
    fetched, prints = printed(lambda: executor.run(feed=feed, fetch_list=[y]))
    out = [
        fetched[0],
        str(
            [
                ("name" in fields, fields.get("shape"), fields.get("dtype"), fields["data"])
                for fields in prints
            ]
        ),
    ]
