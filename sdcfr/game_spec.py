"""GAME strings, such as `leduc` and `kuhn(players=3)`."""

import re
from collections.abc import Mapping

from games.errors import UsageError
from games.registry import GAMES, EnvBuilder
from sdcfr.validation import known_keys, nearest, validated
from sdcfr.yaml_source import Setting, normal_key, read_value

_SPEC = re.compile(r"(?P<name>[^()]+)(\((?P<parameters>[^()]*)\))?")


def parse_game(spec: str) -> EnvBuilder:
    return env_builder({item.key: item for item in expand_game(Setting("game.name", spec, ""))})


def expand_game(setting: Setting) -> list[Setting]:
    """A spec as `game.name` and one dotted key for each parameter."""
    if not isinstance(setting.value, str | None):
        raise UsageError("name the game with a string, such as 'leduc' or 'kuhn(players=3)'")
    spec, origin = str(setting.value or "").strip(), setting.origin
    if not spec:
        raise UsageError(f"{origin}game is empty: choose from {', '.join(GAMES)}")
    match = _SPEC.fullmatch(spec)
    if not match:
        raise UsageError(f"{origin}cannot read the game {spec!r}: write it as 'kuhn(players=3)'")
    name = normal_key(match["name"])
    if name not in GAMES:
        raise UsageError(
            f"{origin}unknown game {match['name'].strip()}. Did you mean {nearest(name, GAMES)}?"
            " `sdcfr games` lists them"
        )
    expanded = {"game.name": Setting("game.name", name, origin)}
    for parameter in filter(str.strip, _split(match["parameters"] or "")):
        key, equals, value = parameter.partition("=")
        key = f"game.{normal_key(key)}"
        if not equals:
            raise UsageError(f"{origin}in {spec!r}, write {parameter.strip()!r} as name=value")
        if key in expanded:
            raise UsageError(f"{origin}in {spec!r}, {key} is set twice")
        expanded |= {item.key: item._replace(origin=origin) for item in read_value(key, value)}
    return list(expanded.values())


def _split(parameters: str) -> list[str]:
    """At the commas that are outside lists."""
    parts: list[str] = []
    for piece in parameters.split(","):
        inside = parts and parts[-1].count("[") > parts[-1].count("]")
        parts.append(f"{parts.pop()},{piece}" if inside else piece)
    return parts


def env_builder(settings: Mapping[str, Setting]) -> EnvBuilder:
    name = settings["game.name"].value
    model = GAMES[name].parameters
    known = [key for key, _ in known_keys(model, "game.")]
    for key, setting in settings.items():
        if key.startswith("game.") and key not in ("game.name", *known):
            raise UsageError(
                f"{setting.origin}{name} has no {key}. Did you mean {nearest(key, known)}?"
            )
    return EnvBuilder(name, validated(model, settings, "game."))
