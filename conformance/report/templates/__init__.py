"""The templates of generated Markdown, with `$name` for each value."""

from importlib.resources import files
from string import Template


def fill(template: str, **values: object) -> str:
    """The values go in as they are, so the caller escapes them."""
    return Template((files(__package__) / template).read_text("utf-8").rstrip()).substitute(values)
