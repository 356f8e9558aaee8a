"""Puts the recorder between a script and each function, method, layer and optimizer of a release."""

from __future__ import annotations

import sys
from contextlib import contextmanager, suppress
from functools import partial, wraps
from types import FrameType
from typing import Any, Callable, Dict, Iterator, Optional, Tuple
from weakref import WeakKeyDictionary

from conformance.nested import instances_in
from conformance.worker.recording import surface
from conformance.worker.recording.calls import (
    Backward,
    Construction,
    FunctionCall,
    Invocation,
    SchedulerSteps,
    Unseen,
)
from conformance.worker.recording.capture import Capture, dtype_name, parameter_names
from conformance.worker.recording.objects import Objects, is_paddles
from conformance.worker.recording.recorder import Recorder, Settings, Subject
from conformance.worker.recording.surface import Slot
from conformance.worker.recording.training import Training

Args = Tuple[Any, ...]
Keywords = Dict[str, Any]
# Takes the API, the original function and the arguments of a call. With None, the call is not recorded.
SubjectOf = Callable[[str, Any, Args, Keywords], Optional[Subject]]

_RECURRENT = ("SimpleRNN", "LSTM", "GRU")  # They have layers within them, but call a kernel of their own.
# These are judged whole, and so is each call within them.
_COMPOSITE = ("MultiHeadAttention", "TransformerEncoderLayer", "TransformerDecoderLayer")
_MOST_SCHEDULED_STEPS = 4096
_NO_REPLAY = "its steps cannot be taken again"
_INHERITED = object()


