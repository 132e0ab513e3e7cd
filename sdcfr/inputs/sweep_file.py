"""The YAML file that describes a sweep: a config, with a `grid` and `seeds`."""

import difflib
import hashlib
import math
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from chief.settings import Plan
from games.common.errors import UsageError
from games.common.settings import Settings, Whole, listed
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.layers import Layer, as_layer, stack
from sdcfr.inputs.validation import validated
from sdcfr.inputs.yaml_source import Setting, read_mapping, read_yaml

MOST_RUNS = 1000
_OWN_KEYS = ("config", "grid", "seeds", "cases")
_ONE_FOR_ALL = ("address", "backend", "seed", "device", "cluster")
_SHAPES = {
    "grid": "grid must have config keys, each with a list, such as `algorithm: [nfsp, mmd]`",
    "cases": "cases must be a list of entries such as {name: wide, advantage.hidden: [256]}",
    "seeds": "seeds must be a number of seeds, or a list such as [0, 1, 2]",
    "config": "config must be one preset, game or file",
}


class Trial(NamedTuple):
    """One run of a sweep."""

    name: str  # of its folder
    labels: dict[str, str]  # its place in the grid, without the seed
    plan: Plan
    given: frozenset[str]  # the keys that the sweep sets for it

    @property
    def case(self) -> tuple[str, ...]:
        """The same for the runs that differ only in their seeds."""
        return tuple(self.labels.values())


class _GridValue(NamedTuple):
    label: str
    settings: list[Setting]


class _Seed(Settings):
    seeds: Annotated[Whole, Field(ge=0, le=2**63 - 1)]


def names_a_sweep(text: str) -> bool:
    with suppress(UsageError):  # as a config, it will be told what is wrong
        settings = read_yaml(Path(path)) if os.path.isfile(path := os.path.expanduser(text)) else []
        return any(one.key.partition(".")[0] in _OWN_KEYS for one in settings)
    return False


def read_sweep(path: Path, begun: Mapping[str, Layer] | None = None) -> list[Trial]:
    """Seed by seed, so that a sweep that stops early has some of every case.

    By a run's name, `begun` has the choices that its case takes where the file makes none.
    """
    fixed, axes, seeds = list[Setting](), dict[str, list[_GridValue]](), None
    for setting in read_yaml(path):
        section, _, key = setting.key.partition(".")
        if section == "grid" and key:
            axes[key] = list(_axis(setting._replace(key=key)))
        elif setting.key == "cases":
            axes["case"] = list(_cases(setting))
        elif setting.key == "seeds":
            seeds = _seeds(setting)
        elif section in _OWN_KEYS and setting.key != "config":
            raise UsageError(f"{setting.origin}{_SHAPES[section]}")
        elif section not in ("seed", "config") and (
            meant := difflib.get_close_matches(section, _OWN_KEYS, 1, 0.8)
        ):
            raise UsageError(f"{setting.origin}unknown key {section}. Did you mean {meant[0]}?")
        else:
            fixed.append(setting)
    if not axes and seeds is None:
        raise UsageError(f"{path} is not a sweep: it has no grid, cases or seeds")
    for column, choices in axes.items():
        for label, times in Counter(choice.label for choice in choices).items():
            if times > 1:
                raise UsageError(f"{path} lists the {column} {label} twice")
    if (count := math.prod(map(len, axes.values())) * len(seeds or [0])) > MOST_RUNS:
        raise UsageError(f"a sweep may have {MOST_RUNS:,} runs, and {path} has {count:,}")
    if seeds is not None and (one := next((one for one in fixed if one.key == "seed"), None)):
        raise UsageError(f"{one.origin}leave out seed, as the sweep has seeds")
    points = [dict(zip(axes, choices, strict=True)) for choices in product(*axes.values())]
    by_case = {name.rpartition("seed")[0]: layer for name, layer in (begun or {}).items()}
    kept = [by_case.get(_case_name(point), {}) for point in points]
    plans = [_plan(fixed, point, own, path) for point, own in zip(points, kept, strict=True)]
    # A key for all runs need only be read by some of them.
    if unread := frozenset.intersection(*(plan.unread for plan in plans)):
        _plan(fixed, points[0], kept[0], path, unread.intersection(as_layer(fixed)))
    return [
        _trial(fixed, point, plan, seed)
        for seed in seeds or [plans[0].run.seed]
        for point, plan in zip(points, plans, strict=True)
    ]


def _axis(setting: Setting) -> Iterator[_GridValue]:
    key, values, origin, _ = setting
    _require_variable(setting)
    if not isinstance(values, list) or not values:
        raise UsageError(f"{origin}in the grid, {key} needs a list of values in brackets")
    for value in values:
        settings = [one._replace(origin=origin) for one in read_mapping({key: value})]
        yield _GridValue(_label(value), settings)


