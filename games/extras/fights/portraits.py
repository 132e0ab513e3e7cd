"""A folder of `first-last.jpg`. A name is looked up among its files, and never made a path."""

import io
from pathlib import Path

from games.common.errors import UsageError, missing_extra
from games.extras.fights.tables import name_key

try:
    from PIL import Image, ImageOps
except ImportError:
    raise missing_extra("game.portraits", "llm") from None

_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
_LONGEST_SIDE = 512


class Portraits:
    def __init__(self, folder: str) -> None:
        try:
            root = Path(folder).resolve()
            files = sorted(root.iterdir(), reverse=True)  # so that a .jpg wins over a .png
        except OSError as error:
            raise UsageError(f"cannot read the folder {folder}: {error.strerror}") from None
        self._files = {
            name_key(file.stem): file
            for file in files
            if file.suffix.lower() in _SUFFIXES
            and not file.name.startswith(".")  # macOS leaves a ._twin of each file
            and file.resolve().is_relative_to(root)
        }
        self._jpegs: dict[str, bytes | None] = {}

    def has(self, name: str) -> bool:
        return name_key(name) in self._files

    def jpeg(self, name: str) -> bytes | None:
        """Whatever the file really is, on white and at a modest size. None if it is no image."""
        if (key := name_key(name)) not in self._jpegs:
            self._jpegs[key] = _as_jpeg(self._files[key])
        return self._jpegs[key]


def _as_jpeg(file: Path) -> bytes | None:
    try:
        with Image.open(file, formats=["JPEG", "PNG", "WEBP", "GIF", "BMP"]) as opened:
            image = (ImageOps.exif_transpose(opened) or opened).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    flat, content = Image.new("RGB", image.size, "white"), io.BytesIO()
    flat.paste(image, mask=image)
    flat.save(content, "JPEG", quality=90)
    return content.getvalue()
