"""The HTML report: one file that needs no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from conformance.report.matrix import LEGEND, MARKS, status
from conformance.run.record import Run

FILE = "index.html"


def page(run: Run) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("page.html").render(run=run, status=status, marks=MARKS, legend=LEGEND)