def _cases(setting: Setting) -> Iterator[_GridValue]:
    for entry in listed(setting.value) or [None]:
        if not isinstance(entry, dict):
            raise UsageError(f"{setting.origin}{_SHAPES['cases']}")
        values = {key: value for key, value in entry.items() if key != "name"}
        origin = getattr(entry, "origin", setting.origin)
        settings = [_require_variable(one._replace(origin=origin)) for one in read_mapping(values)]
        yield _GridValue(_label(entry.get("name") or values), settings)


def _require_variable(setting: Setting) -> Setting:
    if (section := setting.key.partition(".")[0]) in (*_ONE_FOR_ALL, "seeds"):
        instead = (
            "list the seeds under seeds, outside the grid" if "seed" in section else "set it once"
        )
        raise UsageError(f"{setting.origin}{section} cannot vary here: {instead}")
    return setting


def _seeds(setting: Setting) -> Sequence[int]:
    def whole(value: Any) -> int:
        return validated(_Seed, {"seeds": setting._replace(value=value)}).seeds

    given = setting.value
    seeds = list(map(whole, given)) if isinstance(given, list) else range(whole(given))
    if not 0 < len(seeds) <= MOST_RUNS or len(set(seeds)) < len(seeds):
        raise UsageError(f"{setting.origin}a sweep needs 1 to {MOST_RUNS:,} different seeds")
    return seeds


def _label(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}={_label(one)}" for key, one in value.items()) or "default"
    if isinstance(value, list):
        return f"[{', '.join(map(_label, value))}]"
    return "null" if value is None else str(value)


def _varied(point: dict[str, _GridValue]) -> Layer:
    return as_layer(one for choice in point.values() for one in choice.settings)


def _plan(
    fixed: Sequence[Setting],
    point: dict[str, _GridValue],
    kept: Layer,
    path: Path,
    must_read: Collection[str] = (),
) -> Plan:
    varied = _varied(point)
    # No case's sampler discards the traversals that are set for all of them.
    traversals = as_layer(one for one in fixed if one.key == "sampler.traversals")
    given = kept | traversals | stack([as_layer(fixed), varied])
    config = given.pop("config", Setting("config", None, ""))
    if not isinstance(config.value, str | None):
        raise UsageError(f"{config.origin}{_SHAPES['config']}")
    given.setdefault("learners", Setting("learners", 1, ""))
    given.setdefault("grow", Setting("grow", False, ""))  # or more minutes would change the sizes
    settings = [one._replace(value=_located(one.value, path)) for one in given.values()]
    try:
        plan = load_plan(_located(config.value, path), settings, {*varied, *must_read})
    except UsageError as error:
        case = ", ".join(f"{column}={choice.label}" for column, choice in point.items())
        raise UsageError(f"{error} (with {case})" if case else str(error)) from None
    if plan.run.learners == "auto":
        raise UsageError(
            f"{given['learners'].origin}a sweep shares the cores, so learners must be a number"
        )
    # One Learner needs no Ray of its own, which would take longer to start than many a run lasts.
    if plan.run.address == "local" and plan.run.learners == 1 and "backend" not in given:
        return replace(plan, run=plan.run.with_values({"backend": "inline"}))
    return plan


def _located(value: Any, sweep: Path) -> Any:
    """A relative path starts at the sweep's file if it can, and otherwise here."""
    if not isinstance(value, str) or not re.search(r"(?i)\.(py:\w+|ya?ml$)", value):
        return value
    beside = os.path.join(sweep.parent, os.path.expanduser(value))
    return beside if any(map(os.path.isfile, (beside, beside.rpartition(":")[0]))) else value


def _case_name(point: dict[str, _GridValue]) -> str:
    """What the names of its runs' folders begin with."""
    labels = sorted((column, choice.label) for column, choice in point.items())
    # The hash keeps apart the labels that read the same once they are safe in a folder's name.
    joined = "-".join(label for _, label in labels)
    words = re.sub(r"[^A-Za-z0-9_.]+", "-", joined)[:60].strip("-.")
    digest = hashlib.sha256(repr(labels).encode()).hexdigest()[:6]
    return f"{words or 'run'}-{digest}-" if labels else ""


def _trial(fixed: Sequence[Setting], point: dict[str, _GridValue], plan: Plan, seed: int) -> Trial:
    labels = {column: choice.label for column, choice in point.items()}
    seeded = replace(plan, run=plan.run.with_values({"seed": seed}))
    given = frozenset(as_layer(fixed) | _varied(point))
    return Trial(f"{_case_name(point)}seed{seed}", labels, seeded, given)
