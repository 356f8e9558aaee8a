"""Whether a change in an API's signature reaches a call of it."""

from conformance.api.changes import LABEL, ApiChange, Difference, default_value
from conformance.api.signature import Signature
from conformance.usage.binding import bind, is_refused
from conformance.usage.fit import NO, UNSEEN, YES, Fit
from conformance.usage.values import Arguments, Constant


def signature_fit(change: ApiChange, old: Signature, new: Signature, arguments: Arguments) -> Fit:
    if is_refused(old, arguments):  # The call was not written for this API of the old release.
        return NO
    name = change.parameter
    label = bind(old, arguments).get(LABEL)
    if isinstance(label, Constant) and not isinstance(
        label.value, str | None
    ):  # It is NumPy's `round(2)`, say.
        return NO
    if change.difference is Difference.MOVED:
        if len(arguments.positional) > old.positional.index(name):
            return NO if _is_harmless_move(old.positional.index(name), old, new, arguments) else YES
        return UNSEEN if arguments.more_positional and name != LABEL else NO
    if change.difference in (Difference.RENAMED, Difference.DROPPED):
        if name in dict(arguments.keywords):
            return YES
        is_given = name in bind(old, arguments)
        return UNSEEN if arguments.more_keywords and not is_given and name != LABEL else NO
    if name in bind(old if name in old.defaults else new, arguments):
        return NO
    return UNSEEN if arguments.more_positional or arguments.more_keywords else YES


def raises(change: ApiChange, new: Signature, arguments: Arguments) -> bool:
    """Whether a call that the change reaches is refused, as against taken in another sense."""
    if change.difference is Difference.MOVED:
        return is_refused(new, arguments)
    return change.change != "default"


def _is_harmless_move(first: int, old: Signature, new: Signature, arguments: Arguments) -> bool:
    """Whether each moved argument is sent back by a decorator, or is the default of both its parameters."""
    for place, value in list(enumerate(arguments.positional))[first:]:
        if not isinstance(value, Constant) or place >= len(old.positional):
            return False
        if new.redirects.get(f"{place}:{value.type.__name__}") == old.positional[place]:
            continue
        if place >= len(new.positional):
            return False
        defaults = old.defaults[old.positional[place]], new.defaults[new.positional[place]]
        if any(default is None or default_value(default) != value.value for default in defaults):
            return False
    return True
