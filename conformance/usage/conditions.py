"""What a call needs if a change between two releases is to reach it.

The best source is the rules of the cause's case file, which say only what is needed. A finding's trigger and a
change's examples also have traits by chance, so beside a rule they mostly raise a doubt and rule nothing out.
"""

import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from conformance import shipped
from conformance.compare.classify import Note
from conformance.files import read_text
from conformance.record.input_class import InputClass, is_edge
from conformance.record.schema import Change, Section
from conformance.usage.call_traits import (
    OF_ORDINARY_DATA,
    OF_RANKS,
    OF_VALUES,
    TENSOR_PARAMETERS,
    CallTraits,
    parameter_of,
)
from conformance.usage.evidence import Evidence
from conformance.usage.fit import NO, RARE, YES, Fit, Level, all_of, any_of, maybe

_BY_CHANCE = {*OF_ORDINARY_DATA, *OF_RANKS, "partial-gradient", "0-dim-result", "method"}
_OF_AN_ITEM = ("zero", "negative", "fractional")
# The generator has no trait for these, so neither a rule nor a trigger can ask for them.
_TOLD_BY_THE_WITNESS = {"axis:repeated", "axes:repeated", "index:an-array"}
_COMMON_SHARE = 0.2  # A change in so many of an op's cases is no corner of it.
_GENERAL_SHARE = 0.5  # And one in so many, which has no rule, is taken to hold for every call.
_NEVER_WORKED = Note.NEVER_WORKED.partition("{old}")[0]
_UNLIKE = maybe("how like the known cases the call is")


class _Rule(NamedTuple):
    when: Sequence[str]
    unless: Sequence[str]


class Conditions:
    """Those of one change in one op."""

    def __init__(self, change: Change, op: str, evidence: Evidence) -> None:
        self._change, self._evidence = change, evidence
        self._rules = _rules(change, op)
        finding = evidence.finding
        self._modes = finding.modes if finding and "dynamic" not in finding.modes else []
        self._is_general = evidence.share >= _GENERAL_SHARE and not self._rules
        examples = [] if self._is_general else [_telling(example.written) for example in evidence.examples]
        has_trigger = finding and evidence.is_witness_op and finding.symptom is change.symptom
        known_cases = [_telling(finding.trigger)] if finding and has_trigger else examples
        # A call needs the input of any known case, and the arguments that all of them share.
        self._inputs = {frozenset(trait for trait in case if not parameter_of(trait)) for case in known_cases}
        self._in_every_example = _shared_arguments(examples)
        shared = _shared_arguments(known_cases) if has_trigger or not self._rules else set()
        spoken_of = {
            parameter_of(trait) for rule in self._rules for trait in _options(rule.when, rule.unless)
        }
        self._arguments = {trait for trait in shared if parameter_of(trait) not in spoken_of}
        if evidence.witness:
            self._arguments |= evidence.witness.written & _TOLD_BY_THE_WITNESS

    def fit(self, call: CallTraits, modes: Mapping[str, Fit]) -> Fit:
        fit = self._fit(call, modes)
        if fit == YES and self._are_too_wide and not self._repeats_an_example(call):
            return _UNLIKE
        return fit

    @cached_property
    def _are_too_wide(self) -> bool:
        """A rule may tell its failures by their message alone. Then cases that meet it pass all the same."""
        if self._evidence.share >= _COMMON_SHARE:
            return False
        if OF_VALUES.intersection(_options(*(rule.when for rule in self._rules))):
            return False  # Such a case passes where it lacks the value, which any real data has.
        modes = dict.fromkeys(["static", "unknown-dims", *self._modes], NO)
        met = [self._fit(case, modes) == YES for case in self._evidence.counterexamples]
        rules_nothing_out = any(met) and all(met)
        return rules_nothing_out or sum(met) > len(self._evidence.examples)

    def _repeats_an_example(self, call: CallTraits) -> bool:
        """An example that has nothing special in its text owes its failure to something else."""
        return any(
            (special := _telling(example.written))
            and special <= call.written
            and example.literals.items() <= call.literals.items()
            and (example.literals or not all(map(parameter_of, special)))
            for example in self._evidence.examples
        )

    def _fit(self, call: CallTraits, modes: Mapping[str, Fit]) -> Fit:
        fits = [*self._argument_fits(call, modes), *self._limits(call)]
        if self._rules:
            fits.append(any_of(_rule_fit(rule, call, modes) for rule in self._rules))
        if self._inputs:
            fits.append(
                any_of(self._input_fit(traits, call, modes) for traits in sorted(map(sorted, self._inputs)))
            )
        if self._modes:
            fits.append(call.has("|".join(self._modes), modes))
        return all_of(reversed(fits))

    def _argument_fits(self, call: CallTraits, modes: Mapping[str, Fit]) -> Iterator[Fit]:
        for trait in sorted(self._arguments):
            fit = call.has(trait, modes)
            is_needed = not self._rules or (":" in trait and trait in self._in_every_example)
            yield _UNLIKE if fit == NO and not is_needed else fit
        for trait in sorted(self._in_every_example):
            name = parameter_of(trait)
            # A list that holds a tensor has that trait too, but is another way to call.
            is_whole_tensor = trait == f"{name}:a-tensor" and name != "index"
            if (
                is_whole_tensor
                and f"{name}:several" not in self._in_every_example
                and call.surely_has(f"{name}:several")
            ):
                yield NO
            if self._change.section is Section.STOPS_WORKING:  # To say that it breaks takes more.
                yield any_of([call.has(trait, modes), _UNLIKE])

    def _input_fit(self, traits: Iterable[str], call: CallTraits, modes: Mapping[str, Fit]) -> Fit:
        # The operands of many ops always differ in shape, and a rule says so where it matters.
        fits = {
            trait: call.has(trait, modes) for trait in traits if trait != "shapes-differ" or not self._rules
        }
        return all_of(
            _UNLIKE if fit == NO and self._rules and trait not in modes and not is_edge(trait) else fit
            for trait, fit in fits.items()
        )

    def _limits(self, call: CallTraits) -> Iterator[Fit]:
        """What keeps a call that meets every condition from being surely affected."""
        change, evidence = self._change, self._evidence
        needed = [*self._arguments, *chain(*self._inputs), *_options(*(rule.when for rule in self._rules))]
        has_edge_input = any(map(call.surely_has, filter(is_edge, needed)))
        if change.input is InputClass.INVALID or (change.input is InputClass.EDGE and not has_edge_input):
            yield RARE
        if change.note.startswith(_NEVER_WORKED):
            yield maybe("whether the old release has it too, where the known cases did not work")
        is_understood = self._rules or (evidence.finding and evidence.is_witness_op) or self._is_general
        if not (is_understood or self._repeats_an_example(call)):
            yield _UNLIKE


