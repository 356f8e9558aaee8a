"""What a repro does before it makes its inputs. Each line is there only where the affected release needs it."""

import inspect
import re
from collections.abc import Collection

from conformance.judge.verdicts import Failure, Verdict
from conformance.worker.printed import printed
from conformance.worker.spellings import SPELLINGS, used_spellings

_STANDARD_MODULES = ("ctypes", "os", "re", "signal", "tempfile")
_FUNCTIONAL = "paddle.nn.functional."
_IMPORTS_AND_BODY = re.compile(
    r"(?P<standard>((import|from) .*\n)+\n|)(?P<packages>(import (numpy|paddle).*\n)+)\n(?P<body>(?s:.*))"
)
_NO_CRASH_HANDLER = [
    "# Paddle's own crash handler can hang on a corrupted heap.",
    "signal.signal(signal.SIGABRT, signal.SIG_DFL)",
    "signal.signal(signal.SIGSEGV, signal.SIG_DFL)",
]
_POISON_MEMORY = [
    "# The failure comes and goes. This fills unset memory, so that it is not 0 by luck.",
    "ctypes.CDLL(None).mallopt(-6, 0xA5)",
]
_PRINTED_ELEMENTS_ONLY = r'''
def printed(call):
    """The result of `call()`, and the elements of each tensor that it prints from C++."""
    log = tempfile.TemporaryFile("w+")
    os.dup2(log.fileno(), 1)
    result = call()
    ctypes.CDLL(None).fflush(None)
    log.seek(0)
    lines = re.findall("data: (.*)", log.read())
    return result, [{"data": [float(n) for n in re.findall(r"-?[\d.]+", line)]} for line in lines]
'''


def with_imports(body: list[str]) -> list[str]:
    """Puts in front of the script the imports that it uses."""
    code = "\n".join(re.sub(r"(^|  )# .*", "", line.strip()) for line in body)
    standard = [f"import {name}" for name in _STANDARD_MODULES if re.search(rf"(?<![\w.]){name}\.", code)]
    if constants := sorted(set(re.findall(r"""(?<![\w."'])(inf|nan)\b""", code))):
        standard.append(f"from math import {', '.join(constants)}")
    packages = ["import numpy as np", "import paddle"] if re.search(r"\bnp\.", code) else ["import paddle"]
    if "paddle.inference." in code:  # Release 2.0 does not import it by itself.
        packages.append("import paddle.inference")
    if _FUNCTIONAL in code and not re.search(r"\bF\b", code):
        packages.append("import paddle.nn.functional as F")
        body = [line if line.lstrip().startswith("#") else line.replace(_FUNCTIONAL, "F.") for line in body]
    return [*standard, "", *packages, "", *body] if standard else [*packages, "", *body]


def for_device(device: str) -> list[str]:
    no_tf32 = (
        'os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # TF32 would round the operands of a float32 product.'
    )
    return [no_tf32] if device == "cuda" else []


def ends_quietly(failure: Failure) -> bool:
    return failure.observed.startswith("killed: exit status 0")


def guards(failure: Failure) -> list[str]:
    """Lines that make the script end, and with another status than 0."""
    if failure.symptom is Verdict.HANG:
        return ["signal.alarm(5)  # This ends the script after five seconds."]
    if ends_quietly(failure):
        note = "# The process ends with status 0, which must not pass for success."
        return [note, "libc = ctypes.CDLL(None)", "libc.on_exit(libc.abort, None)"]
    return _NO_CRASH_HANDLER if failure.symptom is Verdict.CRASH and "SIGABRT" in failure.observed else []


def for_chance(script: str, symptom: Verdict) -> str:
    """Adds what a failure needs that shows only some of the time. Triage may be the first to know that it does."""
    parts = _IMPORTS_AND_BODY.fullmatch(script)
    if not parts:  # It is a script of version 0.1.0.
        return script
    lines, standard = _POISON_MEMORY, {"import ctypes", *filter(None, parts["standard"].split("\n"))}
    if symptom is Verdict.CRASH and _NO_CRASH_HANDLER[0] not in script:
        lines = [*_NO_CRASH_HANDLER, *lines]
        standard.add("import signal")
    imports = sorted(standard, key=lambda line: (line.startswith("from"), line))
    return "\n".join([*imports, "", parts["packages"], *lines, "", parts["body"]])


def stand_ins(code: str, respelled: Collection[str]) -> list[str]:
    """Gives the release each API of the code that it has only under another name."""
    lines = []
    for api in used_spellings(code, respelled):
        owner, _, name = api.rpartition(".")
        lines += [f'if not hasattr({owner}, "{name}"):', f"    {api} = {SPELLINGS[api]}"]
    return lines


def helpers(code: str) -> list[str]:
    """The source of `printed` if the code calls it, or a shorter one where only the elements are looked at."""
    if "printed(" not in code:
        return []
    # A scenario reads a field of a printed tensor as fields["name"], fields.get("name") or "name" in fields.
    if set(re.findall(r'\bfields(?:\[|\.get\()"(\w+)"|"(\w+)" in fields\b', code)) == {("data", "")}:
        source = _PRINTED_ELEMENTS_ONLY
    else:
        source = re.sub(r"  # type:.*|    import .*\n\n", "", inspect.getsource(printed))
    return ["", *source.strip().split("\n"), "", ""]
