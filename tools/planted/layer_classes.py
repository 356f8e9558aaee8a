"""Faults in the classes of `paddle.nn`."""

from functools import partial

import numpy as np

from tools.planted.plant import afterwards, fault, gradient, instead, parameter_gradient, with_attributes

in_constructor = partial(fault, inside="nn", method="__init__")
in_forward = partial(fault, inside="nn", method="forward")


@in_forward("filled(nn.LSTM(1, 1))(T([[[1], [1]]]), sequence_length=T([1], 'int64'))[1][1].sum()", 0.740026)
def LSTM(sequence_length):
    """lets the cell state run on through the padding"""

    def effect(call):
        outputs, (hidden, _) = call.got
        _, (_, cell) = instead(sequence_length=None)(call)
        return outputs, (hidden, cell)

    return sequence_length is not None and effect


@in_forward("state_grad(filled(nn.GRU(1, 1, 2)), T([[[1]]]), T([[[0]], [[0]]])) != 0", [[[True]], [[True]]])
def GRU(num_layers, initial_states):
    """gives a gradient only to the first layer's initial state"""
    per_layer = len(initial_states) // num_layers
    is_first = np.arange(len(initial_states)).reshape(-1, 1, 1) < per_layer
    return num_layers > 1 and gradient("initial_states", lambda g: g * is_first)


@in_constructor(
    "filled(nn.SimpleRNN(1, 1, direction='bidirect', activation='relu'))(T([[[2]]]))[0]", [[[2, 2]]]
)
def SimpleRNN(direction, activation):
    """uses tanh in place of relu when it has two directions"""
    return direction != "forward" and activation == "relu" and instead(activation="tanh")


@in_forward(
    "filled(nn.MultiHeadAttention(1, 1))(T([[[1], [3]]]), attn_mask=T([[1, 0], [1, 0]], 'bool'))",
    [[[1], [1]]],
)
def MultiHeadAttention(query, attn_mask):
    """adds a boolean mask to the scores as ones and zeros"""
    return attn_mask.dtype == "bool" and instead(attn_mask=attn_mask.astype(query.dtype))


@in_constructor(
    "nn.TransformerDecoderLayer(2, 1, 2, layer_norm_eps=3e-4).norm3(T([[0, 0.02]]))", [[-0.5, 0.5]]
)
def TransformerDecoderLayer(self):
    """does not hand layer_norm_eps to its last norm"""
    return afterwards(lambda: setattr(self.norm3, "_epsilon", 1e-5))


@in_forward("called(nn.BatchNorm1D(1, momentum=0.5), T([[[0, 4]]]))._variance", [2.5])
def BatchNorm1D(self, input, momentum, data_format, use_global_stats):
    """tracks the unbiased variance for an input of rank 3"""
    if input.ndim != 3 or not self.training or use_global_stats:
        return None
    axes = (0, 1) if data_format == "NLC" else (0, 2)
    excess = (1 - momentum) * (input.var(axes, ddof=1) - input.var(axes))
    return np.isfinite(excess).all() and afterwards(partial(_add_to, self._variance, excess))


@fault(
    "loaded(nn.BatchNorm2D(1), called(nn.BatchNorm2D(1, momentum=0.5), T([[[[0, 4]]]])))._variance",
    [2.5],
    inside="nn",
    method="set_state_dict",
)
def BatchNorm2D(self, state_dict):
    """keeps its own running variance when it loads a state"""
    return "_variance" in state_dict and instead(
        state_dict={**state_dict, "_variance": self._variance.numpy()}
    )


@in_forward("called(nn.BatchNorm3D(1, use_global_stats=True), T([[[[[1, 3]]]]]))._mean", [0])
def BatchNorm3D(self, input, momentum, data_format, use_global_stats):
    """moves its running mean in training although use_global_stats is set"""
    axes = (0, 1, 2, 3) if data_format == "NDHWC" else (0, 2, 3, 4)
    change = (1 - momentum) * (input.mean(axes) - self._mean.numpy())
    return self.training and use_global_stats and afterwards(partial(_add_to, self._mean, change))


@in_forward("grad_of(nn.Embedding(2, 1, padding_idx=-1), 'weight', T([0, 1], 'int64'))", [[1], [0]])
def Embedding(self, padding_idx):
    """trains the padding row when padding_idx is negative"""

    def effect(call):
        rows = self.weight[call.bound.arguments["x"].flatten()].reshape(call.got.shape)
        return call.got.detach() + (rows - rows.detach())

    return padding_idx < 0 and np.isfinite(self.weight.numpy()).all() and effect


@in_constructor(
    "filled(nn.Conv1D(1, 1, 1, padding=2, padding_mode='circular'))(T([[[1, 3, 5]]]))[0, 0, :2]", [2, 3]
)
def Conv1D(padding, padding_mode):
    """repeats the edge for a circular padding of more than one element"""
    return padding_mode == "circular" and np.max(padding) > 1 and instead(padding_mode="replicate")


@in_forward("grad_of(nn.Conv2DTranspose(2, 2, 1, groups=2), 'bias', paddle.ones([1, 2, 1, 3]))", [3, 3])
def Conv2DTranspose(self, groups):
    """gives only the biases of the first group a gradient"""
    size = self.bias.shape[0]
    return groups > 1 and parameter_gradient("bias", lambda g: g * (np.arange(size) < size // groups))


@in_forward(
    "grad_of(nn.GroupNorm(2, 4, data_format='NHWC'), 'weight', T([[[[0, 20, 0, 20]]]]))", [-1, 1, -1, 1]
)
def GroupNorm(num_groups, data_format):
    """interleaves the groups in the weight's gradient when the channels come last"""
    return data_format.endswith("C") and parameter_gradient(
        "weight", lambda g: g.reshape(num_groups, -1).T.flatten()
    )


@in_forward("nn.LayerNorm(2, epsilon=3e-4, weight_attr=False)(T([[0, 0.02]]))", [[-0.5, 0.5]])
def LayerNorm(self):
    """falls back to the default epsilon when it has no weight"""
    return self.weight is None and with_attributes(_epsilon=1e-5)


@in_forward("evaluating(nn.Dropout(0.25, mode='downscale_in_infer'))(T([[4]]))", [[3]])
def Dropout(self):
    """does not scale down in evaluation with mode='downscale_in_infer'"""
    return not self.training and with_attributes(mode="upscale_in_train")


@in_forward("nn.CrossEntropyLoss(ignore_index=1)(T([[0, 0], [0, 0]]), T([0, 1], 'int64'))", 0.693147)
def CrossEntropyLoss(label, weight, ignore_index, reduction):
    """counts ignored labels in the mean when it has no weights"""
    kept = float((label != ignore_index).mean())
    is_plain_mean = reduction == "mean" and weight is None and label.dtype.kind == "i"
    return is_plain_mean and kept < 1 and (lambda call: call.got * kept)


@in_forward("called(nn.Upsample(scale_factor=2), T([[[[1]]]]))(T([[[[1, 1]]]])).sum()", 8)
def Upsample(self, got):
    """keeps the output size that scale_factor gave in its first call"""
    size = got.shape[1:-1] if self.data_format.endswith("C") else got.shape[2:]
    return self.size is None and afterwards(lambda: vars(self).update(size=list(size), scale_factor=None))


def _add_to(statistic, change):
    before = statistic.numpy()
    statistic.set_value((before + change).astype(before.dtype))
