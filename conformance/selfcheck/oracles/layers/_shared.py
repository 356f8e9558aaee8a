"""Makes the oracle of a layer from that of its functional op."""

from typing import Any

from conformance.selfcheck.adapters import Oracle


def layer_over(function: Oracle, **defaults: Any) -> Oracle:
    """The op takes the constructor's required arguments after the inputs, and its other arguments by name."""

    def construct(*required: Any, **options: Any) -> Oracle:
        return lambda *inputs, **keywords: function(*inputs, *required, **defaults | options | keywords)

    return construct
