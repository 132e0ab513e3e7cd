"""The YAML file that describes a league."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from cfr.evaluators.registry import Hands
from games.common.settings import Settings, Whole, listed
from sdcfr.inputs.validation import known_keys, unknown_key, validated
from sdcfr.inputs.yaml_source import Setting, read_yaml

MOST_PLAYERS = 100


class Member(Settings):
    player: str = Field(min_length=1)
    name: str = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _a_player_is_enough(cls, given: Any) -> Any:
        entry = dict(given) if isinstance(given, dict) else {"player": given}
        name = entry.pop("key", None) or entry.get("name")  # as a pool's entry has it
        return entry | {"name": name or entry.get("player")}


class League(Settings):
    game: str | None = None
    players: Annotated[tuple[Member, ...], BeforeValidator(listed)] = ()
    blocks: Whole = Field(default=20, ge=1, le=10**5)
    hands: Hands | None = None
    seed: Whole = Field(default=0, ge=0, le=2**63 - 1)

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        names = [member.name for member in self.players]
        if not 2 <= len(names) <= MOST_PLAYERS:
            raise ValueError(f"players must list 2 to {MOST_PLAYERS} players, not {len(names)}")
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two players have the name {name}")
        return self


def read_league(path: Path, options: Mapping[str, Any] = {}) -> League:
    """Options that are not None go over the file's."""
    settings, named = {}, []
    known = list(known_keys(League))
    for setting in read_yaml(path):
        if setting.key.startswith("players."):
            name = re.sub(r"(?i)\.player$", "", setting.written.partition(".")[2])
            named.append({"name": name, "player": setting.value})
        elif setting.key not in known:
            raise unknown_key(setting, known)
        else:
            settings[setting.key] = setting
    settings.setdefault("players", Setting("players", named, f"{path}: "))
    settings |= {
        key: Setting(key, value, "") for key, value in options.items() if value is not None
    }
    return validated(League, settings)
