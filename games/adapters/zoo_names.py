"""The names of PettingZoo's own environments, which can be told without importing it."""

import re

_OWN = re.compile(
    r"(?:pettingzoo\.)?(atari|butterfly|classic|sisl)[./](\w+?)[_-](v[0-9]+)", re.ASCII
)


def own_environment(name: str) -> str | None:
    """As in `classic.rps_v2`, from that, its whole module's name or its id in the registry."""
    found = _OWN.fullmatch(name.lower())
    return "{}.{}_{}".format(*found.groups()) if found else None