def _shared_arguments(cases: Sequence[frozenset[str]]) -> set[str]:
    return set(filter(parameter_of, frozenset.intersection(*cases))) if cases else set()


def _rule_fit(rule: _Rule, call: CallTraits, modes: Mapping[str, Fit]) -> Fit:
    if any(map(call.surely_has, rule.unless)):
        return NO
    # An input is taken not to be what a rule excepts, but an argument that is not known may well be.
    doubts = [
        call.has(trait, modes) for trait in _options(rule.unless) if parameter_of(trait) or "scalar" in trait
    ]
    needs = [call.has(pattern, modes) for pattern in rule.when]
    return all_of([*needs, *(doubt if doubt.level is Level.MAYBE else YES for doubt in doubts)])


def _options(*patterns: Iterable[str]) -> list[str]:
    return [option for pattern in chain(*patterns) for option in pattern.split("|")]


def _telling(traits: Iterable[str]) -> frozenset[str]:
    """Leaves out what a small case has whatever its fault, and the items that a list happens to have."""
    traits = set(traits) - _BY_CHANCE
    lists = [parameter_of(trait) for trait in traits if trait.endswith(":several")]
    traits -= {f"{name}:{detail}" for name in lists for detail in _OF_AN_ITEM}
    return frozenset(
        trait
        for trait in traits
        if not trait.startswith("as:") and trait.partition(":")[0] not in TENSOR_PARAMETERS
    )


def _rules(change: Change, op: str) -> list[_Rule]:
    if not change.finding or not (path := _case_files().get(change.cause)):
        return []
    rules = [rule for rule in _explains(path) if any(fnmatchcase(op, glob) for glob in rule["ops"])]
    of_symptom = [rule for rule in rules if change.symptom in rule["symptoms"]]
    return [_Rule(rule.get("when", ()), rule.get("unless", ())) for rule in of_symptom or rules]


@cache
def _case_files() -> dict[str, Path]:
    """By id. Only the few that are needed are read, which `known_issues.load` would be slow to do."""
    return {path.stem: path for path in shipped.shipped().rglob("*.toml")}


@cache
def _explains(path: Path) -> list[dict[str, Any]]:
    return list(tomllib.loads(read_text(path))["explains"])
