"""Faults in convolution, pooling, activations, normalisations and losses."""

from functools import partial
from itertools import pairwise

import numpy as np

from tools.planted.plant import fault, gradient, instead, values

layer = partial(fault, inside="nn.functional")


@layer("F.conv1d(T([[[1, 2], [3, 4]]]), T([[[1, 0]], [[1, 0]]]), groups=2)", [[[1], [3]]])
def conv1d(call, weight, groups):
    """flips a depthwise kernel"""
    return groups > 1 and weight.shape[1] == 1 and instead(weight=call.bound.arguments["weight"].flip(-1))


@layer("grad(lambda b: F.conv2d(T([[[[1]]]] * 2), T([[[[1]]]]), b, data_format='NHWC'), T([0]))", [2])
def conv2d(x, bias, data_format):
    """averages the gradient of the bias over the batch when the channels are last"""
    return bias is not None and data_format == "NHWC" and len(x) and gradient("bias", lambda g: g / len(x))


@layer(
    "F.conv3d(T(np.ones([1, 1, 3, 3, 3])), T(np.ones([1, 1, 2, 2, 2])), dilation=[2, 1, 1]).shape[2:]",
    [1, 2, 2],
)
def conv3d(dilation):
    """reads three dilations from the last to the first"""
    return instead(dilation=dilation[::-1])


@layer("F.conv2d_transpose(T([[[[1]]]]), T([[[[2]]]]), T([1]), 2, output_padding=1)[0, 0]", [[3, 1], [1, 1]])
def conv2d_transpose(bias, output_padding, data_format, got):
    """adds no bias to the rows of output_padding"""
    rows = np.ravel(output_padding)[0]
    wrong = got.copy()
    wrong[:, :, -rows:] -= bias[:, None, None]
    return rows and data_format == "NCHW" and values(wrong)


@layer("F.interpolate(T([[[[1, 2]]]]), [1, 4], mode='bicubic', align_corners=True)[0, 0, 0, 0]", 1)
def interpolate(mode, align_corners):
    """ignores align_corners in bicubic mode"""
    return mode == "bicubic" and align_corners and instead(align_corners=False)


@layer("F.pad(T([[[[[1, 2]]]]]), [1, 0, 0, 0, 0, 0], 'reflect', data_format='NCDHW').flatten()", [2, 1, 2])
def pad(x, mode):
    """repeats the border of a volume where it should reflect"""
    return x.ndim == 5 and mode == "reflect" and instead(mode="replicate")


@layer("F.embedding(T([1], 'int64'), T([[1], [2]]), padding_idx=-1)", [[0]])
def embedding(weight, padding_idx):
    """ignores a negative padding_idx"""
    return -len(weight) <= padding_idx < 0 and instead(padding_idx=None)


@layer("F.max_pool1d(T([[[1, 3, 2]]]), 3, 3, 1, return_mask=True)[1]", [[[1]]])
def max_pool1d(padding, return_mask, got):
    """counts the padding in its indices"""
    return return_mask and values(got[1] + np.ravel(padding)[0], output=1)


@layer("F.max_pool2d(T([[[[-2]]]]), 3, padding=1)", [[[[-2]]]])
def max_pool2d(padding, data_format, got):
    """takes the padding above the first row for zeros"""
    wrong = got.copy()
    wrong[:, :, 0] = np.maximum(got[:, :, 0], 0)
    return np.ravel(padding)[0] > 0 and data_format == "NCHW" and values(wrong)


@layer("F.avg_pool2d(T([[[[1, 2], [3, 4]]]]), 2, ceil_mode=True, divisor_override=2)", [[[[5]]]])
def avg_pool2d(ceil_mode, divisor_override):
    """ignores divisor_override in ceil_mode"""
    return ceil_mode and divisor_override and instead(divisor_override=None)


