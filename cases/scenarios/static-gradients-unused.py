# covers: paddle.static.gradients
# An input that does not affect the targets gets None.
paddle.enable_static()
executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
    x, y = paddle.static.data("x", [3], "float32"), paddle.static.data("y", [3], "float32")
    x.stop_gradient = y.stop_gradient = False
    out = [str([gradient is None for gradient in paddle.static.gradients([x * x], [x, y])])]
