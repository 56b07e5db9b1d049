"""Writing a file that takes a while, without ruining the last one if that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from semantic_loop.errors import ValidationError


@contextmanager
def replacing(target: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Yield a new file, which takes the place of `target` once the block has ended well."""
    if target.exists() and not target.is_file():
        raise ValidationError(f"{target} is not a file; name a file, or none for standard output")
    if not target.parent.is_dir():
        raise ValidationError(f"cannot write {target}: there is no folder {target.parent}")
    draft = target.with_name(f"{target.name}.partial")
    try:
        with draft.open("w", encoding=encoding, newline="") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
