"""A script that shows one facet of one case, and needs only paddle and numpy.

It exits 0 where the release is right, 77 where it lacks the API or the kernel, and otherwise non-zero.
"""

import inspect
import re
from collections.abc import Collection, Iterator
from textwrap import indent

import numpy as np

from conformance.generate.case import Input, Values, array_literal, elements_literal, literal
from conformance.judge import refusals
from conformance.judge.expected import Answer, Expected, dtype_of
from conformance.judge.verdicts import Facet
from conformance.reference.dtypes import FLOATS, INEXACT, DType
from conformance.worker.execute import declared_shape, unpack, upstream
from conformance.worker.printed import printed
from conformance.worker.spellings import SPELLINGS

LACKS = 77


def repro(expected: Expected, facet: Facet, respelled: Collection[str] = (), device: str = "cpu") -> str:
    """`respelled` are the APIs that some release of interest has only under another name."""
    expected.sample_fully()
    place = "paddle.CUDAPlace(0)" if device == "cuda" else "paddle.CPUPlace()"
    script = _Static(expected, facet) if expected.case.job.static else _Dynamic(expected, facet)
    setup = "\n".join(script.setup(place))
    action = "\n".join(script.action(place))
    checks = "\n".join(script.checks())
    lacks = ",\n             ".join(f'r"{it}"' for it in refusals.patterns(valid_input=not expected.fault))
    lacking = "any(re.search(it, said, re.I) for it in lacks)"
    if expected.case.job.unknown_dims and expected.is_specified:
        lacking = "said"  # an op may need lengths that are known beforehand
    elif expected.case.inputs:
        lacking += f' or "{list(expected.case.inputs)[-1]}" not in dir()'
    body = f"""\
{setup}
try:
{indent(action, "    ")}
except Exception as error:
    said = "%s: %s" % (type(error).__name__, error)
    lacks = [{lacks}]
    sys.exit({LACKS} if {lacking} else {"said" if expected.is_specified else "0"})
{checks}
"""
    imports = "import re, sys, numpy as np, paddle"
    constants = ["from math import inf, nan"] if re.search(r"\b(inf|nan)\b", body) else []
    return "\n".join([imports, *constants, *_stand_ins(body, respelled), body.rstrip() + "\n"])


def _stand_ins(body: str, respelled: Collection[str]) -> Iterator[str]:
    for api, source in SPELLINGS.items():
        if api in respelled and re.search(rf"{re.escape(api)}\b", body):
            owner, _, name = api.rpartition(".")
            yield f'if not hasattr({owner}, "{name}"): {api} = {source}'
    if re.search(r"\bprinted\(", body):
        yield re.sub(r"  # (type|noqa|fmt):.*", "", inspect.getsource(printed))


class _Dynamic:
    def __init__(self, expected: Expected, facet: Facet) -> None:
        self.expected = expected
        self.facet = facet
        self.inputs = expected.case.inputs
        self.sources = [name for name, x in self.inputs.items() if x.grad]

    def setup(self, place: str) -> Iterator[str]:
        yield f"paddle.disable_static({place})"

    def action(self, place: str) -> Iterator[str]:
        for name, x in self.inputs.items():
            yield f"{name} = {_tensor(x)}" + f"; {name}.stop_gradient = False" * x.grad
        yield self.expected.case.job.code.strip()
        if self.expected.fault:
            yield '[it.numpy() for it in (out if isinstance(out, (list, tuple)) else [out]) if hasattr(it, "numpy")]'
            return
        if self.facet is Facet.GRAD:
            sent = [f"paddle.to_tensor({it}.reshape({out}.shape))" for out, it in self._upstream()]
            outputs = ", ".join(out for out, _ in self._upstream())
            yield f"if any(it.stop_gradient for it in [{outputs}]): sys.exit({LACKS})"
            yield f"got = paddle.grad([{outputs}], [{', '.join(self.sources)}], [{', '.join(sent)}], allow_unused=True)"
        else:
            yield f"got = {self._outputs}"
        yield 'got = [np.asarray(it.numpy().reshape(it.shape) if hasattr(it, "numpy") else str(it) if it is None else it) for it in got]'

    def checks(self) -> Iterator[str]:
        if self.expected.reading.unspecified:
            yield "# Any result or exception will do, but not a crash."
        elif self.expected.fault:
            yield f"sys.exit({literal('accepted: ' + self.expected.fault)})"
        elif self.facet is Facet.GRAD:
            for at, answer in enumerate(self.expected.grads if self.expected.all_finite else ()):
                if answer:
                    yield f'if got[{at}].dtype.kind != "U": {self._elements(at, answer)}'
        else:
            yield from self._output_checks()

    def _output_checks(self) -> Iterator[str]:
        outputs = self.expected.outputs
        if self.facet is Facet.SHAPE:
            yield f"np.testing.assert_equal([it.shape for it in got], {[it.packed[1] for it in outputs]})"
        elif self.facet is Facet.DTYPE:
            names = [unpack(it.packed).dtype.name for it in outputs]
            yield f"np.testing.assert_equal([it.dtype.name for it in got], {literal(names)})"
        else:
            shapes = [[n for n in it.packed[1] if n != 1 or 0 in it.packed[1]] for it in outputs]
            yield f"np.testing.assert_equal([[n for n in it.shape if n != 1 or not it.size] for it in got], {shapes})"
            yield from (self._elements(at, answer) for at, answer in enumerate(outputs) if answer.values.size)
            if not self.expected.case.job.static and self.inputs:
                now, before = (
                    (f"{name}.numpy().ravel()" for name in self.inputs),
                    (x.as_sent.ravel() for x in self.inputs.values()),
                )
                yield f"np.testing.assert_equal([{', '.join(now)}], {literal(list(before))})  # still as given"

    @property
    def _outputs(self) -> str:
        """Source for the flat list of results."""
        return "list(out)" if self.expected.is_sequence else "[out]"

    def _upstream(self) -> list[tuple[str, str]]:
        outputs = self.expected.outputs
        targets = self.expected.targets or [
            at for at, it in enumerate(outputs) if dtype_of(it.packed) in INEXACT
        ]
        return [
            (
                f"out[{at}]" if self.expected.is_sequence else "out",
                array_literal(upstream(outputs[at].packed, at)),
            )
            for at in targets
        ]

    def _elements(self, at: int, answer: Answer) -> str:
        dtype = dtype_of(answer.packed)
        got = f"got[{at}].ravel()"
        want = unpack(answer.packed).reshape(-1)
        if dtype is DType.bfloat16:
            got, want = (
                f'({got}.astype("uint32") << 16).view("float32")',
                answer.values.astype("float32").reshape(-1),
            )
        bound = np.broadcast_to(answer.bound(self.expected.precision), answer.values.shape).reshape(-1)
        judged = np.isfinite(bound)
        if self.facet is Facet.GRAD:
            judged &= np.isfinite(want)
        if not judged.all():
            got, want, bound = f"{got}[{np.flatnonzero(judged).tolist()}]", want[judged], bound[judged]
        if (
            dtype in FLOATS
            and self.expected.reading.signed_zeros
            and self.facet is Facet.RESULT
            and self.inputs
        ):
            zeros = np.flatnonzero(want == 0).tolist()
            signs = (
                f"; assert np.signbit({got}[{zeros}]).tolist() == {np.signbit(want[zeros]).tolist()}"
                * bool(zeros)
            )
        else:
            signs = ""
        return _comparison(got, want, bound) + signs


