"""A name with parameters in brackets, such as `kuhn(players=3)` or `idea.py:Net(width=32)`."""

import re
from collections.abc import Iterable

from games.common.errors import UsageError
from games.registry import as_text
from sdcfr.inputs.yaml_source import Setting, normal_key, read_value

# A file's path may hold brackets, and OpenSpiel nests games in parameters.
_SPEC = re.compile(
    r"(?P<name>.+?\.py:\w+|[^()]+)\s*(\((?P<parameters>.*)\))?", re.IGNORECASE | re.DOTALL
)


def name_in(spec: str) -> str:
    """Whatever follows it."""
    found = _SPEC.match(spec)
    return found["name"] if found else ""


def parameters_in(spec: str, prefix: str, origin: str) -> list[Setting] | None:
    """With the prefix before their keys, or None if the brackets do not match."""
    found = _SPEC.fullmatch(spec)
    if not found or any(map(_is_open, parts := _split(found["parameters"] or ""))):
        return None
    settings = dict[str, Setting]()
    for parameter in filter(str.strip, parts):
        key, equals, value = parameter.partition("=")
        key = prefix + normal_key(key)
        if not equals:
            raise UsageError(f"{origin}in {spec!r}, write {parameter.strip()!r} as name=value")
        if key in settings:
            raise UsageError(f"{origin}in {spec!r}, {key} is set twice")
        settings |= {item.key: item._replace(origin=origin) for item in read_value(key, value)}
    return list(settings.values())


def with_brackets(name: str, parameters: Iterable[tuple[str, object]]) -> str:
    listed = ",".join(f"{key}={as_text(value)}" for key, value in parameters)
    return f"{name}({listed})" if listed else name


def _split(parameters: str) -> list[str]:
    """At the commas that are outside brackets."""
    parts: list[str] = []
    for piece in parameters.split(","):
        inside = parts and (_is_open(parts[-1]) or parts[-1].count("[") > parts[-1].count("]"))
        parts.append(f"{parts.pop()},{piece}" if inside else piece)
    return parts


def _is_open(text: str) -> bool:
    return text.count("(") != text.count(")") or text.find(")") < text.find("(")
