"""A script that shows one facet of one case, and needs only paddle and numpy.

It exits 0 where the release is right, 77 where it lacks the API or the kernel, and otherwise non-zero.
"""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence

from conformance.generate.case import Input, Values, array_literal
from conformance.judge import refusals
from conformance.judge.assertions import assertions
from conformance.judge.expected import Expected
from conformance.judge.repro_parts import Repro
from conformance.judge.verdicts import Facet, Failure
from conformance.worker.printed import printed
from conformance.worker.upstream import upstream

LACKS = 77

_POISON_MEMORY = 'import ctypes; getattr(ctypes.CDLL(None), "mallopt", max)(-6, 0xA5)  # so that unset memory is not 0 by luck'
_PRINTED_ELEMENTS_ONLY = r"""
import ctypes, os, tempfile; log = tempfile.TemporaryFile("w+"); os.dup2(log.fileno(), 1)  # Print writes from C++
def printed(call):
    result = call(); ctypes.CDLL(None).fflush(None); log.seek(0)
    return result, [{"data": [float(n) for n in re.findall(r"-?[\d.]+", line)]} for line in re.findall("data: (.*)", log.read())]
""".strip()
# LAPACK ends the process with status 0, which must not pass for success.
_NO_QUIET_EXIT = (
    "import ctypes, os; libc = ctypes.CDLL(None); libc.on_exit(libc.abort, None);"
    " sys.exit = lambda why: os._exit(why if isinstance(why, int) else print(why, file=sys.stderr) or 1)"
)
_ANY_RESULTS = "(list(out) if isinstance(out, (list, tuple)) else [out])"
_HANDLER = (
    'message = "%s: %s" % (type(error).__name__, error); sys.exit({lacks} if {is_lacking} else {status})'
)


def repro(
    expected: Expected,
    facet: Facet,
    device: str = "cpu",
    intermittent: bool = False,
    exits: bool = False,
    failures: Sequence[Failure] = (),
) -> Repro:
    """With `exits`, the failure is that the process ends by itself. `failures` are those that were seen."""
    action = "\n".join(_action(expected, facet, device, intermittent, failures))
    checks = list(assertions(expected, facet, failures))
    preamble = ["import re, sys, numpy as np, paddle"]
    if re.search(r"\b(inf|nan)\b", "\n".join([action, *checks])):
        preamble.append("from math import inf, nan")
    if "printed(" in action:
        preamble.append(_printed_source(action))
    if intermittent:
        preamble.append(_POISON_MEMORY)
    if exits:
        preamble.append(_NO_QUIET_EXIT)
        checks.append("sys.exit(0)")
    status = "message" if expected.is_specified else 0
    handler = _HANDLER.format(lacks=LACKS, is_lacking=_is_lacking_source(expected), status=status)
    return Repro("\n".join(preamble), action, handler, "\n".join(checks))


def _action(
    expected: Expected, facet: Facet, device: str, intermittent: bool, failures: Sequence[Failure]
) -> Iterator[str]:
    """Makes the inputs, runs the program in its mode, and leaves the outputs or the gradients in `got`."""
    case = expected.case
    executor = case.mode.executor
    source = executor.repro
    place = "paddle.CUDAPlace(0)" if device == "cuda" else "paddle.CPUPlace()"
    if executor.builds_program or case.inputs or not re.match(r"(#.*\n)*paddle.enable_static", case.code):
        yield source.setup.format(place=place)
    for name, x in case.inputs.items():
        tensor = source.input.format(
            name=name, tensor=_tensor_source(x), declared_shape=list(x.declared_shape), dtype=x.as_sent.dtype
        )
        yield f"{name} = {tensor}; {name}.stop_gradient = False" if x.grad else f"{name} = {tensor}"
    if case.written_input:
        yield f"out = {case.written_input}.clone()"
    yield case.code.strip()

    feed = {name: x.as_sent for name, x in case.inputs.items()}
    sources = [name for name, x in case.inputs.items() if x.grad]
    wants_gradients = facet is Facet.GRAD and any(answer.packed.is_inexact for answer in expected.outputs)
    if wants_gradients:
        yield _gradients_source(expected, place, feed, sources)
    else:
        yield source.results.format(place=place, feed=_feed_source(feed), results=_results_source(expected))
    if executor.builds_program and any(failure.observed.endswith("None") for failure in failures):
        yield 'if any(array is None for array in got): sys.exit("Executor.run returned None")'

    may_die_later = intermittent or facet is Facet.GRAD or expected.interpretation.unspecified
    if may_die_later and sources and not wants_gradients:
        targets = f"[t for t in {_ANY_RESULTS} if not t.stop_gradient]"
        backward = source.backward.format(place=place, targets=targets, sources=_listed(sources))
        yield f"try: {backward}  # may crash"
        yield "except Exception: pass"


