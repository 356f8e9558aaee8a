"""The cases of `Layer` itself: each of its behaviours, on trees of several kinds."""

from conformance.generate.draw import Draw, class_domain
from conformance.generate.objects import ObjectCase, new
from conformance.reference.dtypes import DType

_MEMBERS = """\
layer.first = paddle.nn.Linear(2, 2)
layer.inner = paddle.nn.Sequential(paddle.nn.Tanh(), paddle.nn.Linear(2, 2, bias_attr=False))
layer.first.weight.set_value(w)
layer.inner[1].weight.set_value(v)
layer.register_buffer("scale", paddle.ones([2]))"""
_MORE_MEMBERS = [
    "layer.again = layer.first",
    "layer.tied = layer.first.weight",
    "layer.own = layer.create_parameter([2], is_bias=True)",
    'layer.inner.register_buffer("steps", paddle.to_tensor([3], "int64"))',
    'layer.register_buffer("cache", paddle.ones([1]), persistable=False)',
    "layer.plain = paddle.ones([1])",
    "layer.first.bias = None",
    "layer.first.weight.trainable = False",
]
_RESULT = "out.append(layer.inner(layer.first(x)).detach())"
_BACKWARD = "layer.inner(layer.first(x)).sum().backward()"
_KEYS = "out += list(layer.state_dict())"
_VALUES = "out += [member.numpy() for member in layer.state_dict().values()]"
_DOUBLED = "{key: member.numpy() * 2 for key, member in layer.state_dict().items()}"
_MODES = "out += [part.training for part in layer.sublayers(include_self=True)]"
_GRADIENT = "out.append(layer.inner[1].weight.gradient())"
_ADD_ONE = "lambda _, inputs: inputs[0] + 1"
_TRIPLE = "lambda _, inputs, output: output * 3"

# What each behaviour does and observes. One that reads the whole tree meets each of the further members.
_OF_THE_TREE = [
    [_KEYS, _VALUES],
    ["out += list(layer.state_dict(include_sublayers=False))"],
    ['out += list(layer.state_dict(structured_name_prefix="model."))'],
    ["out += [name for name, _ in layer.named_parameters()]", "out.append(len(layer.parameters()))"],
    ["out += [name for name, _ in layer.named_buffers()]", "out.append(len(layer.buffers()))"],
    [
        "out += [name for name, _ in layer.named_sublayers()]",
        "out += [name for name, _ in layer.named_children()]",
    ],
    [f"layer.set_state_dict({_DOUBLED})", _VALUES],
    ['layer.to(dtype="float64")', _VALUES],
    ['layer.astype("float64")', _VALUES],
    ["layer.double()", _VALUES],
    ["layer.half()", _VALUES],
    ["layer.double()", "layer.float()", _VALUES],
]
_OTHERS = [
    ['out += [name for name, _ in layer.named_parameters(prefix="model")]'],
    ["out += [name for name, _ in layer.first.named_parameters(include_sublayers=False)]"],
    ["out += [name for name, _ in layer.named_modules()]"],
    ['out.append(layer.get_sublayer("inner.1").weight.numpy())'],
    ['layer.set_sublayer("inner.0", paddle.nn.ReLU())', _RESULT],
    ["layer.apply(lambda part: out.append(len(part.parameters())))"],
    ["layer.eval()", _MODES, "layer.inner.train()", _MODES],
    ["layer.train(False)", _MODES],
    ['layer.set_state_dict({"first.weight": w * 2})', _VALUES],
    [
        'missing, unexpected = layer.set_state_dict({"first.weight": w, "other": v})\nout += missing + unexpected'
    ],
    [f"layer.load_state_dict({_DOUBLED})", _VALUES],
    ['layer.load_state_dict({"first.weight": w})'],
    ['layer.load_state_dict({"first.weight": w * 2}, strict=False)', _VALUES],
    ['layer.state_dict()["first.weight"].set_value(w * 2)', _RESULT],
    ["layer.scale = paddle.zeros([2])", _KEYS, _VALUES],
    ["layer.first = None", _KEYS],
    ["layer.first.weight = w"],
    ['layer.register_buffer("a.b", x)'],
    ['layer.add_parameter("first", layer.first.bias)'],
    ['layer.add_parameter("own", layer.create_parameter([1], is_bias=True))', _KEYS],
    ['layer.add_sublayer("last", paddle.nn.Linear(1, 1))', _KEYS],
    [_BACKWARD, _BACKWARD, _GRADIENT, "layer.clear_gradients()", _BACKWARD, _GRADIENT],
    [_BACKWARD, "layer.zero_grad()", _BACKWARD, _GRADIENT],
    [_BACKWARD, 'layer.to(dtype="float64")', _GRADIENT],
    ["layer.requires_grad_(False)", "out += [member.stop_gradient for member in layer.parameters()]"],
    ['layer.to("cpu")', _RESULT],
    [f"hook = layer.first.register_forward_pre_hook({_ADD_ONE})", _RESULT, "hook.remove()", _RESULT],
    [f"hook = layer.first.register_forward_post_hook({_TRIPLE})", _RESULT, "hook.remove()", _RESULT],
    [f"layer.first.register_forward_post_hook({_TRIPLE})", _BACKWARD, _GRADIENT],
    ["layer.first.register_forward_post_hook(lambda _, inputs, output: out.append(output.numpy()))", _RESULT],
    *(
        [
            f"layer.first.register_forward_pre_hook({_ADD_ONE})",
            f"layer.first.register_forward_pre_hook(lambda _, inputs: (inputs[0] * 2,){order})",
            _RESULT,
        ]
        for order in ("", ", prepend=True")
    ),
]


@class_domain("nn.Layer")
def layer(d: Draw) -> ObjectCase:
    steps = d.pick("behaviour", _OF_THE_TREE[0], *_OTHERS, pair_with=_OF_THE_TREE[1:])
    more = d.pick("member", [], *([member] for member in _MORE_MEMBERS)) if steps in _OF_THE_TREE else []
    tensors = {name: d.plain(name, (2, 2), DType.float32, (-1.0, 1.0)) for name in "xwv"}
    return ObjectCase("layer", new(d.op.name), (_MEMBERS, *more, *steps), tensors=tensors)
