"""The lines of a repro that make the inputs of a case, run its program and take its gradients."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import conformance.reference
from conformance.generate.expressions import array_source, data_source, elements_source
from conformance.generate.inputs import Input, Values
from conformance.generate.random_result import SHAPE
from conformance.judge.expected import Expected
from conformance.record.schema import Environment
from conformance.reference import contract
from conformance.reference.backend import using
from conformance.reference.dtypes import DType
from conformance.repro.inference import predictor_lines
from conformance.repro.layout import comment, one_statement_a_line
from conformance.worker.model_source import eager_source, model_source
from conformance.worker.modes import execute, plainest
from conformance.worker.protocol import Packed, Report, unpack
from conformance.worker.upstream import loss_weights, upstream

_INFERRED_DTYPES = {DType.bool, DType.int64, DType.float32, DType.complex64}  # Paddle gives a list these.
_FULL_GRAPH_OPTION = [
    "# Releases with paddle.fluid always convert the whole function, and may lack the keyword.",
    'options = {} if hasattr(paddle, "fluid") else {"full_graph": True}',
]


class Output(NamedTuple):
    """One of the values that a program leaves in `out`."""

    source: str  # such as `out` or `out[1]`
    is_tensor: bool = True
    is_array: bool = False


class Program:
    """Writes the steps of one case, in its mode."""

    def __init__(self, expected: Expected, environments: Sequence[Environment]) -> None:
        """The script has to work in all the `environments`."""
        self.environments = environments
        self.has_fluid = any("paddle.base" in environment.respelled for environment in environments)
        self.expected = expected
        self.case = expected.case
        self.source = self.case.mode.executor.repro
        self.builds_program = self.case.mode.executor.builds_program
        self.converts = self.case.mode.executor.converts
        self.deploys = self.case.mode.executor.deploys
        self.place = "paddle.CUDAPlace(0)" if environments[0].device == "cuda" else "paddle.CPUPlace()"
        self.differentiated = [name for name, x in self.case.inputs.items() if x.grad]

    def inputs(self, arrays_only: bool = False) -> list[str]:
        """With `arrays_only`, `paddle.to_tensor` is given nothing but an array."""
        lines = []
        for name, x in self.case.inputs.items():
            is_written = name == self.case.written_input and not self.converts  # A model makes its own copy.
            is_cloned = is_written and (self.builds_program or x.grad or x.strided)
            if self.builds_program:
                lines += self._declared(name, x)
            elif name in self.case.parameters:
                lines += _parameter_lines(name, x)
            elif self.deploys and name in self._arguments:
                lines.append(f"{name} = {input_source(x)}")
            elif name not in self._inlined and (not is_written or is_cloned or self._is_read(name)):
                lines += _tensor_lines(name, x, arrays_only)
            if is_cloned:
                lines.append(f"out = {name}.clone()")
            elif is_written:
                lines += _tensor_lines("out", x, arrays_only)
        for name, x in self.case.other_arguments.items():
            if self.deploys:
                lines.append(f"other_{name} = {input_source(x)}")
            else:
                lines += _tensor_lines(f"other_{name}", x, arrays_only)
        return lines

    @cached_property
    def code(self) -> list[str]:
        tests = self.case.random_tests
        code = "\n".join([*tests.drawing, *tests.steps]) if tests else eager_source(self.case.job)
        if self.converts:
            code = self._model_code()
        for name, source in self._inlined.items():
            code = code.replace(f".set_value({name})", f".set_value({source})")
        lines = one_statement_a_line(code)
        return ["", "", *lines] if lines[0].startswith(("def model(", "class Model(")) else lines

    def with_notes(self, notes: list[str], steps: list[str]) -> list[str]:
        """Puts them before the steps, but after the definition of a model."""
        ends = [number for number, line in enumerate(steps, 1) if line in ("", "model = Model()")]
        position = ends[-1] if ends and self.converts else 0
        return [*steps[:position], *notes, *steps[position:]]

    def without_unused_steps(self, lines: list[str]) -> list[str]:
        """Of the steps that test a random result, only those stay that a later line needs."""
        tests = self.case.random_tests
        optional = {*tests.before, *tests.steps} if tests else set()
        kept: list[str] = []
        is_needed = True
        for line in reversed(lines):
            step = line.strip()
            if step not in optional:
                is_needed = True
            elif not step.startswith("#"):  # A comment goes with the step after it.
                is_needed = bool(re.search(rf"^[^#\n]*\b{step.split()[0]}\b", "\n".join(kept), re.MULTILINE))
            if is_needed:
                kept.append(line)
        return kept[::-1]

    def outputs(self, report: Report) -> list[Output]:
        """Where the reference has no result, the form of `out` is taken from what the release returned."""
        if tests := self.case.random_tests:
            return [Output(fixed.subject or fixed.source, fixed != SHAPE) for fixed in tests.fixed]
        if self.deploys:
            count = len(self.expected.outputs or report.outputs or ())
            return [Output(f"out[{position}]", is_tensor=False, is_array=True) for position in range(count)]
        if self.expected.outputs:
            return self._outputs_of_the_reference
        count = len(report.outputs or ())
        if report.is_sequence or count > 1:
            return [Output(f"out[{position}]") for position in range(count)]
        return [Output("out")]

    def backward(self, targets: Sequence[tuple[int, Output, Packed]]) -> tuple[list[str], dict[str, str]]:
        """Returns the statements, and the source of each further array that a program must then be fed."""
        outputs = [output.source for _, output, _ in targets]
        fields = {"targets": listed(outputs), "sources": listed(self.differentiated)}
        if self.case.is_summed:
            return [self.source.backward_of_sum.format(total=_total(outputs), **fields)], {}
        lines, arrays = [], {}
        for position, output, packed in targets:
            name = "dout" if len(targets) == 1 else f"dout{position}"
            weights = (loss_weights if self.converts else upstream)(packed, position)
            arrays[name] = weights_source(weights, None if self.builds_program else output.source)
            declaration = {"shape": f"{output.source}.shape", "dtype": weights.dtype.name}
            lines.append(self.source.input.format(name=name, array=arrays[name], **declaration))
        products = [f"({output} * {name})" for output, name in zip(outputs, arrays, strict=True)]
        lines.append(
            self.source.backward.format(loss=_total(products), weights=listed(list(arrays)), **fields)
        )
        return lines, arrays

    def gradient(self, position: int) -> str:
        """Source for one gradient after `backward`."""
        if self.converts or (self.case.is_summed and not self.builds_program):
            return f"{self.differentiated[position]}.grad"
        return f"grads[{position}]"

    def run(self, fetch_list: str, more_arrays: dict[str, str] | None = None) -> list[str]:
        """Leaves the arrays in `results`, if the mode builds a program."""
        arrays = {name: input_source(x) for name, x in self.case.inputs.items()} | (more_arrays or {})
        feed = ", ".join(f'"{name}": {array}' for name, array in arrays.items())
        fields = {"feed": f"{{{feed}}}", "place": self.place, "fetch_list": fetch_list}
        return [line.format(**fields) for line in self.source.run]

    def _model_code(self) -> str:
        """Defines `model`, and calls it as the mode does."""
        job = self.case.job
        model = model_source(job, self.source.as_layer)
        inputs = {name: self.case.inputs[name] for name in model.arguments}
        shapes = {feed.name: feed.declared_shape for feed in job.feeds}
        specs = [
            f'paddle.static.InputSpec({list(shapes[name])}, "{x.as_sent.dtype.name}", "{name}")'
            for name, x in inputs.items()
        ]
        has_unknown_dims = any(-1 in shapes[name] for name in inputs)
        fields = {
            "arguments": ", ".join(inputs),
            "other_arguments": ", ".join(f"other_{name}" for name in self.case.other_arguments),
            "later_arguments": ", ".join(
                f"{name} / 2" if name in job.halved_feeds else name for name in inputs
            ),
            "specs": listed(specs),
            "input_spec": f", {listed(specs)}" if has_unknown_dims else "",
            "full_graph": "**options" if self.has_fluid else "full_graph=True",
        }
        steps = [line for line in self.source.call if job.other_feeds or "_arguments}" not in line]
        definition = model.definition if model.is_layer else f"{model.definition}\n\n"
        call = [line.format(**fields) for line in steps]
        if self.deploys:
            call += predictor_lines(
                self.case, model.arguments, listed(specs), self.environments, self.has_fluid
            )
        if self.has_fluid and any("{full_graph}" in line for line in steps):
            call[:0] = _FULL_GRAPH_OPTION
        return "\n".join([model.preparation, "", "", definition, *call])

    @cached_property
    def _arguments(self) -> list[str]:
        return model_source(self.case.job, self.source.as_layer).arguments

    def _is_read(self, name: str) -> bool:
        return bool(re.search(rf"\b{name}\b(?!=)", self.case.code))

    @cached_property
    def _inlined(self) -> dict[str, str]:
        """The array for each input that is written where it is loaded. NumPy has none for bfloat16."""
        inputs = {name: self.case.inputs[name] for name in self.case.loaded}
        return {
            name: x.seeded.source if x.seeded else array_source(x.values, longest=1)
            for name, x in inputs.items()
            if not (self.builds_program or x.strided or x.dtype is DType.bfloat16)
        }

    def _declared(self, name: str, x: Input) -> list[str]:
        lines = [
            self.source.input.format(name=name, shape=list(x.declared_shape), dtype=x.as_sent.dtype.name)
        ]
        if x.dtype is DType.bfloat16:
            lines[:0] = comment(f"{name} is bfloat16, which is fed as its bits: {data_source(x.values)}")
        return [*lines, f"{name}.stop_gradient = False"] if x.grad else lines

    @cached_property
    def _outputs_of_the_reference(self) -> list[Output]:
        """A report holds flat arrays, so the program runs once more to show how they nest and which are tensors."""
        job = plainest(self.case.job)
        probe = f"{eager_source(job)}\nfrom {__name__} import outputs_in\nout = list(outputs_in(out))"
        with using(self.expected.backend), contract.interpretation():
            *_, report = execute(conformance.reference, job._replace(code=probe))
        fields = [unpack(packed).item() for packed in report.outputs or ()]
        return list(map(Output, fields[::3], fields[1::3], fields[2::3]))


def input_source(x: Input) -> str:
    """Source for the array that Paddle is given."""
    return x.seeded.source if x.seeded else array_source(x.as_sent)


def listed(sources: Sequence[str]) -> str:
    return f"[{', '.join(sources)}]"


def outputs_in(value: Any, source: str = "out") -> Iterator[Output]:
    if isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from outputs_in(item, f"{source}[{index}]")
    else:
        yield Output(source, isinstance(value, conformance.reference.Tensor), isinstance(value, np.ndarray))


def _total(tensors: Sequence[str]) -> str:
    total = " + ".join(f"{tensor}.sum()" for tensor in tensors)
    return f"({total})" if len(tensors) > 1 else total


def _parameter_lines(name: str, x: Input) -> list[str]:
    lines = [
        f'{name} = paddle.create_parameter({list(x.shape)}, "{x.as_sent.dtype.name}")',
        f"{name}.set_value({input_source(x)})",
    ]
    return lines if x.grad else [*lines, f"{name}.stop_gradient = True"]


def _tensor_lines(name: str, x: Input, arrays_only: bool) -> list[str]:
    values = x.values.T if x.strided else x.values
    is_bfloat16 = x.dtype is DType.bfloat16
    if is_bfloat16:  # Before 2.5, to_tensor spoils the values that it converts to bfloat16.
        values = values.astype("float32")
    if x.seeded:  # It is never of bfloat16.
        arguments = [x.seeded.source + (".T.copy()" if x.strided else "")]
    else:
        arguments = _data_arguments(values, arrays_only)
    is_flagged_later = x.strided or is_bfloat16 or arrays_only
    if x.grad and not is_flagged_later:
        arguments.append("stop_gradient=False")
    lines = [f"{name} = paddle.to_tensor({', '.join(arguments)})"]
    if is_bfloat16:
        lines[0] += ".astype(paddle.bfloat16)"
    if x.strided:
        view = f"paddle.transpose({name}, {list(reversed(range(x.ndim)))})"
        lines.append(f"{name} = {view}{'.detach()' if x.grad else ''}  # not contiguous")
    if x.grad and is_flagged_later:
        lines.append(f"{name}.stop_gradient = False")
    return lines


def _data_arguments(values: Values, arrays_only: bool) -> list[str]:
    data = data_source(values)
    # Before 2.5, a number would become a vector.
    if arrays_only or not values.ndim or data.startswith("np."):
        return [array_source(values)]
    return [data] if values.dtype.name in _INFERRED_DTYPES else [data, f'dtype="{values.dtype.name}"']


def weights_source(weights: Values, output: str | None) -> str:
    """Releases differ in the shape of a single number, so its weight takes that of the `output`."""
    if output and weights.size == 1:
        return (
            f'np.full({output}.shape, {elements_source(weights.reshape(()))}, dtype="{weights.dtype.name}")'
        )
    return array_source(weights)
