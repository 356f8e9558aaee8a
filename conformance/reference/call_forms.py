"""The forms of a call that Paddle shares with torch: other keywords, loose lengths, a device and `out=`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from conformance.reference.contract import may_refuse, raise_unspecified, unspecified
from conformance.reference.places import CUDAPinnedPlace, Place, as_place
from conformance.reference.tensor import Tensor

Args = tuple[Any, ...]
Kwargs = dict[str, Any]
# Takes a call whose aliases are resolved, and whether it had any. Returns the call that the definition takes.
Rewrite = Callable[[Args, Kwargs, bool], tuple[Args, Kwargs]]
# Takes an op's results and the tensors of `out=`, and excuses what the contract does not promise for them.
CheckOut = Callable[[Sequence[Tensor], Sequence[Tensor]], None]

# Each alias holds for every op that has the parameter which it stands for.
_COMMON_ALIASES = {
    "input": "x",
    "tensors": "x",
    "other": "y",
    "exponent": "y",
    "vec2": "y",
    "A": "x",
    "B": "y",
    "ord": "p",
    "dim": "axis",
    "start_dim": "start_axis",
    "end_dim": "stop_axis",
    "size": "shape",
    "dims": "axis",
    "device": "place",
    "eps": "epsilon",
    "lambd": "threshold",
    "target": "label",
    "x1": "x",
    "x2": "y",
    "return_indices": "return_mask",
}


@dataclass(frozen=True)
class CallForms:
    """The ways to call one op other than by the signature of its definition.

    The reference takes every alias and `out=` on every op. A release has to take only those that Paddle documents.
    """

    parameters: Collection[str]
    own_aliases: Mapping[str, str]
    documented: Collection[str]  # The aliases and other keywords in the docstring of the op's first name.
    rewrite: Rewrite | None
    check_out: CheckOut

    @cached_property
    def aliases(self) -> Mapping[str, str]:
        """Maps each of the op's other keywords to the parameter that it stands for."""
        known = dict(_COMMON_ALIASES)
        if "axes" in self.parameters:
            known["dim"] = "axes"
        known |= self.own_aliases
        return {
            alias: name
            for alias, name in known.items()
            if name in self.parameters and alias not in self.parameters
        }

    @cached_property
    def extra_keywords(self) -> frozenset[str]:
        """The keywords that a call may have, and that stand for no parameter of the op's definition."""
        extras = {"name", "out"}
        if "dim0" in self.documented:
            extras |= {"dim0", "dim1"}
        if "requires_grad" in self.parameters:
            extras |= {"device", "place", "pin_memory"}
        if "place" in self.parameters:
            extras.add("device")
        return frozenset(extras.difference(self.parameters))

    def normalize(self, args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
        """Returns the same call as the op's definition takes it."""
        used_aliases = [keyword for keyword in kwargs if keyword in self.aliases]
        if any(alias not in self.documented for alias in used_aliases):
            may_refuse("torch's keyword, which the docstring does not mention")
        kwargs = {self.aliases.get(keyword, keyword): value for keyword, value in kwargs.items()}
        return self.rewrite(args, kwargs, bool(used_aliases)) if self.rewrite else (args, kwargs)

    def pop_place(self, kwargs: Kwargs) -> Place | None:
        """Returns where a new tensor is asked to lie. Only ops that take `requires_grad` can be asked."""
        if "requires_grad" not in self.parameters:
            return None
        place = kwargs.pop("device", kwargs.pop("place", None))
        return CUDAPinnedPlace() if kwargs.pop("pin_memory", False) else as_place(place)

    def store(self, results: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
        """Leaves the results in the tensors of `out=`."""
        if "out" not in self.documented:
            may_refuse("out=, which neither the docstring nor the signature has")
        if len(targets) != len(results):
            raise_unspecified("out= without one tensor for each result")
        self.check_out(results, targets)
        for target, result in zip(targets, results, strict=True):
            target.become(result)


def loose_lengths(start: int) -> Rewrite:
    """Lets the lengths of a shape come one by one from position `start` on, as in `x.reshape(2, 3)`."""

    def rewrite(args: Args, kwargs: Kwargs, by_alias: bool) -> tuple[Args, Kwargs]:
        lengths = args[start:]
        if len(lengths) > 1 and all(isinstance(length, int) for length in lengths):
            return (*args[:start], list(lengths)), kwargs
        return args, kwargs

    return rewrite


def another_op_by_alias(args: Args, kwargs: Kwargs, by_alias: bool) -> tuple[Args, Kwargs]:
    """Under torch's keywords the op is torch's of the same name, which its docstring does not define."""
    if by_alias:
        raise_unspecified("torch's keywords, which ask for another op")
    return args, kwargs


def fitting_out(results: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    """The usual rule: each tensor of `out=` has the shape and dtype of its result."""
    for target, result in zip(targets, results, strict=True):
        if target.shape != result.shape:
            may_refuse("out= of another shape than the result")
        if target.dtype is not result.dtype:
            unspecified("out= of another dtype than the result")


def single_out(results: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    """The op may return several tensors, but documents `out=` as one."""
    if len(results) > 1:
        unspecified("several results, where out= is documented as one tensor")
    fitting_out(results, targets)


def any_out(results: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    """The docstring lets `out=` be any tensor at all."""
