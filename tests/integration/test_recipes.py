"""A seed and a shape give the same elements in a release as on the host."""

import pytest

from conformance.generate.inputs import Input
from conformance.releases.select import select
from conformance.repro.program import input_source
from conformance.run.client import Worker
from conformance.worker.modes import script_job
from tests.unit.test_recipes import RECIPES


@pytest.mark.parametrize("release", ["2.4.2", "3.3.1"])
def test_an_older_numpy_makes_the_same_elements(release):
    inputs = [Input.from_seed(recipe) for recipe in RECIPES]
    with Worker(select([release])[0].interpreter()) as worker:
        [report] = worker.run([script_job(f"out = [{', '.join(input_source(x) for x in inputs)}]")])
    assert report.outputs == [x.packed for x in inputs]
