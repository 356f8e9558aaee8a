"""What counts as proof that oneDNN ran. The primitives are as 2.6.2 logs them, without their tensors."""

import pytest

from conformance.worker.onednn import does_work

RELU = "eltwise,jit:avx512_core,forward_training,,,alg:eltwise_relu alpha:0 beta:0,2x1x2x2,0.01"
SCALE_BY_ONE = "eltwise,jit:avx512_core,forward_training,,,alg:eltwise_linear alpha:1 beta:0,2x1x2x2,0.001"
COPY = "reorder,simple:any,undef,,,,2x1x2x2,0.003"


@pytest.mark.parametrize(
    ("primitives", "is_proof"),
    [
        ([], False),
        ([SCALE_BY_ONE, COPY], False),
        ([SCALE_BY_ONE, SCALE_BY_ONE, COPY, COPY], False),
        ([RELU], True),
        ([RELU, SCALE_BY_ONE, COPY], True),
        ([COPY, SCALE_BY_ONE, COPY], True),
    ],
)
def test_the_scaling_that_an_old_format_adds_to_an_output_is_no_work_of_the_model(primitives, is_proof):
    assert does_work(primitives) is is_proof
