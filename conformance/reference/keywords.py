"""Which functions of Paddle 3.3.1 have an alias or `out=` in their own docstring or signature."""

_FUNCTIONS = {
    "A": "linalg.solve",
    "B": "linalg.solve",
    "boundaries": "bucketize",
    "device": """
        arange as_tensor asarray empty empty_like eye fft.fftfreq fft.rfftfreq full full_like linspace ones
        ones_like range to_tensor zeros zeros_like
    """,
    "dim": """
        F.normalize any argsort chunk concat cumsum diff fft.fft fft.fft2 fft.fftn fft.fftshift fft.hfft
        fft.hfft2 fft.hfftn fft.ifft fft.ifft2 fft.ifftn fft.ifftshift fft.ihfft fft.ihfft2 fft.ihfftn
        fft.irfft fft.irfft2 fft.irfftn fft.rfft fft.rfft2 fft.rfftn index_add index_select mean median norm
        prod repeat_interleave roll squeeze stack sum take_along_axis tensor_split unbind unflatten
        unique_consecutive unsqueeze var
    """,
    "dim0": "swapaxes transpose",
    "dim1": "diagonal swapaxes transpose",
    "dim2": "diagonal",
    "dimension": "unfold",
    "dims": "tile",
    "dtype": "view",
    "elements": "isin",
    "end": "linspace",
    "end_dim": "flatten",
    "eps": "F.group_norm F.layer_norm F.normalize",
    "exponent": "pow",
    "indices": "tensor_split",
    "indices_or_sections": "tensor_split",
    "input": """
        F.adaptive_avg_pool1d F.adaptive_avg_pool2d F.adaptive_avg_pool3d F.conv1d F.conv2d F.conv3d
        F.embedding F.group_norm F.interpolate F.layer_norm F.log_sigmoid F.normalize F.one_hot F.pad
        F.sigmoid F.silu abs add any argsort bitwise_or broadcast_to bucketize ceil chunk clip cos cumprod
        cumsum diagonal diff divide dot empty_like equal exp expand expm1 fft.fft fft.fft2 fft.fftn
        fft.fftshift fft.hfft fft.hfft2 fft.hfftn fft.ifft fft.ifft2 fft.ifftn fft.ifftshift fft.ihfft
        fft.ihfft2 fft.ihfftn fft.irfft fft.irfft2 fft.irfftn fft.rfft fft.rfft2 fft.rfftn flatten floor
        floor_divide full_like greater greater_equal greater_than gt index_add index_select is_complex
        is_floating_point isfinite isinf isnan less_equal less_than log logical_and logical_not logical_or
        logical_xor masked_select mean median mod nonzero norm not_equal ones_like outer pow prod
        repeat_interleave roll round rsqrt searchsorted sign sin squeeze sum swapaxes take_along_axis tanh
        tensor_split tile trace transpose true_divide unflatten unique_consecutive unsqueeze var
        view_as_complex view_as_real where zeros_like
    """,
    "m": "eye",
    "n": "eye",
    "obj": "is_tensor",
    "other": """
        add bitwise_or divide dot equal floor_divide greater greater_equal greater_than gt less_equal
        less_than logical_and logical_or logical_xor mod not_equal true_divide where
    """,
    "out": """
        F.normalize F.sigmoid F.softmax abs acos acosh add all amax amin any arange atanh bitwise_and
        bitwise_invert bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor bmm
        bucketize ceil clip complex concat cos cosh cumprod cumsum diff divide dot empty equal exp expm1 eye
        fft.fft fft.fft2 fft.fftfreq fft.fftn fft.hfft fft.hfft2 fft.hfftn fft.ifft fft.ifft2 fft.ifftn
        fft.ihfft fft.ihfft2 fft.ihfftn fft.irfft fft.irfft2 fft.irfftn fft.rfft fft.rfft2 fft.rfftfreq
        fft.rfftn floor floor_divide frac full gather greater greater_equal greater_than gt index_add
        index_select less_equal less_than linalg.solve linalg.svd linalg.vector_norm linspace log log10
        log1p log2 logical_and logical_not logical_or logical_xor logsumexp masked_select matmul maximum
        mean median minimum mod msort mul multiply nonzero norm not_equal ones outer polar pow prod quantile
        range round rsqrt scatter searchsorted sign sin sinh softmax sqrt stack subtract sum take_along_axis
        tanh topk tril triu true_divide var where zeros
    """,
    "sections": "tensor_split",
    "size": "broadcast_to expand full view zeros",
    "sizes": "unflatten",
    "source": "index_add",
    "start_dim": "flatten",
    "steps": "linspace",
    "target": "F.cross_entropy",
    "tensors": "concat stack",
    "test_elements": "isin",
    "vec2": "outer",
}

DOCUMENTED = {
    keyword: {f"paddle.{name}".replace(".F.", ".nn.functional.") for name in names.split()}
    for keyword, names in _FUNCTIONS.items()
}
_LAST_NAMES = {keyword: {api.rpartition(".")[2] for api in apis} for keyword, apis in DOCUMENTED.items()}


def is_documented(op: str, keyword: str) -> bool:
    """`op` is the name of the op's definition, such as `relu`."""
    return op in _LAST_NAMES.get(keyword, ())
