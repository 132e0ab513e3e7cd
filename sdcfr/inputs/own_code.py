"""The user's own networks, regret rule and algorithm. A file is read only if the user named it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from cfr.algorithms.settings import AlgorithmSettings
from games.common.code_file import CodeFile, names_a_file
from games.common.errors import UntrustedError, UsageError
from games.common.settings import listed
from sdcfr.inputs.brackets import name_in

Networks = str | Sequence[str] | None  # as `--network` gives them


def named_networks(given: Networks) -> list[CodeFile]:
    for spec in (specs := listed(given)):
        if not isinstance(spec, str) or not names_a_file(spec):
            stored = ". A run has its parameters already" * names_a_file(name_in(str(spec)))
            raise UsageError(f"name a network as FILE.py:Class, not {spec!r}{stored}")
    return [CodeFile.named(spec, "network", by_user=True) for spec in specs]


def with_code_read(
    settings: AlgorithmSettings, keys: Collection[str] | None = None
) -> AlgorithmSettings:
    """At these keys, or at all."""
    return settings.with_values(
        {
            key: replace(
                CodeFile.named(file.written, file.role, by_user=True), parameters=file.parameters
            )
            for key, file in settings.own_code().items()
            if keys is None or key in keys
        }
    )


def require_named(settings: AlgorithmSettings) -> None:
    unread = {key: file for key, file in settings.own_code().items() if file.source is None}
    if unread:
        words = " ".join(as_override(key, file) for key, file in unread.items())
        roles = " and ".join(dict.fromkeys(file.role for file in unread.values()))
        raise UntrustedError(
            f"this run's {roles} is code in a file, which runs only if you name it", words
        )


def as_override(key: str, file: CodeFile) -> str:
    return f"{key.removesuffix('.name')}={file}"
