"""Static mode: ops are recorded in a program, which an executor replays on real tensors."""

from types import SimpleNamespace

from conformance.reference.modules import publish
from conformance.reference.static.backward import append_backward, gradients
from conformance.reference.static.executor import Executor
from conformance.reference.static.lod import create_lod_tensor, sequence_expand
from conformance.reference.static.printing import Print
from conformance.reference.static.program import (
    Program,
    data,
    default_main_program,
    default_startup_program,
    disable_static,
    enable_static,
    in_dynamic_mode,
    program_guard,
)
from conformance.reference.static.variable import Variable

__all__ = [
    "Executor",
    "Print",
    "Program",
    "Variable",
    "append_backward",
    "data",
    "default_main_program",
    "default_startup_program",
    "gradients",
    "nn",
    "program_guard",
]

nn = SimpleNamespace(sequence_expand=sequence_expand)

publish("paddle.enable_static", enable_static)
publish("paddle.disable_static", disable_static)
publish("paddle.in_dynamic_mode", in_dynamic_mode)
publish("paddle.base.create_lod_tensor", create_lod_tensor)
