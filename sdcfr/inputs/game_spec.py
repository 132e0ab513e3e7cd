"""GAME strings, such as `kuhn(players=3)`, `gym:CartPole-v1` and `my_game.py:MyGame`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from games.adapters.parameters import FreeParameters
from games.adapters.zoo_names import own_environment
from games.common.code_file import CodeFile, names_a_file
from games.common.errors import UsageError
from games.common.settings import GameParameters
from games.registry import GAMES, LIBRARIES, SPOT, EnvBuilder
from sdcfr.inputs.brackets import name_in, parameters_in
from sdcfr.inputs.validation import known_keys, suggestion, validated
from sdcfr.inputs.yaml_source import Setting, normal_key, read_mapping
from sdcfr.poker.spot_file import names_a_spot, read_spot, stored_spot

_LIBRARY_NAMES = {"gymnasium": "gym", "open_spiel": "openspiel", "petting_zoo": "pettingzoo"}


def names_a_game(text: str) -> bool:
    name = name_in(text)
    return normal_key(name) in GAMES or names_a_file(name) or bool(_in_library(name))


def game_section(env: EnvBuilder) -> dict[str, Any]:
    """As a config holds it."""
    return {"name": env.name, **env.parameters.model_dump(mode="json")}


def stored_game(section: Mapping[str, Any]) -> EnvBuilder:
    """From `game_section`, as a file holds it."""
    if section.get("name") == SPOT:
        return EnvBuilder(SPOT, stored_spot(section))
    settings = {item.key: item for item in read_mapping(section, "game.")}
    settings |= {item.key: item for item in expand_game(settings["game.name"])}
    return env_builder(settings, by_user=False)


def parse_game(
    spec: str | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> EnvBuilder:
    """A dict has the keys of a spot file, and so have the `overrides`."""
    if names_a_spot(spec):
        return EnvBuilder(SPOT, read_spot(spec, overrides))
    if overrides:
        raise UsageError(
            f"{min(overrides)}= is for a spot file. A game's parameters go in brackets, as in"
            " 'push_fold(stack=15)'"
        )
    return env_builder({item.key: item for item in expand_game(Setting("game.name", spec, ""))})


def expand_game(setting: Setting) -> list[Setting]:
    """A spec as `game.name` and one dotted key for each parameter."""
    if not isinstance(setting.value, str | None):
        raise UsageError("name the game with a string, such as 'leduc' or 'kuhn(players=3)'")
    spec, origin = str(setting.value or "").strip(), setting.origin
    if not spec:
        raise UsageError(f"{origin}game is empty: choose from {', '.join(GAMES)}")
    if (parameters := parameters_in(spec, "game.", origin)) is None:
        raise UsageError(f"{origin}cannot read the game {spec!r}: write it as 'kuhn(players=3)'")
    if any(one.key == "game.name" for one in parameters):
        raise UsageError(f"{origin}in {spec!r}, game.name is set twice")
    return [Setting("game.name", _game_name(name_in(spec).strip(), origin), origin), *parameters]


def _game_name(text: str, origin: str) -> str:
    if names_a_file(text):
        return text
    if ".py" in text.lower() and not _in_library(text):
        raise UsageError(f"{origin}name a game in a file as FILE.py:Class, not {text!r}")
    if (name := _in_library(text) or normal_key(text)) in GAMES or _in_library(text):
        return name
    raise UsageError(
        f"{origin}unknown game {text}.{suggestion(name, GAMES, or_all=False)} `sdcfr games` lists"
        " them, and others are openspiel:GAME, gym:ID, pettingzoo:MODULE or FILE.py:Class"
    )


def _in_library(text: str) -> str | None:
    """In its usual spelling. Gymnasium's ids and modules keep their letter case."""
    library, _, name = map(str.strip, text.partition(":"))
    library = _LIBRARY_NAMES.get(normal_key(library), normal_key(library))
    if library not in LIBRARIES or not name:
        return None
    if library == "pettingzoo":
        return f"{library}:{own_environment(name) or name}"
    return f"{library}:{name if library == 'gym' else normal_key(name)}"


def parameters_of(name: str) -> type[GameParameters]:
    return GAMES[name].parameters if name in GAMES else FreeParameters


def env_builder(settings: Mapping[str, Setting], *, by_user: bool = True) -> EnvBuilder:
    """A user's code is read only if the user named it, and never on a stored run's word."""
    name = settings["game.name"].value
    own = {
        key: one for key, one in settings.items() if key.startswith("game.") and key != "game.name"
    }
    if name not in GAMES:
        given = {key.removeprefix("game."): one.value for key, one in own.items()}
        file = CodeFile.named(name, "game", by_user=by_user) if names_a_file(name) else None
        return EnvBuilder(name, FreeParameters.model_validate(given), file, by_user)
    implied = {} if by_user else parameters_of(name).once_implied
    settings = {one.key: one for one in read_mapping(implied, "game.")} | dict(settings)
    known = list(known_keys(parameters_of(name), "game."))
    for key, setting in own.items():
        if key not in known:
            raise UsageError(f"{setting.origin}{name} has no {key}.{suggestion(key, known)}")
    return EnvBuilder(name, validated(parameters_of(name), settings, "game."))


def game_of_run(stored: EnvBuilder, asked: EnvBuilder | None) -> EnvBuilder | None:
    """The builder to use for a run's game, or None if the game asked for is another.

    A user's code may have been moved or mended, so only its name and parameters are compared, and
    the parameters need not be repeated.
    """
    if asked is None:
        stored.require_trust()
        return stored
    if not stored.is_users_code:
        return stored if not asked.is_users_code and asked.build() == stored.build() else None
    agrees = asked.parameters.model_dump().items() <= stored.parameters.model_dump().items()
    if asked.is_users_code and asked.label == stored.label and agrees:
        return replace(asked, parameters=stored.parameters)
    return None
