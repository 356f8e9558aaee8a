"""The reference on a torch device that is as strict as CUDA. The device needs a process of its own."""

import subprocess
import sys
from pathlib import Path

GUARDS = """
import numpy as np, pytest, torch
from tools.strict_device import DeviceError, StrictBackend

backend = StrictBackend()
with backend.active():
    x, far = backend.from_host(np.ones((2, 2))), backend.from_host(np.array([2]))
    for mistake in [lambda: np.asarray(x), lambda: x + torch.ones(2), lambda: x.long() @ x.long(), lambda: x[far]]:
        pytest.raises(DeviceError, mistake)
"""


def python(*arguments):
    root = Path(__file__).parents[2]
    return subprocess.run([sys.executable, *arguments], cwd=root, capture_output=True, text=True)


def test_the_device_refuses_what_cuda_does():
    done = python("-c", GUARDS)
    assert done.returncode == 0, done.stderr


def test_every_op_layer_and_optimizer_runs_on_it():
    done = python("-m", "tools.strict_device", "--cases=1")
    assert done.returncode == 0, done.stdout + done.stderr
