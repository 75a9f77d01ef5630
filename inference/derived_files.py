"""Keeps small things that are slow to work out from a model's file, so that later processes start sooner."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from domain.files import atomic_write


def derive_once(model: Path, format_name: str, derive: Callable[[Path], bytes], cache_folder: Path) -> bytes:
    """Return what `derive` makes of the model. Change `format_name` with that function, or old results are reused."""
    status = model.stat()
    key = hashlib.sha256(repr((model.resolve(), status.st_size, status.st_mtime_ns)).encode()).hexdigest()[:16]
    file = cache_folder / "derived" / f"{key}.{format_name}"
    with suppress(OSError):
        return file.read_bytes()
    content = derive(model)
    with suppress(OSError):  # The folder may be read-only.
        file.parent.mkdir(exist_ok=True)
        atomic_write(file, content)
    return content
