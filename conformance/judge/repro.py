"""A script that shows one facet of one case, and needs only paddle and numpy.

It exits 0 where the release is right, 77 where it lacks the API or the kernel, and otherwise non-zero.
"""

import inspect
import re
from collections.abc import Collection, Iterator, Sequence
from textwrap import indent

from conformance.generate.case import Input, Values, array_literal
from conformance.judge import refusals
from conformance.judge.assertions import assertions
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Failure
from conformance.worker.execute import Job, declared_shape, is_inexact, upstream
from conformance.worker.printed import printed

LACKS = 77

_SOIL = 'import ctypes; getattr(ctypes.CDLL(None), "mallopt", max)(-6, 0xA5)  # so that unset memory is not 0 by luck'
_ELEMENTS_PRINTED = r"""
import ctypes, os, tempfile; log = tempfile.TemporaryFile("w+"); os.dup2(log.fileno(), 1)  # Print writes from C++
def printed(call):
    result = call(); ctypes.CDLL(None).fflush(None); log.seek(0)
    return result, [{"data": [float(n) for n in re.findall(r"-?[\d.]+", it)]} for it in re.findall("data: (.*)", log.read())]
""".strip()
_RESULTS = "list(out) if isinstance(out, (list, tuple)) else [out]"
_DYNAMIC_BACKWARD = "paddle.grad({}, {}, allow_unused=True)"
_STATIC_BACKWARD = "paddle.static.Executor({2}).run(feed=feed, fetch_list=paddle.static.gradients({0}, {1}))"
# LAPACK ends the process with status 0, which must not pass for success.
_NO_QUIET_EXIT = (
    "import ctypes, os; libc = ctypes.CDLL(None); libc.on_exit(libc.abort, None);"
    " sys.exit = lambda it: os._exit(it if isinstance(it, int) else print(it, file=sys.stderr) or 1)"
)
_AS_ARRAY = 'it.numpy().reshape(it.shape) if hasattr(it, "numpy") else np.array("None" if it is None else it)'


def repro(
    expected: Expected,
    facet: Facet,
    device: str = "cpu",
    intermittent: bool = False,
    exits: bool = False,
    failures: Sequence[Failure] = (),
) -> str:
    """With `exits`, the failure is that the process ends by itself. `failures` are those that were seen."""
    place = "paddle.CUDAPlace(0)" if device == "cuda" else "paddle.CPUPlace()"
    backward = facet is Facet.GRAD and any(is_inexact(it.packed) for it in expected.outputs)
    if expected.case.job.static:
        action = "\n".join(_static(expected, backward, place, failures))
    else:
        action = "\n".join(_dynamic(expected, backward, place))
    may_die_later = intermittent or facet is Facet.GRAD or expected.reading.unspecified
    if may_die_later and not backward and _sources(expected) != "[]":
        call = _STATIC_BACKWARD if expected.case.job.static else _DYNAMIC_BACKWARD
        outputs = f"[it for it in ({_RESULTS}) if not it.stop_gradient]"
        action += (
            f"\ntry: {call.format(outputs, _sources(expected), place)}  # may crash\nexcept Exception: pass"
        )
    checks = "\n".join(assertions(expected, facet, failures))
    refusal = "said" if expected.is_specified else 0
    lines = [
        "import re, sys, numpy as np, paddle",
        *["from math import inf, nan"] * bool(re.search(r"\b(inf|nan)\b", action + checks)),
        *[_reader(action)] * ("printed(" in action),
        *[_SOIL] * intermittent,
        *[_NO_QUIET_EXIT] * exits,
        "try:",
        indent(action, "    "),
        "except Exception as error:",
        f'    said = "%s: %s" % (type(error).__name__, error); sys.exit({LACKS} if {_lacking(expected)} else {refusal})',
        checks,
        *["sys.exit(0)"] * exits,
    ]
    return "\n".join(lines).rstrip() + "\n"


def _reader(action: str) -> str:
    """The source of `printed`, or a shorter one that does where only the elements are looked at."""
    if set(re.findall(r'\bit(?:\[|\.get\()"(\w+)"|"(\w+)" in it\b', action)) == {("data", "")}:
        return _ELEMENTS_PRINTED
    return re.sub(r"  # (type|noqa|fmt):.*", "", inspect.getsource(printed))


