"""Trains a small network for a few steps, with a checkpoint in between, and prints its losses."""

import io

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn


class Tagger(nn.Layer):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv1D(2, 4, 3, padding=1, bias_attr=False), nn.BatchNorm1D(4), nn.GELU()
        )
        self.context = nn.GRU(4, 3)
        self.head = nn.Linear(3, 5)

    def forward(self, x):
        return self.head(self.context(self.features(x).transpose([0, 2, 1]))[0])


rng = np.random.RandomState(0)
model = Tagger()
for parameter in model.parameters():
    if not parameter.stop_gradient:
        parameter.set_value(rng.uniform(-1, 1, parameter.shape).astype("float32"))
x = paddle.to_tensor(rng.randn(3, 2, 6).astype("float32"))
labels = paddle.to_tensor(rng.randint(0, 5, (3, 6)).astype("int64"))

scheduler = paddle.optimizer.lr.StepDecay(0.5, step_size=2)
optimizer = paddle.optimizer.Momentum(scheduler, parameters=model.parameters())
for _ in range(4):
    loss = F.cross_entropy(model(x), labels)
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
    scheduler.step()
    print(f"{float(loss):.5f}")

checkpoint = io.BytesIO()
paddle.save(model.state_dict(), checkpoint)
checkpoint.seek(0)
restored = Tagger()
restored.set_state_dict(paddle.load(checkpoint))
restored.eval()
print(f"{float(F.cross_entropy(restored(x), labels)):.5f}")
