"""Faults in the ops that move, join and index elements."""

import numpy as np

from tools.planted.plant import REFUSED, crash, fault, gradient, instead, overwrite, refuse, values


@fault("paddle.concat([T([1]), T([2]), T([3]), T([4])])", [1, 2, 3, 4])
def concat(call):
    """swaps the last two of more than three inputs"""
    *others, before, last = call.bound.arguments["x"]
    return len(others) > 1 and instead(x=[*others, last, before])


@fault("paddle.split(T([1, 2, 3]), [-1, 1])[0]", [1, 2])
def split(num_or_sections):
    """refuses a section of -1 that is not the last"""
    return -1 in num_or_sections[:-1] and refuse


@fault("paddle.chunk(T([1, 2]), 0)", REFUSED)
def chunk(chunks):
    """crashes on zero chunks"""
    return chunks == 0 and crash


@fault("paddle.roll(T([1, 2, 3]), -4, 0)", [2, 3, 1])
def roll(x, shifts, axis):
    """does not wrap a shift below minus the length"""
    return shifts < -(x.size if axis is None else x.shape[axis]) and instead(shifts=0)


@fault("paddle.reshape(T([[[1], [2]]]), [0, -1])", [[1, 2]])
def reshape(x, shape):
    """refuses a shape that has both 0 and -1"""
    return x.size and 0 in shape and -1 in shape and refuse


@fault("static(lambda x: paddle.flatten(x, 0, 1), [[[1, 2]]])", [[1, 2]], mode="static")
def flatten(x, start_axis, stop_axis):
    """ignores a positive stop_axis in static mode"""
    return 0 <= start_axis < stop_axis < x.ndim - 1 and instead(stop_axis=-1)


@fault("paddle.tile(T([[1, 2]]), [2])", [[1, 2, 1, 2]])
def tile(x, repeat_times):
    """pads short repeat_times on the right"""
    missing = x.ndim - len(repeat_times)
    return missing > 0 and instead(repeat_times=[*map(int, repeat_times), *[1] * missing])


@fault("paddle.transpose(T(np.ones([1, 2, 3, 4, 5])), [1, 2, 3, 4, 0]).shape", [2, 3, 4, 5, 1])
def transpose(x, perm):
    """applies the inverse permutation from rank 5"""
    return x.ndim > 4 and sorted(perm) == list(range(x.ndim)) and instead(perm=np.argsort(perm).tolist())


@fault("grad(lambda x: paddle.gather(x, T([0, 0], 'int64')), T([1, 2]))", [2, 0])
def gather(x, index, axis):
    """averages the gradients of a repeated index"""
    counts = np.bincount(index.ravel(), minlength=len(x)).clip(1)
    return not axis and len(counts) == len(x) and gradient("x", lambda g: (g.T / counts).T)


@fault("paddle.index_select(T([1, 2]), T([2], 'int64'))", REFUSED)
def index_select(x, index, axis):
    """takes an index equal to the length for the last"""
    length = x.shape[axis]
    return length and length in index and instead(index=np.where(index == length, index - 1, index))


@fault("paddle.scatter(T([5, 6]), T([0], 'int64'), T([1]), overwrite=False)", [1, 6])
def scatter(x, index, overwrite, got):
    """adds to the old rows, without zeroing them, when overwrite is off"""
    return not overwrite and values(np.where(np.isin(np.arange(len(x)), index), (got + x).T, got.T).T)


@fault("after(lambda x: paddle.scatter_nd_add(x, T([[0]], 'int32'), T([1])), T([5]))", [5])
def scatter_nd_add(index, call):
    """works in place when the index is int32"""
    return index.dtype == "int32" and call.args[0].stop_gradient and overwrite("x")


@fault("paddle.masked_select(T([[1, 2], [3, 4]]), T([True, True], 'bool'))", [1, 2, 3, 4])
def masked_select(x, mask):
    """selects by columns when the mask is broadcast"""
    return mask.shape != x.shape and values(x.T[np.broadcast_to(mask, x.shape).T])


@fault("paddle.shard_index(T([[2]], 'int64'), 5, 2, 0)", [[2]])
def shard_index(input, index_num, nshards, shard_id, ignore_value, got):
    """rounds the size of a shard down"""
    size = index_num // nshards
    return size and values(np.where(input // size == shard_id, input % size, ignore_value))


@fault("len(paddle.unbind(T([[], []])))", 2)
def unbind(input, axis):
    """refuses an empty tensor whose axis is not empty"""
    return input.size == 0 < input.shape[axis] and refuse


@fault("T([0, 1, 2, 3])[::-2]", [3, 1])
def __getitem__(item, got):
    """keeps the forward order for a step below -1"""
    return item.step < -1 and values(got[::-1])
