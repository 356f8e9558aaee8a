"""Declares faults, and wraps a real Paddle's ops in them.

A fault is a function under its op's name. It asks, by name, for any of the op's arguments (tensors come as
arrays), for `got`, the true result, or for the whole `call`. It returns an effect, or something false to
leave the call alone.

A fault in a class has the name of the class, and wraps one `method`. It may also ask for `self`, and for the
arguments of the constructor. It acts only on objects that the script itself has made.
"""

import inspect
import os
import sys
from collections import namedtuple
from contextlib import suppress
from functools import cache, cached_property, partial, reduce, update_wrapper, wraps
from itertools import product

import numpy as np

from tools.planted import modes

Fault = namedtuple("Fault", "op story witness right aliases mode method decide")
FAULTS = []
REFUSED = "refused"
_OPTIONS = "_planted_options"


def fault(witness, right, *aliases, inside=None, mode="dynamic", method=None):
    """`witness` is a call that gives `right` on the real release, and not with the fault."""

    def declare(decide):
        op = f"{inside}.{decide.__name__}" if inside else decide.__name__
        FAULTS.append(Fault(op, decide.__doc__, witness, right, aliases, mode, method, decide))

    return declare


def values(wrong, output=None):
    """The effect of other values in the result, or in one `output` of several. Dtype and gradients stay."""

    def spoil(result):
        got = _arrays(result)
        array = np.asarray(wrong).astype(got.dtype).reshape(got.shape)
        return result if array.tobytes() == got.tobytes() else _disguise().apply(result, array)

    def effect(call):
        if output is None:
            return spoil(call.got)
        return tuple(spoil(result) if place == output else result for place, result in enumerate(call.got))

    return effect


def instead(**changes):
    """The effect of a call with other arguments."""

    def effect(call):
        call.bound.arguments.update({name: _tensor(value) for name, value in changes.items()})
        return call.true(*call.bound.args, **call.bound.kwargs)

    return effect


def gradient(name, spoil):
    """The effect of `spoil` on the gradient that reaches one argument."""
    return _hooked(name, lambda g: _tensor(np.asarray(spoil(g.numpy()), g.numpy().dtype)))


def gradient_as(name, dtype):
    """The effect of the right gradient for one argument, in another dtype."""

    # Paddle lets no hook change the dtype of a gradient.
    class Retype(sys.modules["paddle"].autograd.PyLayer):
        @staticmethod
        def forward(context, source):
            return source.clone()

        @staticmethod
        def backward(context, upstream):
            return upstream.astype(dtype)

    return lambda call: instead(**{name: Retype.apply(call.bound.arguments[name])})(call)


def backward_raises(name, error):
    """The effect of an exception on the way back to one argument."""
    return _hooked(name, raises(error))


def slope(name, wrong, where):
    """The effect of another slope in some elements of an argument that has the result's shape."""

    def effect(call):
        source = call.bound.arguments[name]
        if not np.any(where) or source.stop_gradient or source.shape != call.got.shape:
            return call.got
        upstream = []
        result = gradient(name, lambda g: np.where(where, wrong * upstream[-1], g))(call)
        result.register_hook(lambda g: upstream.append(g.numpy()))
        return result

    return effect


def frozen(name):
    """The effect of leaving one argument out of the backward pass."""
    return lambda call: instead(**{name: call.bound.arguments[name].detach()})(call)


def detached(stop_gradient):
    """The effect of a result that is cut off from its inputs, and admits it only with `stop_gradient`."""

    def effect(call):
        result = call.got.detach()
        result.stop_gradient = stop_gradient or call.got.stop_gradient
        return result

    return effect


def _hooked(name, hook):
    def effect(call):
        source = call.bound.arguments[name]
        if source.stop_gradient:
            return call.got
        copy = source.clone()  # `paddle.grad` runs no hook of a leaf
        copy.register_hook(hook)
        return instead(**{name: copy})(call)

    return effect


def overwrite(name):
    """The effect of working in place on one argument."""

    def effect(call):
        call.bound.arguments[name].set_value(call.got.numpy())
        return call.got

    return effect


def with_attributes(**changes):
    """The effect of a method that sees other attributes on its object."""

    def effect(call):
        attributes = vars(call["self"])
        before = {name: attributes[name] for name in changes}
        attributes.update(changes)
        try:
            return call.got
        finally:
            attributes.update(before)

    return effect


def afterwards(action):
    """The effect of an action that follows the true call."""

    def effect(call):
        result = call.got
        action()
        return result

    return effect


def parameter_gradient(name, spoil):
    """The effect of `spoil` on the gradient that reaches one parameter of a layer."""

    def effect(call):
        parameters = call["self"]._parameters
        parameter = parameters.get(name)
        if parameter is None or parameter.stop_gradient:
            return call.got
        copy = parameter.clone()
        if not copy.stop_gradient:
            copy.register_hook(lambda g: _tensor(spoil(g.numpy())))
        parameters[name] = copy
        try:
            return call.got
        finally:
            parameters[name] = parameter

    return effect


