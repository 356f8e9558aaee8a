"""Where the data that comes with the package lies."""

from pathlib import Path


def shipped() -> Path:
    """`cases`, which is inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).parent
    return package / "cases" if (package / "cases").is_dir() else package.parent / "cases"
