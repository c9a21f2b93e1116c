"""Scaling a document's pictures to a size that a judge accepts."""

import base64
import io

from PIL import Image

from skillgauge.checks.documents.document import Picture

# About 1,300 tokens for a page, on which ordinary print is still legible.
LONGEST_SIDE_PX = 1200
# Not every format that Pillow knows: for EPS it would start Ghostscript.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")


def decoded(name: str, data: bytes) -> Picture | None:
    """Return None for a film, a vector drawing, or a picture that is damaged or vast."""
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            return picture_of(name, image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def picture_of(name: str, image: Image.Image, *, adds: bool = True) -> Picture:
    image.thumbnail((LONGEST_SIDE_PX, LONGEST_SIDE_PX))
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    on_white.convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=85)
    return Picture(name=name, kind="jpeg", data=base64.b64encode(buffer.getvalue()).decode(), adds=adds)