@layer("F.adaptive_avg_pool1d(T([[[1, 2, 3]]]), 2)", [[[1.5, 2.5]]])
def adaptive_avg_pool1d(x, got):
    """rounds the end of an uneven window down"""
    length, count = x.shape[-1], got.shape[-1]
    means = [x[..., start:end].mean(-1) for start, end in pairwise(np.arange(count + 1) * length // count)]
    return length > count and length % count and values(np.stack(means, -1))


@layer("F.gelu(T([-2], 'float64'))", [-0.04550026])
def gelu(x):
    """always approximates in float64"""
    return x.dtype == "float64" and instead(approximate=True)


@layer("F.softplus(T([30]), beta=0.1)", [30.48587])
def softplus(x, threshold, got):
    """compares x with the threshold, and not beta times x"""
    return values(np.where(x > threshold, x, got))


@layer("F.thresholded_relu(T([1, 2]))", [0, 2])
def thresholded_relu(x, threshold, got):
    """keeps a value equal to the threshold"""
    return values(np.where(x == threshold, x, got))


@layer("F.leaky_relu(T([-1, 1]), 2.0)", [-2, 1])
def leaky_relu(x, negative_slope):
    """takes the larger of its two lines, which is wrong for a slope above 1"""
    return negative_slope > 1 and values(np.maximum(x, negative_slope * x))


@layer("grad(lambda x: F.elu(x, 2.0), T([-1]))", [0.7357589])
def elu(x, alpha):
    """leaves alpha out of its gradient"""
    return alpha not in (0, 1) and gradient("x", lambda g: np.where(x < 0, g / alpha, g))


@layer("after(lambda mean: F.batch_norm(T([[1], [3]]), mean, T([1]), T([1]), T([0]), True), T([0]))", [0.2])
def batch_norm(x, training, momentum):
    """gives the momentum to the new statistics when it trains on a matrix"""
    return training and x.ndim == 2 and instead(momentum=1 - momentum)


@layer("F.layer_norm(T([[[-0.03, 0.03]]]), [1, 2], epsilon=7e-4)", [[[-0.75, 0.75]]])
def layer_norm(normalized_shape, epsilon):
    """ignores epsilon over several axes"""
    return len(normalized_shape) > 1 and 0 <= epsilon <= 1e-3 and instead(epsilon=1e-5)


@layer("F.group_norm(T([[[1, 1]]]), 1, bias=T([2]))", [[[2, 2]]])
def group_norm(weight, bias):
    """drops the bias when it has no weight"""
    return weight is None and bias is not None and instead(bias=None)


@layer("F.normalize(T([[3, 4]]), epsilon=1.0)", [[0.6, 0.8]])
def normalize(x, p, axis, epsilon, got):
    """adds epsilon to the norm, where it should be a floor"""
    norm = np.linalg.norm(x.astype("float64"), p, axis, keepdims=True)
    return values(got * np.nan_to_num(np.maximum(norm, epsilon) / (norm + epsilon), nan=1))


@layer("F.cross_entropy(T([[0, 0], [0, 0]]), T([0, 1], 'int64'), ignore_index=1)", 0.6931472)
def cross_entropy(label, ignore_index, reduction, got):
    """counts the ignored labels in its mean"""
    is_hard = label.dtype.kind == "i"
    return is_hard and label.size and reduction == "mean" and values(got * (label != ignore_index).mean())


@layer("F.nll_loss(T([[[-1], [-2]]]), T([[1]], 'int64'), T([1, 3]))", 2)
def nll_loss(input, label, weight, ignore_index, reduction, got):
    """divides a weighted mean by the count from rank 3"""
    used = weight[label[label != ignore_index]]
    return input.ndim > 2 and used.size and reduction == "mean" and values(got * used.mean())


@layer("F.binary_cross_entropy_with_logits(T([0]), T([0]), T([2]), pos_weight=T([3]))", 1.386294)
def binary_cross_entropy_with_logits(call):
    """swaps weight and pos_weight when it has both"""
    weight, positive = (call.bound.arguments[name] for name in ("weight", "pos_weight"))
    return weight is not None and positive is not None and instead(weight=positive, pos_weight=weight)


@layer("F.kl_div(T([-1, -2]), T([0, 1]), 'sum')", 2)
def kl_div(label, reduction, log_target, got):
    """gives NaN for a probability of 0"""
    is_zero = label == 0 if reduction == "none" else (label == 0).any()
    return not log_target and values(np.where(is_zero, np.nan, got))


@layer("grad(lambda label: F.smooth_l1_loss(T([[3]]), label), T([[0]]))", [[-1]])
def smooth_l1_loss(input, label, delta):
    """gives the label a gradient of the wrong sign beyond delta"""
    is_far = abs(input - label) > delta
    return input.shape == label.shape and gradient("label", lambda g: np.where(is_far, -g, g))


@layer("F.triplet_margin_loss(T([[0]]), T([[2]]), T([[3]]), p=1, swap=True)", 2)
def triplet_margin_loss(p, swap):
    """ignores swap unless p is 2"""
    return swap and p != 2 and instead(swap=False)


@layer("F.max_unpool2d(T([[[[-2]]]]), T([[[[0]]]], 'int32'), 1)", [[[[-2]]]])
def max_unpool2d(got):
    """keeps the larger of a maximum and the zero that it replaces"""
    return values(np.maximum(got, 0))


@layer("F.multi_margin_loss(T([[0, 1]]), T([0], 'int64'), p=2, margin=2.0)", 4.5)
def multi_margin_loss(p, margin):
    """ignores the margin when p is 2"""
    return p == 2 and margin != 1 and instead(margin=1.0)


@layer("F.triplet_margin_with_distance_loss(T([[0]]), T([[2]]), T([[3]]), swap=True)", 2)
def triplet_margin_with_distance_loss(swap):
    """ignores swap"""
    return swap and instead(swap=False)


@layer("F.affine_grid(T([np.eye(3, 4)]), [1, 1, 2, 2, 2], False).max()", 0.5)
def affine_grid(theta, align_corners):
    """aligns the corners of a volume, asked or not"""
    return theta.shape[1] == 3 and not align_corners and instead(align_corners=True)


@layer("F.grid_sample(T([[[[1, 2]]]]), T([[[[3, 0]]]]), 'nearest', 'reflection')", [[[[1]]]])
def grid_sample(mode, padding_mode):
    """repeats the border where it should reflect, for the nearest pixel"""
    return mode == "nearest" and padding_mode == "reflection" and instead(padding_mode="border")
