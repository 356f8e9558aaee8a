"""The layers that pad the spatial axes of a batch."""

from conformance.reference.arguments import Integers
from conformance.reference.classes import layer
from conformance.reference.nn._shared import Name, OpLayer
from conformance.reference.ops.nn.common import pad


@layer()
class Pad1D(OpLayer):
    op = staticmethod(pad)

    def __init__(
        self,
        padding: Integers,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCL",
        name: Name = None,
    ) -> None:
        super().__init__(pad=_sides(padding, 1), mode=mode, value=value, data_format=data_format)


@layer()
class Pad2D(OpLayer):
    op = staticmethod(pad)

    def __init__(
        self,
        padding: Integers,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCHW",
        name: Name = None,
    ) -> None:
        super().__init__(pad=_sides(padding, 2), mode=mode, value=value, data_format=data_format)


@layer()
class Pad3D(OpLayer):
    op = staticmethod(pad)

    def __init__(
        self,
        padding: Integers,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCDHW",
        name: Name = None,
    ) -> None:
        super().__init__(pad=_sides(padding, 3), mode=mode, value=value, data_format=data_format)


@layer(also=["ConstantPad1d"])
class ConstantPad1D(Pad1D):
    def __init__(self, padding: Integers, value: float, data_format: str = "NCL", name: Name = None) -> None:
        super().__init__(padding, "constant", value, data_format)


@layer(also=["ConstantPad2d"])
class ConstantPad2D(Pad2D):
    def __init__(self, padding: Integers, value: float, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(padding, "constant", value, data_format)


@layer(also=["ConstantPad3d"])
class ConstantPad3D(Pad3D):
    def __init__(
        self, padding: Integers, value: float, data_format: str = "NCDHW", name: Name = None
    ) -> None:
        super().__init__(padding, "constant", value, data_format)


@layer(also=["ZeroPad1d"])
class ZeroPad1D(Pad1D):
    def __init__(self, padding: Integers, data_format: str = "NCL", name: Name = None) -> None:
        super().__init__(padding, "constant", 0.0, data_format)


@layer(also=["ZeroPad2d"])
class ZeroPad2D(Pad2D):
    def __init__(self, padding: Integers, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(padding, "constant", 0.0, data_format)


@layer(also=["ZeroPad3d"])
class ZeroPad3D(Pad3D):
    def __init__(self, padding: Integers, data_format: str = "NCDHW", name: Name = None) -> None:
        super().__init__(padding, "constant", 0.0, data_format)


@layer(also=["ReflectionPad1d"])
class ReflectionPad1D(Pad1D):
    def __init__(self, padding: Integers, data_format: str = "NCL", name: Name = None) -> None:
        super().__init__(padding, "reflect", 0.0, data_format)


@layer(also=["ReflectionPad2d"])
class ReflectionPad2D(Pad2D):
    def __init__(self, padding: Integers, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(padding, "reflect", 0.0, data_format)


@layer(also=["ReflectionPad3d"])
class ReflectionPad3D(Pad3D):
    def __init__(self, padding: Integers, data_format: str = "NCDHW", name: Name = None) -> None:
        super().__init__(padding, "reflect", 0.0, data_format)


@layer(also=["ReplicationPad1d"])
class ReplicationPad1D(Pad1D):
    def __init__(self, padding: Integers, data_format: str = "NCL", name: Name = None) -> None:
        super().__init__(padding, "replicate", 0.0, data_format)


@layer(also=["ReplicationPad2d"])
class ReplicationPad2D(Pad2D):
    def __init__(self, padding: Integers, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(padding, "replicate", 0.0, data_format)


@layer(also=["ReplicationPad3d"])
class ReplicationPad3D(Pad3D):
    def __init__(self, padding: Integers, data_format: str = "NCDHW", name: Name = None) -> None:
        super().__init__(padding, "replicate", 0.0, data_format)


@layer(also=["CircularPad1d"])
class CircularPad1D(Pad1D):
    def __init__(self, padding: Integers, data_format: str = "NCL", name: Name = None) -> None:
        super().__init__(padding, "circular", 0.0, data_format)


@layer(also=["CircularPad2d"])
class CircularPad2D(Pad2D):
    def __init__(self, padding: Integers, data_format: str = "NCHW", name: Name = None) -> None:
        super().__init__(padding, "circular", 0.0, data_format)


@layer(also=["CircularPad3d"])
class CircularPad3D(Pad3D):
    def __init__(self, padding: Integers, data_format: str = "NCDHW", name: Name = None) -> None:
        super().__init__(padding, "circular", 0.0, data_format)


def _sides(padding: Integers, rank: int) -> Integers:
    return [padding] * (2 * rank) if isinstance(padding, int) else padding
