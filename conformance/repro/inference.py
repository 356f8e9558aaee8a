"""The lines of a repro that save `model` and run it in a Predictor, as `worker/inference.py` does."""

from collections.abc import Iterator, Sequence

from conformance.generate.case import Case
from conformance.record.schema import Environment
from conformance.repro.layout import comment
from conformance.worker.inference import NEED_A_FOLDER, needs_parameter
from conformance.worker.modes import Mode


def predictor_lines(
    case: Case, arguments: Sequence[str], specs: str, environments: Sequence[Environment], has_fluid: bool
) -> Iterator[str]:
    """They leave a list of arrays in `out`, on each of the `environments`."""
    if not case.parameters and any(needs_parameter(environment.paddle) for environment in environments):
        yield 'model.unused = paddle.create_parameter([1], "float32")  # The Predictor of 3.0 needs one.'
    yield 'path = tempfile.mkdtemp() + "/model"'
    yield f"paddle.jit.save(model, path, {specs})"
    yield 'graph = path + (".json" if os.path.exists(path + ".json") else ".pdmodel")'
    yield 'params = path + ".pdiparams" if os.path.exists(path + ".pdiparams") else ""'
    yield "config = paddle.inference.Config(graph, params)"
    if not case.parameters and any(
        environment.paddle.startswith(NEED_A_FOLDER) for environment in environments
    ):
        yield "# These releases take a model without parameters only as a folder."
        yield f"if not params and paddle.__version__.startswith({NEED_A_FOLDER!r}):"
        yield '    os.rename(graph, os.path.dirname(path) + "/__model__")'
        yield "    config = paddle.inference.Config(os.path.dirname(path))"
    yield from _onednn_switch(case.mode, environments[0].processor, has_fluid)
    yield "predictor = paddle.inference.create_predictor(config)"
    for prefix in ["other_", ""] if case.other_arguments else [""]:
        for name in arguments:
            yield f'predictor.get_input_handle("{name}").copy_from_cpu({prefix}{name})'
        yield "predictor.run()"
    yield "out = [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]"


def _onednn_switch(mode: Mode, features: Sequence[str] | None, has_fluid: bool) -> list[str]:
    if mode is Mode.ONEDNN:
        note = (
            comment(f"oneDNN picks kernels by the processor, which had {', '.join(features)}.")
            if features
            else []
        )
        return [*note, "config.enable_mkldnn()"]
    if has_fluid:  # The switch came with the release that dropped `paddle.fluid`.
        return ['if hasattr(config, "disable_mkldnn"):', "    config.disable_mkldnn()"]
    return ["config.disable_mkldnn()"]
