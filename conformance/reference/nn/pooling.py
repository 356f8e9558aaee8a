"""Pooling and unpooling as layers."""

from typing import Any

from conformance.reference.arguments import Integers
from conformance.reference.classes import layer
from conformance.reference.nn._shared import Name, OpLayer
from conformance.reference.ops.nn import pooling
from conformance.reference.tensor import Tensor


@layer()
class AvgPool1D(OpLayer):
    op = staticmethod(pooling.avg_pool1d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        exclusive: bool = True,
        ceil_mode: bool = False,
        name: Name = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size, stride=stride, padding=padding, exclusive=exclusive, ceil_mode=ceil_mode
        )


@layer()
class AvgPool2D(OpLayer):
    op = staticmethod(pooling.avg_pool2d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: float | None = None,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            ceil_mode=ceil_mode,
            exclusive=exclusive,
            divisor_override=divisor_override,
            data_format=data_format,
        )


@layer()
class AvgPool3D(OpLayer):
    op = staticmethod(pooling.avg_pool3d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: float | None = None,
        data_format: str = "NCDHW",
        name: Name = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            ceil_mode=ceil_mode,
            exclusive=exclusive,
            divisor_override=divisor_override,
            data_format=data_format,
        )


@layer()
class MaxPool1D(OpLayer):
    op = staticmethod(pooling.max_pool1d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        name: Name = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            return_mask=return_mask,
            ceil_mode=ceil_mode,
        )


@layer()
class MaxPool2D(OpLayer):
    op = staticmethod(pooling.max_pool2d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            return_mask=return_mask,
            ceil_mode=ceil_mode,
            data_format=data_format,
        )


@layer()
class MaxPool3D(OpLayer):
    op = staticmethod(pooling.max_pool3d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCDHW",
        name: Name = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            return_mask=return_mask,
            ceil_mode=ceil_mode,
            data_format=data_format,
        )


@layer(also=["LPPool1d"])
class LPPool1D(OpLayer):
    op = staticmethod(pooling.lp_pool1d)

    def __init__(
        self,
        norm_type: float,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        data_format: str = "NCL",
        name: Name = None,
    ) -> None:
        super().__init__(
            norm_type=norm_type,
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            ceil_mode=ceil_mode,
            data_format=data_format,
        )


@layer(also=["LPPool2d"])
class LPPool2D(OpLayer):
    op = staticmethod(pooling.lp_pool2d)

    def __init__(
        self,
        norm_type: float,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__(
            norm_type=norm_type,
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            ceil_mode=ceil_mode,
            data_format=data_format,
        )


@layer(also=["AdaptiveAvgPool1d"])
class AdaptiveAvgPool1D(OpLayer):
    op = staticmethod(pooling.adaptive_avg_pool1d)

    def __init__(self, output_size: Any, name: Name = None) -> None:
        super().__init__(output_size=output_size)


@layer(also=["AdaptiveAvgPool2d"])
class AdaptiveAvgPool2D(OpLayer):
    op = staticmethod(pooling.adaptive_avg_pool2d)

    def __init__(self, output_size: Any, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(output_size=output_size, data_format=data_format)


@layer(also=["AdaptiveAvgPool3d"])
class AdaptiveAvgPool3D(OpLayer):
    op = staticmethod(pooling.adaptive_avg_pool3d)

    def __init__(self, output_size: Any, data_format: str = "NCDHW", name: Name = None) -> None:
        super().__init__(output_size=output_size, data_format=data_format)


class _AdaptiveMaxPool(OpLayer):
    def __init__(self, output_size: Any, return_mask: bool = False, name: Name = None) -> None:
        super().__init__(output_size=output_size, return_mask=return_mask)


@layer(also=["AdaptiveMaxPool1d"], aliases={"return_indices": "return_mask"})
class AdaptiveMaxPool1D(_AdaptiveMaxPool):
    op = staticmethod(pooling.adaptive_max_pool1d)


@layer(also=["AdaptiveMaxPool2d"], aliases={"return_indices": "return_mask"})
class AdaptiveMaxPool2D(_AdaptiveMaxPool):
    op = staticmethod(pooling.adaptive_max_pool2d)


@layer(also=["AdaptiveMaxPool3d"], aliases={"return_indices": "return_mask"})
class AdaptiveMaxPool3D(_AdaptiveMaxPool):
    op = staticmethod(pooling.adaptive_max_pool3d)


class _FractionalMaxPool(OpLayer):
    def __init__(
        self,
        output_size: Any,
        kernel_size: Integers | None = None,
        random_u: float | None = None,
        return_mask: bool = False,
        name: Name = None,
    ) -> None:
        super().__init__(
            output_size=output_size, kernel_size=kernel_size, random_u=random_u, return_mask=return_mask
        )


@layer()
class FractionalMaxPool2D(_FractionalMaxPool):
    op = staticmethod(pooling.fractional_max_pool2d)


@layer()
class FractionalMaxPool3D(_FractionalMaxPool):
    op = staticmethod(pooling.fractional_max_pool3d)


class _MaxUnPool(OpLayer):
    def forward(self, x: Tensor, indices: Tensor, output_size: Integers | None = None) -> Any:
        return super().forward(x, indices, output_size=output_size or self.output_size)


@layer(also=["MaxUnpool1d"])
class MaxUnPool1D(_MaxUnPool):
    op = staticmethod(pooling.max_unpool1d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        data_format: str = "NCL",
        output_size: Integers | None = None,
        name: Name = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            data_format=data_format,
            output_size=output_size,
        )


@layer(also=["MaxUnpool2d"])
class MaxUnPool2D(_MaxUnPool):
    op = staticmethod(pooling.max_unpool2d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        data_format: str = "NCHW",
        output_size: Integers | None = None,
        name: Name = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            data_format=data_format,
            output_size=output_size,
        )


@layer(also=["MaxUnpool3d"])
class MaxUnPool3D(_MaxUnPool):
    op = staticmethod(pooling.max_unpool3d)

    def __init__(
        self,
        kernel_size: Integers,
        stride: Integers | None = None,
        padding: Any = 0,
        data_format: str = "NCDHW",
        output_size: Integers | None = None,
        name: Name = None,
    ) -> None:
        super().__init__(
            kernel_size=kernel_size,
            stride=stride,
            padding=padding,
            data_format=data_format,
            output_size=output_size,
        )
