"""Convolutions as layers."""

from collections.abc import Callable
from math import prod, sqrt
from typing import Any, ClassVar

from conformance.reference.arguments import Integers, integer
from conformance.reference.classes import layer
from conformance.reference.contract import may_refuse, require, require_specified
from conformance.reference.helpers.windows import formats, given_pads, per_axis
from conformance.reference.nn.initializer import Normal
from conformance.reference.nn.layer import Layer
from conformance.reference.ops.nn import conv
from conformance.reference.ops.nn.common import pad
from conformance.reference.tensor import Tensor


class _Conv(Layer):
    """A convolution along `rank` axes. The channels come first unless a data format says otherwise."""

    op: ClassVar[Callable[..., Tensor]]
    rank: ClassVar[int]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Integers,
        stride: Integers = 1,
        padding: Any = 0,
        dilation: Integers = 1,
        groups: int = 1,
        *,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype)
        require(padding_mode in ("zeros", "reflect", "replicate", "circular"), "unknown padding")
        require_specified(
            padding_mode == "zeros" or not isinstance(padding, str), "padding by name in a mode"
        )
        if padding_mode != "zeros" and not isinstance(padding, int):
            may_refuse("list of paddings in a mode other than zeros")
        self._stride, self._padding, self._dilation, self._groups = stride, padding, dilation, groups
        self._padding_mode, self._data_format = padding_mode, data_format or formats(self.rank)[0]
        shape = _shape_of_filters(out_channels, in_channels, groups, kernel_size, self.rank)
        deviation = sqrt(2 / max(in_channels * prod(shape[2:]), 1))
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=Normal(0.0, deviation))
        self.bias = self.create_parameter([out_channels], bias_attr if bias else False, is_bias=True)

    def forward(self, x: Tensor) -> Tensor:
        padding = self._padding
        if self._padding_mode != "zeros":
            sides = [
                side for both in given_pads(padding, self.rank, self._data_format)[::-1] for side in both
            ]
            x, padding = pad(x, sides, self._padding_mode, data_format=self._data_format), 0
        return self.op(
            x, self.weight, self.bias, self._stride, padding, self._dilation, self._groups, self._data_format
        )


@layer(also=["Conv1d"])
class Conv1D(_Conv):
    op = staticmethod(conv.conv1d)
    rank = 1


@layer(also=["Conv2d"])
class Conv2D(_Conv):
    op = staticmethod(conv.conv2d)
    rank = 2


@layer(also=["Conv3d"])
class Conv3D(_Conv):
    op = staticmethod(conv.conv3d)
    rank = 3


class _ConvTranspose(Layer):
    """A transposed convolution along `rank` axes."""

    op: ClassVar[Callable[..., Tensor]]
    rank: ClassVar[int]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Integers,
        stride: Integers = 1,
        padding: Any = 0,
        output_padding: Integers = 0,
        dilation: Integers = 1,
        groups: int = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str | None = None,
    ) -> None:
        super().__init__()
        self._stride, self._padding, self._dilation, self._groups = stride, padding, dilation, groups
        self.output_padding, self._data_format = output_padding, data_format or formats(self.rank)[0]
        shape = _shape_of_filters(in_channels, out_channels, groups, kernel_size, self.rank)
        self.weight = self.create_parameter(shape, weight_attr)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, output_size: Integers | None = None) -> Tensor:
        if output_size is not None and self.output_padding:
            may_refuse("two ways to give the output size")
        return self.op(
            x,
            self.weight,
            self.bias,
            self._stride,
            self._padding,
            self.output_padding if output_size is None else 0,
            groups=self._groups,
            dilation=self._dilation,
            output_size=output_size,
            data_format=self._data_format,
        )


@layer()
class Conv1DTranspose(_ConvTranspose):
    """Unlike the other two, it takes the groups before the dilation."""

    op = staticmethod(conv.conv1d_transpose)
    rank = 1

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Integers,
        stride: Integers = 1,
        padding: Any = 0,
        output_padding: Integers = 0,
        groups: int = 1,
        dilation: Integers = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCL",
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            output_padding,
            dilation,
            groups,
            weight_attr,
            bias_attr,
            data_format,
        )


@layer()
class Conv2DTranspose(_ConvTranspose):
    op = staticmethod(conv.conv2d_transpose)
    rank = 2


@layer()
class Conv3DTranspose(_ConvTranspose):
    op = staticmethod(conv.conv3d_transpose)
    rank = 3


def _shape_of_filters(whole: int, grouped: int, groups: int, kernel_size: Integers, rank: int) -> list[int]:
    require(integer(groups) > 0, "count that is not positive")
    require(grouped % groups == 0, "channels that the groups do not divide")
    return [whole, grouped // groups, *per_axis(kernel_size, rank, "kernel size", least=0)]
