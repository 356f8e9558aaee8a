"""Scenarios in which a random call must repeat under one seed, and differ otherwise."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.generate.case import Call, Scenario
from conformance.generate.draw import Draw
from conformance.generate.grid import single_variations
from conformance.generate.notation import summary
from conformance.generate.objects import ObjectCase
from conformance.generate.traits import traits_of
from conformance.reference.registry import Api, Op

_SCRIPT = """\
def draw():
{body}
    return out.numpy()
paddle.seed(1)
first, second = draw(), draw()
paddle.seed(1)
again = draw()
paddle.seed(2)
# Only the same seed should give the first draw again.
out = np.array([np.array_equal(first, other) for other in (again, second, draw())])"""
_OWN_CODE = ("float64", "dtype:float64", "with-seed", "with-axis", "replacement:True")


def reseeded(record: Api) -> Iterator[Scenario]:
    """Takes the ordinary case, and for an op each variation that may lead to other code.

    Their samples are so large that two draws are never the same by chance.
    """
    if not record.is_random:
        return
    if not isinstance(record, Op):
        yield _scenario(Draw(record).object_case())
        return
    yield _scenario(Draw(record).call())
    variations = single_variations(record).values()
    for trait in _OWN_CODE:
        if call := next((call for call in variations if trait in traits_of(call) and call.is_random), None):
            yield _scenario(call)


def _scenario(case: Call | ObjectCase) -> Scenario:
    plain = case.with_inputs(lambda x: replace(x, grad=False))
    lines = [f"out = {plain.written_input}.clone()"] if plain.written_input else []
    body = "\n".join(f"    {line}" for line in [*lines, *plain.program.splitlines()])
    caption = f"{summary(plain)}, repeated under one seed and under another"
    return Scenario(
        plain.apis, _SCRIPT.format(body=body), plain.inputs, frozenset({"reseeded"}), caption=caption
    )
