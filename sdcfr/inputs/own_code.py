"""The user's own networks, rule, algorithm and evaluator. A file is read only if they named it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from chief.settings import Plan
from games.common.code_file import CodeFile, names_a_file
from games.common.errors import UntrustedError, UsageError
from games.common.settings import listed
from sdcfr.inputs.brackets import name_in
from sdcfr.inputs.own_parameters import expand_part, with_parameters_from
from sdcfr.inputs.yaml_source import Setting

Networks = str | Sequence[str] | None  # as `--network` gives them


def named_networks(given: Networks) -> list[CodeFile]:
    for spec in (specs := listed(given)):
        if not isinstance(spec, str) or not names_a_file(spec):
            stored = ". A run has its parameters already" * names_a_file(name_in(str(spec)))
            raise UsageError(f"name a network as FILE.py:Class, not {spec!r}{stored}")
    return [CodeFile.named(spec, "network", by_user=True) for spec in specs]


def named_evaluator(method: object) -> CodeFile | None:
    """From `FILE.py:function`, with any parameters in brackets."""
    part, *parameters = expand_part(Setting("eval.method", method, ""))
    if not isinstance(part.value, str) or not names_a_file(spec := part.value.strip()):
        return None
    code = CodeFile.named(spec, "evaluator", by_user=True)
    return with_parameters_from({one.key: one for one in parameters}, part.key, code)


def with_code_read(plan: Plan, keys: Collection[str] | None = None) -> Plan:
    """At these keys, or at all."""

    def read(file: CodeFile) -> CodeFile:
        found = CodeFile.named(file.written, file.role, by_user=True)
        return replace(found, parameters=file.parameters)

    parts = plan.own_code().items()
    return plan.with_own_code({key: read(one) for key, one in parts if keys is None or key in keys})


def require_named(plan: Plan, apart_from: Collection[str] = ()) -> None:
    parts = plan.own_code().items()
    unread = {key: file for key, file in parts if file.source is None and key not in apart_from}
    if unread:
        words = " ".join(as_override(key, file) for key, file in unread.items())
        roles = " and ".join(dict.fromkeys(file.role for file in unread.values()))
        raise UntrustedError(
            f"this run's {roles} is code in a file, which runs only if you name it", words
        )


def as_override(key: str, file: CodeFile) -> str:
    return f"{key.removesuffix('.name')}={file}"