class _Static(_Dynamic):
    def setup(self, place: str) -> Iterator[str]:
        yield "paddle.enable_static()"

    def action(self, place: str) -> Iterator[str]:
        job = self.expected.case.job
        fed = {name: array_literal(x.as_sent) for name, x in self.inputs.items()}
        for feed, x in zip(job.feeds, self.inputs.values(), strict=True):
            declared = (
                f'"{feed.name}", {declared_shape(feed.values, job.unknown_dims)}, "{x.as_sent.dtype.name}"'
            )
            yield f"{feed.name} = paddle.static.data({declared}); {feed.name}.stop_gradient = {not x.grad}"
        yield job.code
        fetched = self._outputs
        if self.expected.fault:
            fetched = "list(out) if isinstance(out, (list, tuple)) else [out]"
        elif self.facet is Facet.GRAD:
            pairs = self._upstream()
            fed |= {
                f"g{at}": f"{it}.reshape(np.shape({it}) or list({out}.shape))" if "[" not in it else it
                for at, (out, it) in enumerate(pairs)
            }
            dtypes = [
                unpack(self.expected.outputs[at].packed).dtype.name for at in self.expected.targets
            ] or ["float32"]
            sent = [
                f'paddle.static.data("g{at}", {out}.shape, "{dtypes[at]}")'
                for at, (out, _) in enumerate(pairs)
            ]
            outputs = ", ".join(out for out, _ in pairs)
            fetched = (
                f"paddle.static.gradients([{outputs}], [{', '.join(self.sources)}], [{', '.join(sent)}])"
            )
        yield f"fetched = {fetched}"
        feeds = ", ".join(f'"{name}": {values}' for name, values in fed.items())
        yield f"got = paddle.static.Executor({place}).run(feed={{{feeds}}}, fetch_list=fetched)"

    def _output_checks(self) -> Iterator[str]:
        yield from super()._output_checks()
        if self.facet is Facet.SHAPE:
            yield "for told, it in zip(fetched, got):"
            yield "    assert len(told.shape) == it.ndim and all(n in (-1, m) for n, m in zip(told.shape, it.shape)), told.shape"


def _tensor(x: Input) -> str:
    if x.strided:
        reverse = list(range(x.ndim))[::-1]
        return f"paddle.transpose(paddle.to_tensor({array_literal(x.as_sent.T)}), {reverse}).detach()"
    return f"paddle.to_tensor({array_literal(x.as_sent)})"


def _comparison(got: str, want: Values, bound: Values) -> str:
    if not bound.any():
        return f"np.testing.assert_array_equal({got}, {array_literal(want) if want.dtype.kind != 'U' else literal(want.tolist())})"
    slack = literal([float(f"{it * 1.1:.1e}") for it in bound])
    if want.dtype.kind == "c" and not np.isfinite(want).all():
        parts = np.stack([want.real, want.imag])
        got, want = f"np.stack([{got}.real, {got}.imag])", parts
    return f"assert np.isclose({got}, {elements_literal(want)}, 0, np.array({slack}), True).all(), {got}"