class Hooks:
    """The wrappers around one release's functions and classes."""

    def __init__(self, paddle: Any, settings: Settings) -> None:
        self._paddle = paddle
        self._known = frozenset(settings.apis)
        self._objects = Objects()
        self._recorder = Recorder(paddle, settings, self._objects.constructor_of)
        self._trainings: WeakKeyDictionary[Any, Training] = WeakKeyDictionary()
        self._lifts = 0
        self._patches: list[tuple[Any, str, Any, Any]] = []  # an owner, a name, the original and the wrapper

    def install(self) -> None:
        """All wrappers are made before any is set, so that none wraps another."""
        self._wrap_functions()
        for slot in filter(None, map(surface.slot, surface.BACKWARD)):
            self._patch(slot, self._wrapper(slot, self._backward))
        for slot in surface.kernels():
            self._patch(slot, self._wrapper(slot, _kernel, by_model_only=True))
        self._wrap_classes()
        self._set(wrapped=True)
        for path, (api, reason) in surface.OPAQUE.items():
            if opaque := surface.slot(path):
                setattr(opaque.owner, opaque.name, self._opaque(opaque.value, api, reason))
        self._paddle.jit.to_static = self._lifted()(self._paddle.jit.to_static)

    def _wrap_functions(self) -> None:
        wrappers: dict[int, Any] = {}
        for slot in [*surface.functions(self._known), *surface.methods(self._known)]:
            wrapper = self._wrapper(slot, self._function, by_model_only=True)
            wrappers.setdefault(id(slot.value), wrapper)
            self._patch(slot, wrapper)
        patched = {(id(owner), name) for owner, name, _, _ in self._patches}
        for module in surface.importers():
            for name, value in list(vars(module).items()):
                if id(value) in wrappers and (id(module), name) not in patched:
                    self._patch(Slot("", module, name), wrappers[id(value)])
        for name in surface.PROPERTIES:
            if found := surface.slot(f"paddle.Tensor.{name}"):
                read = self._wrapper(found, self._function, True, found.value.fget)
                self._patch(found, property(read))

    def _wrap_classes(self) -> None:
        paddle = self._paddle
        uses = [
            (paddle.nn.Layer, ["forward"], self._forward),
            (paddle.optimizer.Optimizer, ["step", "minimize"], self._optimizer_step),
            (paddle.optimizer.lr.LRScheduler, ["step"], self._scheduler_step),
        ]
        seen = {paddle.optimizer.Optimizer, paddle.optimizer.lr.LRScheduler}
        for namespace in ("paddle.nn", "paddle.optimizer", "paddle.optimizer.lr", "paddle.regularizer"):
            for api, module, name in surface.classes(namespace):
                definition = getattr(module, name)
                if definition in seen:
                    continue
                seen.add(definition)
                self._patch(Slot(api, definition, "__init__"), self._constructor(api, definition.__init__))
                for base, methods, subject_of in uses:
                    for method in methods if issubclass(definition, base) else ():
                        slot = Slot(api, definition, method)
                        self._patch(slot, self._wrapper(slot, subject_of))

    def _patch(self, slot: Slot, wrapper: Any) -> None:
        self._patches.append((slot.owner, slot.name, vars(slot.owner).get(slot.name, _INHERITED), wrapper))

    def _set(self, wrapped: bool) -> None:
        """What the script has patched in the meantime stays as it is."""
        for owner, name, original, wrapper in self._patches:
            old, new = (original, wrapper) if wrapped else (wrapper, original)
            if vars(owner).get(name, _INHERITED) is not old:
                continue
            if new is _INHERITED:
                delattr(owner, name)
            else:
                setattr(owner, name, new)

    @contextmanager
    def _lifted(self) -> Iterator[None]:
        """`paddle.jit` tells Paddle's functions from the user's by their identity, so it must get the originals."""
        self._lifts += 1
        if self._lifts == 1:
            self._set(wrapped=False)
        try:
            yield
        finally:
            self._lifts -= 1
            if not self._lifts:
                self._set(wrapped=True)

    def _wrapper(
        self, slot: Slot, subject_of: SubjectOf, by_model_only: bool = False, function: Any = None
    ) -> Callable[..., Any]:
        recorder, function = self._recorder, function or slot.value

        @wraps(function)
        def wrapper(*args: Any, **keywords: Any) -> Any:
            if not (recorder.is_listening and self._paddle.in_dynamic_mode()):
                return function(*args, **keywords)
            caller = sys._getframe(1)
            if by_model_only and not surface.is_part_of_model(caller.f_globals.get("__name__", "")):
                with recorder.inside():
                    return function(*args, **keywords)
            with recorder.inside():
                subject = subject_of(slot.api, function, args, keywords)
            if subject is None:
                return function(*args, **keywords)
            return recorder.observe(subject, partial(function, *args, **keywords), caller)

        return wrapper

    def _opaque(self, function: Any, api: str, reason: str) -> Callable[..., Any]:
        @wraps(function)
        def wrapper(*args: Any, **keywords: Any) -> Any:
            def make_call() -> Any:
                with self._lifted():
                    return function(*args, **keywords)

            if not self._recorder.is_listening:
                return function(*args, **keywords)
            subject = Subject(lambda _: Unseen(Invocation(api), reason), [args, *keywords.values()])
            return self._recorder.observe(subject, make_call, sys._getframe(1))

        return wrapper

    def _constructor(self, api: str, initialize: Any) -> Callable[..., None]:
        @wraps(initialize)
        def wrapper(instance: Any, /, *args: Any, **keywords: Any) -> None:
            self._construct(api, initialize, instance, args, keywords, sys._getframe(1))

        return wrapper

    def _construct(
        self, api: str, initialize: Any, instance: Any, args: Args, keywords: Keywords, caller: FrameType
    ) -> None:
        """An object within another is remembered too. Of several constructors, the outermost returns last."""
        recorder, names = self._recorder, parameter_names(initialize)[1:]
        make = partial(initialize, instance, *args, **keywords)
        constructor = training = None
        with recorder.inside(), suppress(Exception):  # Paddle will say what is wrong with the arguments.
            if isinstance(instance, self._paddle.optimizer.Optimizer):
                training = Training(recorder.capture, api, {**dict(zip(names, args)), **keywords})
            else:
                constructor = recorder.capture.with_values().invocation(api, args, keywords, names)
        if recorder.is_listening:
            describe = partial(_construction, api, args, keywords, names)
            recorder.observe(Subject(describe), make, caller)
        else:
            make()
        with recorder.inside():
            if training:
                self._trainings[instance] = training
            elif constructor:
                self._objects.remember(instance, constructor)

    def _function(self, api: str, function: Any, args: Args, keywords: Keywords) -> Subject | None:
        """A function that is given a layer, as the loop of an old `RNN` is, is looked into."""
        arguments = [args, *keywords.values()]
        if instances_in(arguments, self._paddle.nn.Layer):
            return None
        default_dtype = dtype_name(self._paddle.get_default_dtype())
        names = parameter_names(function)
        if api.endswith("__"):  # An operator has no keywords, and a reflected one swaps its operands.
            names = ()
        if reason := _casting():
            return Subject(lambda _: Unseen(Invocation(api), reason), arguments)

        def describe(capture: Capture) -> FunctionCall:
            return FunctionCall(capture.invocation(api, args, keywords, names), default_dtype)

        if api.endswith("__setitem__"):
            return Subject(describe, arguments, lambda _: args[0], writes=True)
        writes = (api.endswith("_") and not api.endswith("__")) or "out" in keywords or "inplace" in keywords
        return Subject(describe, arguments, writes=writes)

    def _forward(self, api: str, _: Any, args: Args, keywords: Keywords) -> Subject | None:
        """A layer that cannot be made again is looked into, and the calls within it are recorded."""
        layer, inputs, objects = args[0], args[1:], self._objects
        name, made = api.rpartition(".")[2], objects.made(layer)
        is_composite = name in _COMPOSITE
        if not made or made.constructor.api != api or _casting():
            return None
        is_container = layer._sub_layers and not (is_composite or name in _RECURRENT)
        if is_container or not objects.is_as_made(layer):
            return None
        members = objects.tensors_of(layer)

        def results(returned: Any) -> Any:
            objects.accept_options(layer)
            return [returned, *(member for member in members if member.stop_gradient)]

        describe = partial(
            objects.layer_call, layer=layer, args=inputs, keywords=keywords, is_composite=is_composite
        )
        return Subject(describe, [inputs, *keywords.values(), *members], results, is_transparent=is_composite)

    def _backward(self, api: str, _: Any, args: Args, keywords: Keywords) -> Subject:
        """The hooks and the `PyLayer`s of the script run within it."""
        outputs = args[0] if args else keywords.get("outputs", keywords.get("tensors"))

        def describe(capture: Capture) -> Backward:
            return Backward(capture.invocation(api, [outputs], {}))

        self._recorder.note_backward(outputs)
        return Subject(describe, outputs, _nothing, is_transparent=True)

    def _optimizer_step(self, api: str, method: Any, args: Args, keywords: Keywords) -> Subject:
        optimizer = args[0]
        self._recorder.note_step()
        training = self._trainings.get(optimizer)
        if training and is_paddles(optimizer) and not api.endswith(".LBFGS"):
            with suppress(Exception):  # A fault of ours must not end the script.
                training.note_step(optimizer, minimizes=method.__name__ == "minimize")
                if (steps := training.steps).parameters:
                    return Subject(lambda _: steps, results=_nothing)
        unseen = Unseen(Invocation(api), _NO_REPLAY)
        return Subject(lambda _: unseen, results=_nothing, is_transparent=api.endswith(".LBFGS"))

    def _scheduler_step(self, api: str, _: Any, args: Args, keywords: Keywords) -> Subject:
        scheduler = args[0]
        constructor = self._objects.constructor_of(scheduler)
        if len(args) > 1 or keywords or not constructor or not is_paddles(scheduler):
            return Subject(lambda _: Unseen(Invocation(api), _NO_REPLAY))
        taken = min(max(scheduler.last_epoch + 1, 1), _MOST_SCHEDULED_STEPS)
        # Powers of two keep the samples few.
        steps = SchedulerSteps(constructor, 1 << (taken.bit_length() - 1))
        return Subject(lambda _: steps)


def _nothing(returned: Any) -> tuple[()]:
    return ()


def _kernel(api: str, _: Any, args: Args, keywords: Keywords) -> Subject:
    return Subject(lambda _: Unseen(Invocation(api), "it is no public API"), args)


def _construction(api: str, args: Args, keywords: Keywords, names: Any, capture: Capture) -> Construction:
    return Construction(capture.invocation(api, args, keywords, names))


def _casting() -> str:
    """Says why no call can be judged now, if `auto_cast` is at work."""
    paddle = sys.modules["paddle"]
    framework = paddle.base.framework if hasattr(paddle, "base") else paddle.fluid.framework
    tracer = framework._dygraph_tracer()
    level = str(getattr(tracer, "_amp_level", "O0"))
    is_on = getattr(tracer, "_enable_autocast", False) or not level.endswith("0")
    return "auto_cast chooses its dtypes" if is_on else ""
