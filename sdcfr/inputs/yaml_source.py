"""YAML and `key=value` text, as flat dotted keys that remember where they were written.

Scalars stay text until their key's type is known. YAML's own guesses would read `1e6` as a word,
`010` as eight and `1:30` as ninety.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from games.common.errors import UsageError
from games.common.files import decoded

MAX_BYTES = 100_000
_MAX_NODES = 10_000  # aliases can multiply a small file, or loop
_MAX_DEPTH = 8
_NULLS = ("", "~", "null", "none")


class Setting(NamedTuple):
    key: str
    value: Any
    origin: str  # a prefix for messages, such as "my.yaml, line 3: "
    written: str = ""  # the key as a file has it, for where it holds a name


class ListEntry(dict[str, Any]):
    """A mapping inside a list."""

    def __init__(self, origin: str, values: Mapping[str, Any]) -> None:
        super().__init__(values)
        self.origin = origin


def read_yaml(path: Path, mend: Callable[[str], str] = str) -> list[Setting]:
    """`mend` may change each line before YAML sees it."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path} is not a config: it has over {MAX_BYTES:,} bytes")
    text = decoded(content).replace("\N{NO-BREAK SPACE}", " ").rstrip("\x1a")
    text = text.replace("\t", " ") if text.lstrip().startswith("{") else text  # JSON
    # Tabs are YAML errors even where they cannot matter, as after a colon or at a line's end.
    lines = [mend(_tabs_to_spaces(line)) for line in text.splitlines()]
    try:
        root = yaml.compose("\n".join(lines), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise UsageError(_explain(error, path)) from None
    except (yaml.YAMLError, RecursionError):
        raise UsageError(f"{path} is not YAML text") from None
    if root is None:
        return []
    if not isinstance(root, yaml.MappingNode):
        line = root.start_mark.line + 1
        raise UsageError(f"{path}, line {line}: expected lines such as `game: leduc`")
    return list(_Flattener(str(path)).flatten(root, "", 0))


def read_arguments(arguments: Sequence[str]) -> tuple[str | None, list[Setting]]:
    """The CONFIG, if the first argument is one, and the overrides."""
    first = arguments[0] if arguments else None
    # An = inside brackets belongs to a game, as in kuhn(players=3).
    is_config = first is not None and ("=" not in first.partition("(")[0] or os.path.isfile(first))
    config = first if is_config else None
    overrides = arguments if config is None else arguments[1:]
    return config, read_overrides(overrides)


def read_overrides(arguments: Sequence[str]) -> list[Setting]:
    return [setting for argument in arguments for setting in _read_argument(argument)]


def _read_argument(argument: str) -> list[Setting]:
    key, equals, text = argument.partition("=")
    if not equals or not key.strip():
        raise UsageError(f"expected key=value, as in minutes=5, not {argument!r}")
    return read_value(normal_key(key), text)


def read_value(key: str, text: str) -> list[Setting]:
    if not text.strip():
        raise UsageError(f"{key}= has no value. To unset it, write {key}=null")
    if not text.lstrip().startswith(("[", "{", "'", '"')):
        return [Setting(key, _scalar(text), "")]
    try:
        node = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        raise UsageError(f"cannot read {key}={text}: a bracket or quote does not match") from None
    assert node  # the text is not blank
    return list(_Flattener("").under(key, node, "", 0))


def read_mapping(values: Mapping[str, Any], prefix: str = "") -> Iterator[Setting]:
    for name, value in values.items():
        key = prefix + normal_key(str(name))
        if isinstance(value, Mapping):
            yield from read_mapping(value, key + ".")
        else:
            yield Setting(key, value, "")


def normal_key(text: str) -> str:
    return text.strip().lower().replace("-", "_")


class _Flattener:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._nodes = 0

    def flatten(self, mapping: yaml.MappingNode, prefix: str, depth: int) -> Iterator[Setting]:
        own: list[Setting] = []
        inherited: dict[str, Setting] = {}
        lines: dict[str, int] = {}
        for name, node in mapping.value:
            origin = self._visit(name, depth)
            if not isinstance(name, yaml.ScalarNode):
                raise UsageError(f"{origin}a key must be a name")
            if name.value == "<<" and isinstance(node, yaml.MappingNode):
                inherited |= {item.key: item for item in self.flatten(node, prefix, depth + 1)}
                continue
            key = prefix + normal_key(name.value)
            if key in lines:
                raise UsageError(f"{origin}{key} is set twice, first on line {lines[key]}")
            lines[key] = name.start_mark.line + 1
            for item in self.under(key, node, origin, depth):
                written = f"{name.value}.{item.written}" if item.written else name.value
                own.append(item._replace(written=written))
        overridden = {item.key for item in own}
        yield from (item for item in inherited.values() if item.key not in overridden)
        yield from own

    def under(self, key: str, node: yaml.Node, origin: str, depth: int) -> Iterator[Setting]:
        if isinstance(node, yaml.MappingNode):
            yield from self.flatten(node, key + ".", depth + 1)
        else:
            yield Setting(key, self._value(node, depth), origin)

    def _value(self, node: yaml.Node, depth: int) -> Any:
        origin = self._visit(node, depth)
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, depth + 1) for item in node.value]
        assert isinstance(node, yaml.MappingNode)
        items = self.flatten(node, "", depth + 1)
        return ListEntry(origin, {item.key: item.value for item in items})

    def _visit(self, node: yaml.Node, depth: int) -> str:
        origin = self._file_name and f"{self._file_name}, line {node.start_mark.line + 1}: "
        self._nodes += 1
        if self._nodes > _MAX_NODES or depth > _MAX_DEPTH:
            raise UsageError(f"{origin}too many values, or nested too deeply")
        return origin


def _scalar(text: str) -> str | None:
    return None if text.strip().lower() in _NULLS else text.strip()


def _tabs_to_spaces(line: str) -> str:
    body = line.strip()
    indent = "" if body[:1] in ("", "#") else line[: len(line) - len(line.lstrip())]
    return indent + body.replace("\t", " ")


def _explain(error: yaml.MarkedYAMLError, path: Path) -> str:
    mark = error.problem_mark or error.context_mark
    line = mark.line if mark else 0
    if "'\\t'" in str(error.problem):
        return f"{path}, line {line + 1}: YAML is indented with spaces, not tabs"
    began = error.context_mark
    context = f" ({error.context} on line {began.line + 1})" if began and began.line != line else ""
    return f"{path}, line {line + 1}: broken YAML: {error.problem}{context}"