def _dynamic(expected: Expected, backward: bool, place: str) -> Iterator[str]:
    if not re.match(r"(#.*\n)*paddle.enable_static", expected.case.job.code):
        yield f"paddle.disable_static({place})"
    for name, x in expected.case.inputs.items():
        yield f"{name} = {_tensor(x)}" + f"; {name}.stop_gradient = False" * x.grad
    yield from _call(expected.case.job)
    got = _results(expected)
    if backward:
        sent = _upstream(expected)
        tensors = [f"paddle.to_tensor({array_literal(it)}.reshape({out}.shape))" for out, it in sent.items()]
        lost = (
            '"the result has stop_gradient set"'
            if expected.all_finite and expected.promised.targets
            else LACKS
        )
        yield f"if any(it.stop_gradient for it in {_listed(sent)}): sys.exit({lost})"
        got = f"paddle.grad({_listed(sent)}, {_sources(expected)}, {_listed(tensors)}, allow_unused=True)"
    yield f"got = [{_AS_ARRAY} for it in {got}]"


def _static(expected: Expected, backward: bool, place: str, failures: Sequence[Failure]) -> Iterator[str]:
    job = expected.case.job
    fed = {name: x.as_sent for name, x in expected.case.inputs.items()}
    yield "paddle.enable_static()"
    for name, values, grad, _ in job.feeds:
        variable = _data(name, str(declared_shape(values, job.unknown_dims)), fed[name])
        yield f"{name} = {variable}; {name}.stop_gradient = {not grad}"
    yield from _call(job)
    fetched = _results(expected)
    if backward:
        sent = _upstream(expected)
        fed |= {f"g{at}": values for at, values in enumerate(sent.values())}
        variables = [_data(f"g{at}", f"{out}.shape", it) for at, (out, it) in enumerate(sent.items())]
        fetched = f"paddle.static.gradients({_listed(sent)}, {_sources(expected)}, {_listed(variables)})"
    feed = ", ".join(f'"{name}": {array_literal(values)}' for name, values in fed.items())
    yield f"feed, fetched = {{{feed}}}, {fetched}"
    yield f"got = paddle.static.Executor({place}).run(feed=feed, fetch_list=[it for it in fetched if it is not None])"
    if backward:
        yield 'got = [np.array("None") if it is None else got.pop(0) for it in fetched]'
    if any(failure.observed.endswith("None") for failure in failures):
        yield 'if any(it is None for it in got): sys.exit("Executor.run returned None")'


def _call(job: Job) -> Iterator[str]:
    yield from [f"out = {job.copied}.clone()"] * bool(job.copied)
    yield job.code.strip()


def _lacking(expected: Expected) -> str:
    """Source for what `compare` takes as absent or unsupported."""
    job = expected.case.job
    pattern = "|".join(
        refusals.patterns(not expected.invalid_reason, bool(job.copied), job.unknown_dims, job.code)
    )
    last_made = ["out"] if expected.case.job.copied else list(expected.case.inputs)[-1:]
    inputs_not_made = [f'"{name}" not in dir()' for name in last_made]
    return " or ".join([*inputs_not_made, f're.search(r"{pattern}", said)'])


def _results(expected: Expected) -> str:
    return f"({_RESULTS})" if expected.invalid_reason else "list(out)" if expected.is_sequence else "[out]"


def _upstream(expected: Expected) -> dict[str, Values]:
    """By the source for the output that each gradient is sent into."""
    outputs = [it.packed for it in expected.outputs]
    targets = expected.targets or [at for at, it in enumerate(outputs) if is_inexact(it)]
    return {f"out[{at}]" if expected.is_sequence else "out": upstream(outputs[at], at) for at in targets}


def _sources(expected: Expected) -> str:
    return _listed([name for name, x in expected.case.inputs.items() if x.grad])


def _listed(sources: Collection[str]) -> str:
    return f"[{', '.join(sources)}]"


def _data(name: str, shape: str, values: Values) -> str:
    return f'paddle.static.data("{name}", {shape}, "{values.dtype.name}")'


def _tensor(x: Input) -> str:
    if x.strided:
        reverse = list(range(x.ndim))[::-1]
        return f"paddle.transpose(paddle.to_tensor({array_literal(x.as_sent.T)}), {reverse}).detach()"
    return f"paddle.to_tensor({array_literal(x.as_sent)})"
