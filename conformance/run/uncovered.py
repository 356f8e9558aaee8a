"""The public names of Paddle that no run covers, and why."""

from collections.abc import Collection

from conformance.errors import ConformanceError
from conformance.releases.select import Release
from conformance.run.client import Worker
from conformance.worker.modes import script_job
from conformance.worker.protocol import unpack

MODULES = (
    "paddle",
    "paddle.linalg",
    "paddle.fft",
    "paddle.nn.functional",
    "paddle.nn",
    "paddle.nn.utils",
    "paddle.optimizer",
    "paddle.optimizer.lr",
    "paddle.signal",
    "paddle.compat",
    "paddle.compat.nn",
    "paddle.compat.nn.functional",
)
UNLISTED = "in no table of reasons"

# By the last part of a name. What a run covers is not looked up here.
_NAMES = {
    "random": "class_center_sample pca_lowrank svd_lowrank",
    "needs hardware": """
        flash_attention_v3_varlen flash_attn_qkvpacked flash_attn_varlen_qkvpacked flashmask_attention
        fp8_fp8_half_gemm_fused margin_cross_entropy moe_permute moe_unpermute rms_norm sparse_attention
    """,
    "not a tensor function": """
        bfloat16 bool cdouble cfloat complex128 complex64 double float float16 float32 float64 float8_e4m3fn
        float8_e5m2 half int16 int32 int64 int8 pstring raw uint16 uint32 uint64 uint8 finfo iinfo
        e inf nan newaxis pi
        autocast disable_compat disable_signal_handler disable_static enable_compat enable_static
        get_autocast_cpu_dtype get_autocast_dtype get_autocast_gpu_dtype get_cuda_rng_state get_default_dtype
        get_flags get_rng_state in_dynamic_mode is_autocast_enabled is_grad_enabled manual_seed seed
        set_cuda_rng_state set_default_dtype set_flags set_printoptions set_rng_state
        batch check_shape create_parameter flops from_dlpack load save summary to_dlpack
        enable_grad set_grad_enabled
        BFloat16Tensor BoolTensor ByteTensor CharTensor DoubleTensor FloatTensor HalfTensor IntTensor LongTensor
        ShortTensor CPUPlace CUDAPinnedPlace CUDAPlace XPUPinnedPlace DataParallel Generator LazyGuard
        MmapStorage Model ParamAttr Size Tensor dtype
    """,
    "used by every case with a gradient": "grad",
}
_REASONS = {name: reason for reason, names in _NAMES.items() for name in names.split()}

_LISTING = f"""
import sys
out = " ".join(
    module + "." + name for module in {MODULES} for name in getattr(sys.modules.get(module), "__all__", [])
)
"""


def public_names(release: Release) -> list[str]:
    """Lists all that the modules of the release export."""
    with Worker(release.interpreter()) as worker:
        report = worker.run_isolated(script_job(_LISTING))
    if report.outputs is None:
        raise ConformanceError(f"{release.name} did not list its names: {report.error or report.death}")
    return str(unpack(report.outputs[0])).split()


def reasons(names: Collection[str], covered: Collection[str]) -> dict[str, str]:
    """Maps each of `names` that is not covered to the reason."""
    return {name: _REASONS.get(name.rpartition(".")[2], UNLISTED) for name in sorted({*names} - {*covered})}
