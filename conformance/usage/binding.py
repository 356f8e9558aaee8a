"""Which parameter each argument of a call goes to."""

from conformance.api.signature import Signature
from conformance.usage.values import Arguments, Value

TENSOR = "paddle.Tensor."


def without_receiver(api: str, arguments: Arguments) -> Arguments:
    """The record has the signature of a method without its tensor."""
    return arguments._replace(positional=arguments.positional[1:]) if api.startswith(TENSOR) else arguments


def bind(signature: Signature, arguments: Arguments) -> dict[str, Value]:
    """By parameter. A keyword that has none stays as it is written."""
    named = {signature.parameter_for(keyword) or keyword: value for keyword, value in arguments.keywords}
    return dict(zip(signature.positional, arguments.positional, strict=False)) | named


def is_refused(signature: Signature, arguments: Arguments) -> bool:
    """Whether Python raises a TypeError for too many arguments, an unknown keyword, or two values for one."""
    if len(arguments.positional) > len(signature.positional) and not signature.has_var_args:
        return True
    by_position = signature.positional[: len(arguments.positional)]
    names = [signature.parameter_for(keyword) for keyword, _ in arguments.keywords]
    return any(name in by_position if name else not signature.has_var_keywords for name in names)
