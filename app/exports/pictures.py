"""A frame's picture at the size that a page needs."""

import base64
import io

from PIL import Image

_EMBEDDED_WIDTH, _QUALITY = 1280, 80  # Pixels: a terminal's text stays legible.


def scaled(picture: bytes, width: int) -> bytes:
    """Never enlarged."""
    with Image.open(io.BytesIO(picture)) as image:
        if image.width <= width:
            return picture
        image.thumbnail((width, image.height))
        image.save(output := io.BytesIO(), "JPEG", quality=_QUALITY)
    return output.getvalue()


def embedded(picture: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(scaled(picture, _EMBEDDED_WIDTH)).decode()}"
