"""Text in and out: a user's file as text, and JSON that every parser reads."""

import json
from typing import Any

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "mac_roman"]  # the last makes a letter of any byte


def decoded(content: bytes) -> str:
    """Without a BOM."""
    # The first that fits, as the library's own ranking takes some UTF-8 for Windows-1252.
    readings = from_bytes(content, threshold=100, cp_isolation=_ENCODINGS)
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))


def to_json(value: Any) -> str:
    """NaN and Infinity, which Python alone would write, become null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _name: None))
