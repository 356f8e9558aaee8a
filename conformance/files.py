"""Writing files so that nothing is lost."""

from collections.abc import Mapping
from pathlib import Path

from conformance.errors import ConformanceError


def write_whole(path: Path, content: str | bytes) -> None:
    """The file is either as it was or complete."""
    write_together(path.parent, {path.name: content})


def write_together(folder: Path, contents: Mapping[str, str | bytes], scratch: Path | None = None) -> None:
    """No file is replaced until all are written, so a full disk leaves the earlier ones as they were."""
    partials = {name: (scratch or folder) / f".{name}.partial" for name in contents}
    try:
        for name, content in contents.items():
            partials[name].write_bytes(content.encode() if isinstance(content, str) else content)
        for name, partial in partials.items():
            partial.replace(folder / name)
    except OSError as error:
        raise ConformanceError(f"Could not write to {folder}: {error.strerror}.") from None
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)