def _gradients_source(expected: Expected, place: str, feed: dict[str, Values], sources: list[str]) -> str:
    source = expected.case.mode.executor.repro
    outputs = [answer.packed for answer in expected.outputs]
    positions = expected.targets or [position for position, output in enumerate(outputs) if output.is_inexact]
    # Each gradient is held under the source for the output that it is sent into.
    sent = {
        f"out[{position}]" if expected.is_sequence else "out": upstream(outputs[position], position)
        for position in positions
    }
    tensors, feed = [], dict(feed)
    for index, (output, values) in enumerate(sent.items()):
        name = f"g{index}"
        feed[name] = values
        array = array_literal(values)
        tensors.append(source.upstream.format(name=name, output=output, array=array, dtype=values.dtype))
    is_promised = expected.all_finite and expected.promised.targets
    return source.gradients.format(
        place=place,
        feed=_feed_source(feed),
        targets=_listed(sent),
        sources=_listed(sources),
        upstream=_listed(tensors),
        status_if_detached='"the result has stop_gradient set"' if is_promised else LACKS,
    )


def _printed_source(action: str) -> str:
    """The source of `printed`, or a shorter one that does where only the elements are looked at."""
    # A scenario reads a field of a printed tensor as fields["name"], fields.get("name") or "name" in fields.
    if set(re.findall(r'\bfields(?:\[|\.get\()"(\w+)"|"(\w+)" in fields\b', action)) == {("data", "")}:
        return _PRINTED_ELEMENTS_ONLY
    return re.sub(r"  # (type|noqa|fmt):.*", "", inspect.getsource(printed))


def _is_lacking_source(expected: Expected) -> str:
    """Source for a test of `message` that holds where the judge says absent or unsupported."""
    case = expected.case
    patterns = refusals.patterns(
        not expected.invalid_reason, bool(case.written_input), case.has_unknown_dims, case.code
    )
    last_made = ["out"] if case.written_input else list(case.inputs)[-1:]
    inputs_not_made = [f'"{name}" not in dir()' for name in last_made]
    pattern = "|".join(patterns)
    return " or ".join([*inputs_not_made, f're.search(r"{pattern}", message)'])


def _results_source(expected: Expected) -> str:
    if expected.invalid_reason:  # The reference has no result, so its form is not known.
        return _ANY_RESULTS
    return "list(out)" if expected.is_sequence else "[out]"


def _tensor_source(x: Input) -> str:
    if x.strided:
        reverse = list(range(x.ndim))[::-1]
        return f"paddle.transpose(paddle.to_tensor({array_literal(x.as_sent.T)}), {reverse}).detach()"
    return f"paddle.to_tensor({array_literal(x.as_sent)})"


def _feed_source(feed: dict[str, Values]) -> str:
    entries = ", ".join(f'"{name}": {array_literal(values)}' for name, values in feed.items())
    return f"{{{entries}}}"


def _listed(sources: Iterable[str]) -> str:
    return f"[{', '.join(sources)}]"
