"""`llm:MODEL@URL`, and the YAML file that gives such a player its options."""

import os
import re
from pathlib import Path

from arena.llm.settings import ModelSettings
from games.common.errors import UsageError
from sdcfr.inputs.validation import known_keys, unknown_key, validated
from sdcfr.inputs.yaml_source import Setting, read_mapping, read_yaml

_OTHER_NAMES = {"server": "servers", "url": "servers", "base_url": "servers", "time_out": "timeout"}


def model_named(player: str | os.PathLike[str]) -> ModelSettings | None:
    text = os.fspath(player)
    if text.lower().startswith("llm:"):
        model, url = re.match(r"(.*?)(?:@(\w+://.*))?$", text[4:], re.DOTALL).groups()  # type: ignore[union-attr]
        return _checked(list(read_mapping({"model": model.strip(), "servers": url})))
    path = Path(os.path.expanduser(text))
    return (
        _checked(read_yaml(path))
        if path.suffix.lower() in (".yaml", ".yml") and not path.is_dir()
        else None
    )


def _checked(given: list[Setting]) -> ModelSettings:
    settings = {_OTHER_NAMES.get(one.key, one.key): one for one in given}
    if len(settings) < len(given):
        raise UsageError(f"{given[0].origin.partition(',')[0]} names its servers or timeout twice")
    known = list(known_keys(ModelSettings))
    for key, setting in settings.items():
        if "key" in key:
            raise UsageError(
                f"{setting.origin}keys come from the environment: set OPENAI_API_KEY, or give a"
                " server's entry a key_variable"
            )
        if key not in known:
            raise unknown_key(setting, known)
    return validated(ModelSettings, settings)
