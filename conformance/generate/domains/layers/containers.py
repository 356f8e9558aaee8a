"""The cases of the containers. Each is changed in some way, and then shows what it holds and in which order."""

from collections.abc import Sequence

from conformance.generate.draw import Draw, class_domain
from conformance.generate.objects import New, ObjectCase, Source, new
from conformance.reference.dtypes import DType

# It makes a layer whose one parameter tells it from the others.
_SCALING = "scaling = lambda k: paddle.nn.Linear(1, 1, paddle.nn.initializer.Constant(k), bias_attr=False)"
_LISTED = [
    ["layers.append({0})"],
    ["layers.extend([{0}, {1}])"],
    *([f"layers.insert({index}, {{0}})"] for index in (0, 1, -1, 3)),
    *([f"layers[{index}] = {{0}}"] for index in (1, -1)),
    ["del layers[1]"],
    ["del layers[0]", "layers.append({0})"],
    *([f"layers = layers[{part}]"] for part in ("1:", "::-1")),
]


@class_domain("nn.Sequential")
def sequential(d: Draw) -> ObjectCase:
    members = [_scaling(factor) for factor in (0.5, 0.25, 0.125)]
    named = d.pick("named", False, True)
    given = [(name, member) for name, member in zip("abc", members, strict=True)] if named else members
    changes = d.pick("change", [], *([['layers["b"] = {0}'], ['del layers["b"]']] if named else _LISTED))
    observed = [
        "out += [layers[0].weight.numpy(), layers[-1].weight.numpy()]",
        "out.append(layers(x).numpy())",
    ]
    return _case(d, new(d.op.name, layers=tuple(given)), changes, observed)


@class_domain("nn.LayerList")
def layer_list(d: Draw) -> ObjectCase:
    others = [["del layers[:2]"], ["layers.pop(0)"], ["layers += [{0}]"], ["layers = layers + layers[:1]"]]
    changes = d.pick("change", [], *_LISTED, *others)
    observed = [
        "out += [member.weight.numpy() for member in layers]",
        "out.append(layers[-1].weight.numpy())",
    ]
    constructor = new(d.op.name, sublayers=[_scaling(factor) for factor in (0.5, 0.25, 0.125)])
    return _case(d, constructor.by_position(), changes, [*observed, "out += list(layers.state_dict())"])


@class_domain("nn.LayerDict")
def layer_dict(d: Draw) -> ObjectCase:
    members = {"b": _scaling(0.5), "a": _scaling(0.25)}
    changes = d.pick(
        "change",
        [],
        *([f'layers["{key}"] = {{0}}'] for key in "bc"),
        ['del layers["b"]'],
        ['out.append(layers.pop("b").weight.numpy())'],
        ['layers.update([("c", {0}), ("a", {1})])'],
        ["layers.clear()"],
    )
    constructor = new(d.op.name, sublayers=d.pick("form", members, list(members.items())))
    observed = ["out += list(layers.keys())", 'out.append("a" in layers)', "out += list(layers.state_dict())"]
    return _case(d, constructor.by_position(), changes, observed)


@class_domain("nn.ParameterList")
def parameter_list(d: Draw) -> ObjectCase:
    changes = d.pick("change", [], ["layers.append({0}.weight)"], ["layers[0] = {0}.weight"])
    constructor = new(
        d.op.name, parameters=[Source(f"{_scaling(factor)!r}.weight") for factor in (0.5, 0.25)]
    )
    observed = ["out.append(layers[1].numpy())", "out += list(layers.state_dict())"]
    return _case(d, constructor.by_position(), changes, observed)


@class_domain("nn.ParameterDict")
def parameter_dict(d: Draw) -> ObjectCase:
    members = {key: Source(f"{_scaling(factor)!r}.weight") for key, factor in (("b", 0.5), ("a", 0.25))}
    assignments = ([f'layers["{key}"] = {{0}}.weight'] for key in "bc")
    changes = d.pick("change", [], *assignments, ['layers.update([("c", {0}.weight)])'])
    constructor = new(d.op.name, parameters=d.pick("form", members, list(members.items())))
    return _case(
        d, constructor.by_position(), changes, ["out += list(layers)", 'out.append(layers["a"].numpy())']
    )


def _scaling(factor: float) -> Source:
    return Source(f"scaling({factor})")


def _case(d: Draw, constructor: New, changes: Sequence[str], observed: Sequence[str]) -> ObjectCase:
    steps = [change.format(repr(_scaling(2.0)), repr(_scaling(4.0))) for change in changes]
    steps += [
        "out.append(len(layers))",
        "out += [member.numpy() for member in layers.parameters()]",
        *observed,
    ]
    return ObjectCase(
        "layers",
        constructor,
        tuple(steps),
        setup=(_SCALING,),
        tensors={"x": d.plain("x", (2, 1), DType.float32)},
    )
