"""Zip archives that are the same, byte for byte, whenever their files are."""

import io
import zipfile
from collections.abc import Mapping


def write_zip(files: Mapping[str, bytes], compression: int = zipfile.ZIP_STORED) -> bytes:
    """Return an archive of the files, given by their paths. Its entries have no dates."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16  # The upper 16 bits hold the Unix file mode.
            archive.writestr(entry, content, compression)
    return output.getvalue()
