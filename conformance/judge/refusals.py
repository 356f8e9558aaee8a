"""Reads a release's exception: does it lack the API or the kernel, or did it refuse the input?"""

import re

from conformance.judge.verdicts import Verdict

# Repros carry these patterns, so each stays within a line.
ABSENT = (
    r"(module '.*'|(Tensor|VarBase|Variable|Value)') (object )?has no attr|unexpected keyword|operand type"
)
UNSUPPORTED = (
    r"(?i)kernel.*(not|n't) (regist|found)|not have.*kernel|no kernel|data ?type of.*must be|support.*type"
)

_OUR_ENVIRONMENT = re.compile(r"^(ModuleNotFoundError|ImportError)|module 'numpy' has no|dynamic library")
_NOISE = re.compile(r"\s*\(at [^)]*\)|\s*\[Hint.*|\s*\[operator <.*| at \[?\(?/\S+|0x[0-9a-f]+", re.DOTALL)


def lacking(message: str) -> Verdict | None:
    """None for a refusal of the input itself."""
    if _OUR_ENVIRONMENT.search(message):
        return Verdict.ERROR
    if re.search(ABSENT, message):
        return Verdict.ABSENT
    return Verdict.UNSUPPORTED if re.search(UNSUPPORTED, message) else None


def gist(message: str) -> str:
    """Without the C++ stack, the source paths and the addresses."""
    kind, _, text = message.partition(": ")
    text = re.split(r"Error Message Summary:\s*-+|\n {4,}(?=\w+Error: )", text)[-1]
    return f"{kind}: {' '.join(_NOISE.sub('', text).split())}"[:300]
