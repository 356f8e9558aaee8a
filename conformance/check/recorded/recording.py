"""What the recorder saw of a script on one release, as the host reads it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from conformance.worker.recording import journal
from conformance.worker.recording.calls import Construction, LayerCall, RecordedCall
from conformance.worker.recording.journal import Event, Journal, Place


@dataclass(eq=False)
class Form:
    """The calls of one outline on one line, in one release's run."""

    call: RecordedCall  # the first, without the elements of its tensors
    outline: str
    place: Place
    script_line: int
    is_direct: bool  # whether the user's code made the call, and not a layer of Paddle's
    first: int = 0  # the number of the first call
    count: int = 0
    is_differentiated: bool = False  # whether a backward pass went through it

    @property
    def is_composite(self) -> bool:
        return isinstance(self.call, LayerCall) and self.call.is_composite

    @property
    def is_counted(self) -> bool:
        """A constructor is judged with its object, and the calls within a composite layer count in its place."""
        return not (self.is_composite or isinstance(self.call, Construction))


class Occurrence(NamedTuple):
    """One call of a form."""

    form: Form
    number: int


@dataclass(eq=False)
class Sample:
    """A call whose arguments were kept. They stay on disk until they are needed."""

    recording: "Recording"
    form: Form
    number: int
    variant: str

    def load(self) -> RecordedCall:
        return self.recording.journal.call(self.number)

    @property
    def has_returned(self) -> bool:
        """Whether the call gave a result in the script."""
        return self.number not in self.recording.errors and self.number not in self.recording.unfinished


@dataclass
class Recording:
    """One release's run. It is empty if the script did not get to call Paddle."""

    release: str
    journal: Journal
    forms: list[Form] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    calls: int = 0  # counted or not
    errors: dict[int, tuple[Occurrence, str]] = field(default_factory=dict)  # by the number of the call
    unfinished: dict[int, Occurrence] = field(default_factory=dict)  # likewise
    printed_before_training: int | None = None  # in bytes, if an optimizer took a step
    cut_off: str = ""  # the limit that ended the run

    @classmethod
    def read(cls, release: str, folder: Path) -> "Recording":
        recording = cls(release, Journal(folder))
        for event in recording.journal.events():
            recording._take(event)
        return recording

    def last_call(self, exception: str) -> Occurrence | None:
        """The innermost call that raised this exception, or else in which the process died."""
        if self.cut_off:
            return None
        raising = (call for call, error in self.errors.values() if error == exception)
        return max(raising, key=_number, default=None) or max(
            self.unfinished.values(), key=_number, default=None
        )

    def goes_past(self, form: Form) -> bool:
        """Whether this run has made calls like those of another's form, and all of them have returned."""
        failed = [*(call for call, _ in self.errors.values()), *self.unfinished.values()]
        alike = [own for own in self.forms if (own.call.api, own.place) == (form.call.api, form.place)]
        return bool(alike) and not any(call.form in alike for call in failed)

    def forget_failure(self, exception: str) -> None:
        """Drops the sample of the call that ended the run, where the recording itself has caused that."""
        if last := self.last_call(exception):
            self.samples = [sample for sample in self.samples if sample.number != last.number]

    def _take(self, event: Event) -> None:
        match event:
            case journal.Form():
                self.forms.append(Form(*event))
            case journal.Called(number, position):
                form = self.forms[position]
                form.first, form.count = form.first or number, form.count + 1
                self.calls = number
                self.unfinished[number] = Occurrence(form, number)
            case journal.Ended(number, error):
                call = self.unfinished.pop(number)
                if error:
                    self.errors[number] = call, error
            case journal.Sampled(number, position, variant):
                self.samples.append(Sample(self, self.forms[position], number, variant))
            case journal.Differentiated(positions):
                for position in positions:
                    self.forms[position].is_differentiated = True
            case journal.TrainingBegan(printed):
                self.printed_before_training = printed
            case journal.CutOff(reason):
                self.cut_off = reason


def _number(call: Occurrence) -> int:
    return call.number
