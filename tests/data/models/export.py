"""Writes the models in this folder: `conformance releases exec RELEASE -- export.py`, with 2.4.2 and 3.3.1."""

import numpy as np
import paddle
from paddle.static import InputSpec


class Tagger(paddle.nn.Layer):
    """It has a table of two rows, and a threshold that oneDNN ignores."""

    def __init__(self):
        super().__init__()
        self.table = paddle.nn.Embedding(2, 4)
        self.table.weight.set_value(np.arange(8, dtype="float32").reshape(2, 4))

    def forward(self, kinds, x):
        return paddle.nn.functional.softplus(self.table(kinds) / 2 + x, threshold=1)


specs = [InputSpec([None, None], "int64", "kinds"), InputSpec([None, None, 4], "float32", "x")]
paddle.jit.save(Tagger(), "tagger", specs)
if paddle.__version__.startswith("2."):  # The Python stack of each op names the folders of this machine.
    with open("tagger.pdmodel", "r+b") as file:
        program = paddle.fluid.core.ProgramDesc(file.read())
        for position in range(program.block(0).op_size()):
            program.block(0).op(position).remove_attr("op_callstack")
        file.seek(0)
        file.truncate()
        file.write(program.serialize_to_string())
