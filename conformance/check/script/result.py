"""What one run of a user's script gave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from conformance.check.script.stdout import Stdout
from conformance.judge.refusals import normalize_message
from conformance.worker.script import NATIVE_EXIT

# With `NATIVE_EXIT`, these are the values of `ScriptResult.error` that name no exception.
NOT_RUN = "not run"
KILLED = "killed"
TIMED_OUT = "timed out"
CUT_OFF = "cut off"


@dataclass(frozen=True)
class ScriptResult:
    """What a script printed and how it ended, in one run on a release or on the reference.

    The script's process writes all but `stdout` to a JSON file, under the names of these fields.
    """

    stdout: Stdout
    error: str = ""  # the type of the exception, or one of the values above; empty if the script finished
    message: str = ""
    line: int = 0  # of the script, where the exception was raised
    failed_import: str | None = None
    raised_by_script: bool = False
    passed_through_paddle: bool = False  # whether the traceback has a frame of Paddle's Python code
    numpy_version: str = ""

    # Only a run of the variant `ARRAYS` tells these.
    array_dtypes: Mapping[str, str] = field(default_factory=dict)
    input_checksum: int = 0  # of the NumPy arrays that went into Paddle

    # Only the reference tells the rest.
    skip_reason: str = ""  # why its run proves nothing
    may_refuse: str | None = None  # why the contract allows a release to raise
    tensor_dtypes: Sequence[str] = ()  # of all the tensors that were made
    made_choices: bool = False  # whether this sample read the contract otherwise than the usual run
    has_open_elements: bool = False
    has_validators: bool = False  # whether an op has more valid answers than can be tried in turn

    @property
    def finished(self) -> bool:
        return not self.error

    @property
    def exception(self) -> str:
        """The exception as a worker would report it."""
        return f"{self.error}: {self.message}"

    @property
    def outcome(self) -> str:
        """How the run ended, in words for the user."""
        if self.finished:
            return "finishes"
        if self.error == "SystemExit":
            return f"exits with {self.message}"
        if self.error == CUT_OFF:
            return f"is cut off after {self.message}"
        if self.error == NATIVE_EXIT:
            return f"native code ends the process with status {self.message}"
        text = normalize_message(self.exception).removesuffix(": ")
        return f"line {self.line}: {text}" if self.line else text

    @property
    def missing_module(self) -> str:
        """The top-level module that was not found, unless it is Paddle."""
        module = (self.failed_import or "").partition(".")[0]
        return module if self.error == "ModuleNotFoundError" and module != "paddle" else ""

    @property
    def fails_own_check(self) -> bool:
        """Whether the script itself found a result wrong."""
        by_numpy_testing = self.message.lstrip().startswith(("Not equal", "Arrays are not", "Items are not"))
        if self.error == "AssertionError":
            return self.raised_by_script or by_numpy_testing
        return self.error == "SystemExit"
