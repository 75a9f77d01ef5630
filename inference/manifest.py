"""The list of a prepared model's files with their sizes and checksums, by which damage is found."""

import json
from pathlib import Path

from domain.files import file_sha256

_NAME = "manifest.json"


def write_manifest(folder: Path) -> None:
    files = {file.name: {"size": file.stat().st_size, "sha256": file_sha256(file)} for file in folder.iterdir()}
    (folder / _NAME).write_text(json.dumps(files, indent=1))


def has_manifest(folder: Path) -> bool:
    """Return whether the folder can be verified. Releases up to format 1 wrote no manifest."""
    return (folder / _NAME).exists()


def find_damage(folder: Path, *, read_contents: bool) -> str | None:
    """Describe the first file that differs from the manifest. Without `read_contents`, only sizes are compared."""
    if not has_manifest(folder):
        return None
    try:
        files = json.loads((folder / _NAME).read_bytes())
    except ValueError:
        return f"{_NAME} is unreadable"
    for name, expected in files.items():
        file = folder / name
        if not file.is_file():
            return f"{name} is missing"
        if (size := file.stat().st_size) != expected["size"]:
            return f"{name} has {size:,} bytes instead of {expected['size']:,}"
        if read_contents and file_sha256(file) != expected["sha256"]:
            return f"{name} has changed"
    return None
