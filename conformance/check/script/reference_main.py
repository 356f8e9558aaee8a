"""Runs a user's script with the reference in the place of `paddle`.

An error bound takes many runs, and importing the reference costs more than most scripts do. So this is a server
that forks for each run. It reads a request as a line of JSON, and answers with two lines: the process id of the
run, and later its exit status.
"""

import json
import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

import conformance.reference
from conformance.judge.noise import Noisy
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.reference.dtypes import DType
from conformance.reference.modules import MODULES, missing_names
from conformance.reference.tensor import Tensor
from conformance.worker.process import die_with_parent
from conformance.worker.script import Launch, run_script, write_result

_CONTROL_FLOW = (StopIteration, GeneratorExit, SystemExit)


class Request(NamedTuple):
    """One run, as `ScriptRunner.on_reference` asks for it. The last two fields are paths."""

    launch: Launch
    interpretation: int
    noise: str | None
    stdout: str
    stderr: str


class _Observer:
    """Watches the script for the dtypes that it uses, and for signs that it takes another way than on Paddle."""

    def __init__(self, script: str) -> None:
        self._script = script
        self.exceptions: dict[int, BaseException] = {}  # by id, since each is seen once in every frame
        self.dtypes: set[DType] = set()

    def start(self) -> None:
        make_tensor = Tensor.__init__

        def make_and_note(tensor: Tensor, *args: Any, **kwargs: Any) -> None:
            make_tensor(tensor, *args, **kwargs)
            self.dtypes.add(tensor.dtype)

        for method in ("numpy", "tolist", "item", "__repr__"):
            setattr(Tensor, method, _noting_random_values(getattr(Tensor, method)))
        Tensor.__init__ = make_and_note  # type: ignore[method-assign, assignment]
        missing_names.clear()
        sys.settrace(self._trace)

    def stop(self) -> None:
        sys.settrace(None)

    def _trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception":
            _, exception, _ = argument
            if not isinstance(exception, _CONTROL_FLOW):
                self.exceptions[id(exception)] = exception
        frame.f_trace_lines = False
        return self._trace if frame.f_code.co_filename == self._script else None


def _noting_random_values(read: Callable[..., Any]) -> Callable[..., Any]:
    """A script may print initial weights that it never computes with."""

    def noting(tensor: Tensor, *args: Any) -> Any:
        if tensor.storage.is_drawn:
            contract.unspecified("weights that were drawn at random")
        return read(tensor, *args)

    return noting


def main() -> None:
    die_with_parent()
    sys.modules.update(MODULES)
    vars(conformance.reference)["__version__"] = conformance.reference.CONTRACT
    for line in sys.stdin:
        launch, *rest = json.loads(line)
        request = Request(Launch(*launch), *rest)
        pid = os.fork()
        if pid == 0:
            _detach(request)
            _run(request)
            return  # The child exits as a script does, with its threads joined and its exit handlers run.
        _, wait_status = os.waitpid(pid, 0)
        print(os.waitstatus_to_exitcode(wait_status), flush=True)


def _detach(request: Request) -> None:
    """Gives the child a session and streams of its own. Only then is the host told of it."""
    os.setsid()
    replies = os.dup(1)
    streams = [(os.devnull, "rb"), (request.stdout, "wb"), (request.stderr, "wb")]
    for descriptor, (path, mode) in enumerate(streams):
        with open(path, mode) as file:
            os.dup2(file.fileno(), descriptor)
    os.write(replies, f"{os.getpid()}\n".encode())
    os.close(replies)


def _run(request: Request) -> None:
    backend = Noisy(DType(request.noise), request.interpretation) if request.noise else NumPy()
    observer = _Observer(request.launch.script)
    with using(backend), contract.interpretation(request.interpretation) as interpretation:
        observer.start()
        result = run_script(request.launch)
        observer.stop()
    uncaught = 1 if "line" in result else 0
    if missing_names:
        result["skip_reason"] = f"it has no {missing_names[0]}"
    elif len(observer.exceptions) > uncaught:
        result["skip_reason"] = "the script catches an exception"
    elif interpretation.has_random_results:
        result["skip_reason"] = "the script draws random numbers"
    elif interpretation.unspecified:
        result["skip_reason"] = f"the contract leaves a result open ({interpretation.unspecified})"
    result.update(
        may_refuse=interpretation.may_refuse,
        tensor_dtypes=sorted(observer.dtypes),
        made_choices=bool(interpretation.choices),
        has_open_elements=bool(interpretation.open_elements),
        has_validators=bool(interpretation.validators),
    )
    write_result(result, request.launch.result)


if __name__ == "__main__":
    main()
