"""The cases of the classes in `reference/nn/parameter.py`."""

from conformance.generate.draw import Draw, class_domain
from conformance.generate.layer_cases import layer_dtype
from conformance.generate.objects import ObjectCase, Source, new
from conformance.reference.dtypes import DType


@class_domain("ParamAttr")
def param_attr(d: Draw) -> ObjectCase:
    """Each attribute shows in a step of SGD that clips and decays."""
    decay = Source("paddle.regularizer.L2Decay(0.25)")
    constructor = new(
        d.op.name,
        initializer=d.pick("initializer", None, new("nn.initializer.Constant", value=0.5)),
        learning_rate=d.pick("learning_rate", 1.0, 0.5, 0.0),
        regularizer=d.pick("regularizer", None, decay),
        trainable=d.pick("trainable", True, False),
        need_clip=d.pick("need_clip", True, False),
    )
    ones = new("nn.initializer.Constant", value=1.0)
    making = f'paddle.create_parameter([2], "float32", attr={{}}, default_initializer={ones!r})'
    steps = (
        f"w = {making.format('attr')}\nv = {making.format(None)}",
        "optimizer = paddle.optimizer.SGD(0.5, parameters=[w, v], grad_clip=paddle.nn.ClipGradByValue(1.5))\n"
        "(x * (w + v)).sum().backward()\noptimizer.step()",
    )
    x = d.plain("x", (3, 2), DType.float32, (1.0, 2.0))
    return ObjectCase("attr", constructor, steps, "[w.detach(), v.detach()]", {"x": x})


@class_domain("nn.Parameter")
def parameter(d: Draw) -> ObjectCase:
    x = d.plain("x", d.pick("shape", (2, 3), (), (0, 2)), layer_dtype(d))
    constructor = new(d.op.name, data=Source("x"), requires_grad=d.pick("requires_grad", True, False))
    steps = (
        "out += [weight.numpy(), weight.stop_gradient]",
        "layer = paddle.nn.Layer()\nlayer.weight = weight\nout += list(layer.state_dict())",
    )
    return ObjectCase("weight", constructor, steps, tensors={"x": x})