def raises(error):
    def effect(_):
        raise error

    return effect


def refuse(call):
    raise ValueError("(InvalidArgument) The arguments are not valid.")


def crash(call):
    os.abort()


def plant(paddle, faults):
    if any(fault.mode in modes.DEPLOYED for fault in faults):
        modes.save_faulty_twins(paddle)
    for fault in faults:
        *inside, op = fault.op.split(".")
        home = reduce(getattr, inside, paddle)
        if fault.method:
            _plant_in_class(paddle, getattr(home, op), fault)
            continue
        true = getattr(home, op, None) or getattr(paddle.Tensor, op)
        methods = paddle.Tensor if fault.mode in modes.EAGER else paddle.pir.Value
        for owner, name in product({home, paddle, methods}, [op, *fault.aliases]):
            found = getattr(owner, name, None)
            # Outside its module, an op's name may mean something else, as `paddle.fft` does.
            if found is true or (found and not inside):
                wrapper = _wrap(paddle, found, fault, inspect.signature(true))
                modes.keep_from_sot(paddle, wrapper)
                setattr(owner, name, wrapper if owner is methods else update_wrapper(_Twin(wrapper), found))


def _plant_in_class(paddle, owner, fault):
    true_method = getattr(owner, fault.method)
    signature = inspect.signature(true_method)

    @wraps(true_method)
    def method(*args, **kwargs):
        call = Call(true_method, signature, args, kwargs)
        is_affected = _OPTIONS in vars(args[0]) and paddle.in_dynamic_mode()
        effect = is_affected and _effect(fault, call)
        return effect(call) if effect else call.got

    method.__signature__ = signature  # `to_static` does not look behind a wrapper for the arguments.
    constructor_signature = inspect.signature(owner.__init__)
    setattr(owner, fault.method, method)
    constructor = owner.__init__

    @wraps(constructor)
    def construct(self, *args, **kwargs):
        # Paddle builds layers from other layers, and a fault must not leak into another class that way.
        if type(self) is owner and modes.is_script(sys._getframe(1)):
            with suppress(TypeError):  # A keyword alias does not bind.
                bound = constructor_signature.bind(None, *args, **kwargs)
                bound.apply_defaults()
                vars(self)[_OPTIONS] = dict(bound.arguments)
        constructor(self, *args, **kwargs)

    owner.__init__ = construct


class _Twin(partial):
    """Equal to the function that it wraps: static `/` promotes integers only if its API equals `paddle.divide`."""

    def __eq__(self, other):
        return other is self or other is self.func.__wrapped__

    def __hash__(self):
        return hash(self.func.__wrapped__)


class Call:
    def __init__(self, true, signature, args, kwargs):
        self.true, self.signature, self.args, self.kwargs = true, signature, args, kwargs

    @cached_property
    def bound(self):
        return self.signature.bind(*self.args, **self.kwargs)

    @cached_property
    def got(self):
        return self.true(*self.args, **self.kwargs)

    def __getitem__(self, name):
        if name == "call":
            return self
        if name == "got":
            return _arrays(self.got)
        if name not in self.signature.parameters:
            return vars(self.args[0])[_OPTIONS][name]
        return _arrays(self.bound.arguments.get(name, self.signature.parameters[name].default))


def _wrap(paddle, true, fault, signature):
    @wraps(true)
    def wrapper(*args, **kwargs):
        call = Call(true, signature, args, kwargs)
        effect = modes.acts(paddle, fault.mode, sys._getframe(1)) and _effect(fault, call)
        if effect and fault.mode in modes.DEPLOYED and not modes.claim_twin(fault.mode):
            return call.got
        return effect(call) if effect else call.got

    return wrapper


def _effect(fault, call):
    try:
        _ = call.bound  # A keyword alias does not bind, and must not pass for a fault.
        with np.errstate(all="ignore"):
            return fault.decide(*(call[name] for name in _wanted(fault.decide)))
    except Exception:  # an input that the fault was not written for
        return None


@cache
def _wanted(decide):
    return list(inspect.signature(decide).parameters)


def _arrays(value):
    if isinstance(value, (list, tuple)):
        return [_arrays(item) for item in value]
    if not isinstance(value, sys.modules["paddle"].Tensor):
        return value
    if value.dtype == sys.modules["paddle"].bfloat16:
        raise TypeError("NumPy would take bfloat16 for integers")
    return value.numpy()


def _tensor(value):
    return sys.modules["paddle"].to_tensor(value) if isinstance(value, np.ndarray) else value


@cache
def _disguise():
    class Disguise(sys.modules["paddle"].autograd.PyLayer):
        @staticmethod
        def forward(context, result, array):
            return _tensor(array)

        @staticmethod
        def backward(context, upstream):
            return upstream

    return Disguise
