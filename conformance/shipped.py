"""Where the data that comes with the package lies: inside it in a wheel, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def shipped() -> Path:
    """The folder of case files."""
    return _folder("cases", "cases")


def recorded() -> Path:
    """The run that comes with the package."""
    return _folder("recorded", "reports/recorded") / "run.json.gz"


def _folder(in_a_wheel: str, in_a_checkout: str) -> Path:
    return _PACKAGE / in_a_wheel if (_PACKAGE / in_a_wheel).is_dir() else _PACKAGE.parent / in_a_checkout
