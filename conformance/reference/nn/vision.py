"""The layers that resize images, trade their pixels and channels, or cut them into blocks."""

from typing import Any

from conformance.reference.arguments import Integers
from conformance.reference.classes import layer
from conformance.reference.nn._shared import Name, OpLayer
from conformance.reference.ops.nn import vision
from conformance.reference.ops.nn.conv import fold, unfold
from conformance.reference.registry import OPS


@layer()
class Upsample(OpLayer):
    op = staticmethod(vision.interpolate)

    def __init__(
        self,
        size: Integers | None = None,
        scale_factor: Any = None,
        mode: str = "nearest",
        align_corners: bool = False,
        align_mode: int = 0,
        data_format: str | None = None,
        recompute_scale_factor: bool | None = None,
        name: Name = None,
    ) -> None:
        super().__init__(
            size=size,
            scale_factor=scale_factor,
            mode=mode,
            align_corners=align_corners,
            align_mode=align_mode,
            data_format=data_format,
            recompute_scale_factor=recompute_scale_factor,
        )


@layer(also=["UpsamplingNearest2d"])
class UpsamplingNearest2D(OpLayer):
    op = staticmethod(vision.interpolate)

    def __init__(
        self,
        size: Integers | None = None,
        scale_factor: Any = None,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__(
            size=_square(size), scale_factor=scale_factor, mode="nearest", data_format=data_format
        )


@layer(also=["UpsamplingBilinear2d"])
class UpsamplingBilinear2D(OpLayer):
    op = staticmethod(vision.interpolate)

    def __init__(
        self,
        size: Integers | None = None,
        scale_factor: Any = None,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__(
            size=_square(size),
            scale_factor=scale_factor,
            mode="bilinear",
            align_corners=True,
            data_format=data_format,
        )


@layer()
class PixelShuffle(OpLayer):
    op = staticmethod(vision.pixel_shuffle)

    def __init__(self, upscale_factor: int, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(upscale_factor=upscale_factor, data_format=data_format)


@layer()
class PixelUnshuffle(OpLayer):
    op = staticmethod(vision.pixel_unshuffle)

    def __init__(self, downscale_factor: int, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(downscale_factor=downscale_factor, data_format=data_format)


@layer()
class ChannelShuffle(OpLayer):
    op = staticmethod(vision.channel_shuffle)

    def __init__(self, groups: int, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(groups=groups, data_format=data_format)


@layer()
class Unfold(OpLayer):
    op = staticmethod(unfold)

    def __init__(
        self,
        kernel_sizes: Integers,
        dilations: Integers = 1,
        paddings: Integers = 0,
        strides: Integers = 1,
        name: Name = None,
    ) -> None:
        super().__init__(kernel_sizes=kernel_sizes, dilations=dilations, paddings=paddings, strides=strides)


@layer(aliases=OPS["paddle.nn.functional.fold"].forms.own_aliases)
class Fold(OpLayer):
    op = staticmethod(fold)

    def __init__(
        self,
        output_sizes: Integers,
        kernel_sizes: Integers,
        dilations: Integers = 1,
        paddings: Integers = 0,
        strides: Integers = 1,
        name: Name = None,
    ) -> None:
        super().__init__(
            output_sizes=output_sizes,
            kernel_sizes=kernel_sizes,
            dilations=dilations,
            paddings=paddings,
            strides=strides,
        )


def _square(size: Integers | None) -> Integers | None:
    return [size, size] if isinstance(size, int) else size
