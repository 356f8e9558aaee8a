"""One training step of ResNet-18 on two 224x224 images: the reference against torch in float64, on one thread each.

Run it as `python -m tools.bench.resnet`.
"""

import json
import os
import resource
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np

from tools.bench.meter import Row

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_LEARNING_RATE = 0.01


class Step(NamedTuple):
    cpu: float
    peak_gb: float  # of the whole process
    loss: float
    change: float  # how far the step moved the first filters, which every gradient rule has a part in


class ResNet18:
    """It is written in the functions that torch and Paddle share, and makes its parameters at their first use."""

    def __init__(self, functional, tensor):
        self.functional = functional
        self.tensor = tensor
        self.rng = np.random.default_rng(0)
        self.parameters = {}
        self.statistics = {}

    def __call__(self, x):
        functional = self.functional
        x = functional.max_pool2d(functional.relu(self._convolved("stem", x, 64, 7, 2)), 3, 2, 1)
        for number, filters in enumerate([64, 64, 128, 128, 256, 256, 512, 512]):
            stride = filters // x.shape[1]
            inner = functional.relu(self._convolved(f"{number}a", x, filters, 3, stride))
            shortcut = self._convolved(f"{number}s", x, filters, 1, stride) if stride > 1 else x
            x = functional.relu(self._convolved(f"{number}b", inner, filters, 3, 1) + shortcut)
        features = functional.adaptive_avg_pool2d(x, 1).flatten(1)
        return features @ self._parameter("head", (512, 1000), 0, 0.04) + self._parameter("bias", (1000,), 0)

    def _convolved(self, name, x, filters, kernel, stride):
        """A convolution and its batch norm."""
        shape = (filters, x.shape[1], kernel, kernel)
        weight = self._parameter(name, shape, 0, (2 / np.prod(shape[1:])) ** 0.5)
        x = self.functional.conv2d(x, weight, None, stride, kernel // 2)
        if name not in self.statistics:
            self.statistics[name] = self.tensor(np.zeros(filters)), self.tensor(np.ones(filters))
        affine = (
            self._parameter(f"{name} scale", (filters,), 1),
            self._parameter(f"{name} shift", (filters,), 0),
        )
        return self.functional.batch_norm(x, *self.statistics[name], *affine, True)

    def _parameter(self, name, shape, mean, deviation=0.0):
        if name not in self.parameters:
            self.parameters[name] = self.tensor(self.rng.normal(mean, deviation, shape), True)
        return self.parameters[name]


def rows():
    reference, torch = _in_a_process("reference"), _in_a_process("torch")
    if not np.allclose([reference.loss, reference.change], [torch.loss, torch.change], rtol=1e-3):
        sys.exit(f"The reference and torch disagree: {reference}, {torch}")
    times = f"{reference.cpu / torch.cpu:.1f} times torch ({reference.cpu:.1f} s against {torch.cpu:.1f} s)"
    return [
        Row("a step of ResNet-18 on the reference: CPU time", times, "5 times"),
        Row("a step of ResNet-18 on the reference: memory", f"{reference.peak_gb:.1f} GB", "4 GB"),
    ]


def _in_a_process(library):
    command = [sys.executable, "-m", "tools.bench.resnet", library]
    return Step(*json.loads(subprocess.check_output(command, env=os.environ | _ONE_THREAD)))


def _library(name):
    """Returns its functional ops, and how it makes a tensor. The reference is given float32, as a model has."""
    if name == "torch":
        import torch

        return torch.nn.functional, lambda values, grad=False: torch.tensor(values, requires_grad=grad)
    import conformance.reference as paddle

    def tensor(values, grad=False):
        return paddle.to_tensor(
            values, "float32" if values.dtype.kind == "f" else None, stop_gradient=not grad
        )

    return paddle.nn.functional, tensor


def _step(library):
    functional, tensor = _library(library)
    model = ResNet18(functional, tensor)
    model(
        tensor(model.rng.normal(size=(2, 3, 32, 32)))
    )  # This makes the parameters, and warms the library up.
    images, labels = tensor(model.rng.normal(size=(2, 3, 224, 224))), tensor(np.array([3, 917]))

    started = time.process_time()
    loss = functional.cross_entropy(model(images), labels)
    loss.backward()
    updated = {name: x.detach() - _LEARNING_RATE * x.grad for name, x in model.parameters.items()}
    cpu = time.process_time() - started

    change = (updated["stem"] - model.parameters["stem"]).abs().sum()
    return Step(cpu, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, loss.item(), change.item())


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(_step(sys.argv[1])))
    else:
        for row in rows():
            print(f"{row.what}: {row.measured} (target: {row.target})")
