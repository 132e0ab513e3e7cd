"""The one place where the bytes of a user's file become text."""

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "mac_roman"]  # the last makes a letter of any byte


def decoded(content: bytes) -> str:
    """Without a BOM."""
    # The first that fits, as the library's own ranking takes some UTF-8 for Windows-1252.
    readings = from_bytes(content, threshold=100, cp_isolation=_ENCODINGS)
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))
