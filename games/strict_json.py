"""JSON that every parser reads."""

import json
from typing import Any


def to_json(value: Any) -> str:
    """NaN and Infinity, which Python alone would write, become null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _name: None))
