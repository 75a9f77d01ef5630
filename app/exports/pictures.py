"""Resizing a frame's picture, and embedding it in a document."""

import base64
import io
from collections.abc import Callable

from PIL import Image

PictureLoader = Callable[[str], bytes]
"""Takes a frame's id and returns its JPEG picture."""

_EMBEDDED_WIDTH_PX = 1280  # At this width a terminal's text stays legible.
_JPEG_QUALITY = 80  # On Pillow's scale, which ends at 100.


def shrink_to_width(picture: bytes, width: int) -> bytes:
    """Return a JPEG picture at most `width` pixels wide. A narrower one is returned as it is."""
    output = io.BytesIO()
    with Image.open(io.BytesIO(picture)) as image:
        if image.width <= width:
            return picture
        image.thumbnail((width, image.height))
        image.save(output, "JPEG", quality=_JPEG_QUALITY)
    return output.getvalue()


def shrink_for_document(picture: bytes) -> bytes:
    """Return a JPEG picture, shrunk to the width that a document needs."""
    return shrink_to_width(picture, _EMBEDDED_WIDTH_PX)


def to_data_url(picture: bytes) -> str:
    """Return a JPEG picture as a `data:` URL, shrunk to the width that a document needs."""
    encoded = base64.b64encode(shrink_for_document(picture)).decode()
    return f"data:image/jpeg;base64,{encoded}"
