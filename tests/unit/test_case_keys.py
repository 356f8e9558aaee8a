"""A baseline is matched to a run by the digests of its cases, so these must not depend on the processor."""

import json
import os
import subprocess
import sys

import numpy as np
from numpy._core._multiarray_umath import __cpu_dispatch__

from conformance.generate.values import magnitude

# One op for each way to derive an input: moduli, ranks among ties, a sorted sequence, a dominant diagonal.
OPS = ["abs", "sin", "isclose", "searchsorted", "cholesky", "linalg.cholesky_inverse"]
OPS += ["nn.functional.mse_loss"]  # Its mixtures hinge on a trait that sorting can lose.

PRINT_DIGESTS = """
import json, sys
from conformance.generate import catalogue

def digests(op):
    return [case.key for case in catalogue.fixed_cases(op) + catalogue.explored_cases(op, 0, 10)]

print(json.dumps({op: digests(f"paddle.{op}") for op in sys.argv[1:]}))
"""


def digests(**settings):
    command = [sys.executable, "-c", PRINT_DIGESTS, *OPS]
    return json.loads(subprocess.check_output(command, env=os.environ | settings))


def test_digests_are_the_same_with_fewer_vector_instructions():
    full = digests()
    avx512 = [feature for feature in __cpu_dispatch__ if feature.startswith(("AVX512", "X86_V4"))]
    for disabled in (avx512, __cpu_dispatch__):
        limited = digests(NPY_DISABLE_CPU_FEATURES=" ".join(disabled), OPENBLAS_CORETYPE="Nehalem")
        assert [op for op in OPS if full[op] != limited[op]] == []


def test_magnitude_is_the_modulus_over_the_whole_range():
    values = np.array([0, 3 - 4j, -2, 1e300 + 1e300j, 1e-300j, complex(np.inf, np.inf), complex(1, np.nan)])
    np.testing.assert_allclose(magnitude(values), np.abs(values), rtol=1e-15)
