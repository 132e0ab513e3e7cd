"""GAME strings, such as `leduc`, `kuhn(players=3)` and `my_game.py:MyGame`."""

import re
from collections.abc import Mapping

from games.errors import UsageError
from games.game_file import GameFile, NoParameters, names_a_file
from games.registry import GAMES, EnvBuilder
from games.settings import GameParameters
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
    if names_a_file(spec):
        return [Setting("game.name", spec, origin)]
    if ".py" in spec.lower():
        raise UsageError(f"{origin}name a game in a file as FILE.py:Class, not {spec!r}")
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


def parameters_of(name: str) -> type[GameParameters]:
    return NoParameters if names_a_file(name) else GAMES[name].parameters


def env_builder(settings: Mapping[str, Setting], *, by_user: bool = True) -> EnvBuilder:
    """A game file is read only if the user named it, and never on a stored run's word."""
    name = settings["game.name"].value
    model = parameters_of(name)
    known = [key for key, _ in known_keys(model, "game.")]
    for key, setting in settings.items():
        if key.startswith("game.") and key not in ("game.name", *known):
            guess = f". Did you mean {nearest(key, known)}?" if known else ""
            raise UsageError(f"{setting.origin}{name} has no {key}{guess}")
    file = GameFile.named(name, by_user=by_user) if names_a_file(name) else None
    return EnvBuilder(name, validated(model, settings, "game."), file)


def game_of_run(stored: EnvBuilder, asked: EnvBuilder | None) -> EnvBuilder | None:
    """The builder to use for a run's game, or None if the game asked for is another.

    A game file may have been moved or mended, so its class's name alone is compared.
    """
    if stored.file is None:
        same = asked is None or (asked.file is None and asked.build() == stored.build())
        return stored if same else None
    if asked is None:
        stored.file.require_source()
    return asked if asked and asked.file and asked.label == stored.label else None
