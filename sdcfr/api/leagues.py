"""`league`: reading its file, playing the blocks that its log lacks, and summing them up."""

import hashlib
import io
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Annotated, Any, Self, TextIO

from filelock import Timeout
from pydantic import BeforeValidator, Field, model_validator

from arena.ratings import Fixture, LeagueTable, fixtures, league_table
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.match import play_block, usual_hands
from cfr.evaluators.registry import Hands
from cfr.parallel import Threads, usable_cores
from cfr.policies.outside import Outsider, behaviour
from cfr.policies.policy import Policy
from cfr.policies.policy_file import StoredPolicy
from cfr.policies.table import tabulated
from games.common.code_file import CodeFile
from games.common.errors import UsageError
from games.common.files import locked
from games.common.settings import Settings, Whole, listed
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import AnyPlayer, Named, Player, find_players, located, report_notes
from sdcfr.inputs.validation import checked_options, known_keys, unknown_key, validated
from sdcfr.inputs.yaml_source import Setting, read_yaml
from sdcfr.outputs import require_lasting
from sdcfr.results import LeaguePlayer, LeagueResult
from sdcfr.terminal.task_display import show_tasks

MOST_PLAYERS = 100
Block = tuple[Estimate, Estimate]
_BLOCKS_A_MATCH = 20  # so many blocks of the default size have a match's usual hands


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


def read_league(path: Path, options: Mapping[str, Any]) -> League:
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
    given = {key: Setting(key, value, "") for key, value in options.items() if value is not None}
    return validated(League, settings | given)


def league(
    players: Named | Sequence[AnyPlayer] | Mapping[str, AnyPlayer],
    *,
    game: str | None = None,
    network: Networks = None,
    blocks: int | str | None = None,
    hands: int | str | None = None,
    seed: int | str | None = None,
    log: Named | None = None,
    quiet: bool = False,
) -> LeagueResult:
    """A round robin of a league's file, of a list of players, or of players by their names."""
    options = {"blocks": blocks, "hands": hands, "seed": seed}
    if isinstance(players, str | os.PathLike):
        path = Path(os.path.expanduser(players))
        plan = read_league(path, options)
        members: list[AnyPlayer] = [located(member.player, path) for member in plan.players]
        log = log or path.with_name(f"{path.stem}.blocks.jsonl")
    else:
        members = list(players.values() if isinstance(players, Mapping) else players)
        shown = [
            os.fspath(one) if isinstance(one, str | os.PathLike) else Outsider(one).name
            for one in members
        ]
        names = map(str, players) if isinstance(players, Mapping) else _distinct(shown)
        entries = [{"name": name, "player": one} for name, one in zip(names, shown, strict=True)]
        plan = checked_options(League, players=entries, **options)
    found = find_players(members, game or plan.game, network)
    return _play(plan, found, Path(os.path.expanduser(log)) if log else None, quiet)


def _distinct(names: Sequence[str]) -> Iterator[str]:
    for place, name in enumerate(names, 1):
        yield name if names.count(name) == 1 else f"{name} {place}"


def _play(
    league: League, players: Sequence[Player], log_path: Path | None, quiet: bool
) -> LeagueResult:
    rules = players[0].env.build()
    searches = any(player.search for player in players)
    hands = league.hands or max(100, 0 if searches else usual_hands(rules) // _BLOCKS_A_MATCH)
    policies: dict[int, Policy] = {}
    results: dict[Fixture, Block] = {}
    planned = list(fixtures(len(players), league.blocks))
    opened = _opened(log_path) if log_path else nullcontext((dict[str, Block](), io.StringIO()))
    with opened as (logged, lines), show_tasks(quiet) as report:
        for one, player in enumerate(players):
            if isinstance(player.source, Outsider):
                policies[one] = tabulated(player.load(player.env.build(), report))
        prints = [_fingerprint(player, policies.get(one)) for one, player in enumerate(players)]

        def within_block(_task: str, finished: float) -> None:
            report("league", (len(results) + max(finished, 1e-9)) / len(planned))

        for fixture in planned:
            # By fingerprint, so that the order in the file plays no part.
            pair = sorted(fixture[1:], key=prints.__getitem__)
            name = f"{prints[pair[0]]} {prints[pair[1]]} {hands} {league.seed} {fixture.block}"
            if name not in logged:
                for one in set(pair) - set(policies):
                    policy = players[one].load(players[one].env.build(), report)
                    policies[one] = tabulated(report_notes(policy, report))
                task = hands, league.seed, fixture.block, Threads(usable_cores(), within_block)
                logged[name] = play_block(policies[pair[0]], policies[pair[1]], *task)
                print(json.dumps({"block": name, "winnings": logged[name]}), file=lines, flush=True)
                report("league", (len(results) + 1) / len(planned))
            first, second = logged[name]
            results[fixture] = (first, second) if pair[0] == fixture.first else (second, first)
        for one, policy in policies.items():
            if invalid := policy.invalid_answers:
                report(f"{league.players[one].name} gave {invalid:,} invalid answers.", 0)
    return _result(league, league_table(len(players), results), rules.unit.name, hands, log_path)


def _fingerprint(player: Player, outsider: Policy | None) -> str:
    """Of what it plays, so that a run that was trained further counts as another player."""
    env, source, _, search = player
    rules = (env.label, env.parameters, env.file and env.file.source)
    if isinstance(source, StoredPolicy):
        content = source.encode({})
    else:
        content = (outsider.name + behaviour(outsider) if outsider else str(source)).encode()
    if isinstance(source, Outsider) and isinstance(source.thing, CodeFile):
        content += source.thing.digest().encode()  # it may differ only where no episode went
    content += str(search or "").encode()
    return hashlib.sha256(repr(rules).encode() + content).hexdigest()[:16]


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Block], TextIO]]:
    """The blocks so far by name, and the file to add to."""
    require_lasting(path)
    logged: dict[str, Block] = {}
    try:
        with locked(Path(f"{path}.lock"), wait=False), path.open("a+", encoding="utf-8") as lines:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            if text.strip() and not '{"block": '.startswith(text.lstrip()[:10]):
                raise UsageError(f"{path} is not a league's log. Name another with --log")
            for line in text.splitlines():
                with suppress(ValueError, KeyError, TypeError):  # a stop can cut a line short
                    entry = json.loads(line)
                    first, second = (Estimate(*map(float, one)) for one in entry["winnings"])
                    logged[entry["block"]] = first, second
            lines.write("\n" if text and not text.endswith("\n") else "")
            try:
                yield logged, lines
            except BaseException as stop:
                stop.add_note(f"{path} keeps the blocks so far. The same command goes on.")
                raise
    except Timeout:
        raise UsageError(f"another league is writing to {path}: stop it first") from None
    except OSError as error:
        raise UsageError(
            f"cannot write {path}: {error.strerror}. Name another with --log"
        ) from None


def _result(
    league: League, table: LeagueTable, unit: str, hands: int, log: Path | None
) -> LeagueResult:
    order = sorted(range(len(league.players)), key=lambda one: -table.ratings[one].mean)
    players = [
        LeaguePlayer(member.name, member.player, rating.mean, 1.96 * rating.deviation, blocks)
        for member, rating, blocks in zip(league.players, *table[:2], strict=True)
    ]
    cells = [[table.winnings.get((row, column)) for column in order] for row in order]
    means = [[cell.mean if cell else None for cell in row] for row in cells]
    widths = [[cell.known_ci95 if cell else None for cell in row] for row in cells]
    ranked = [players[one] for one in order]
    return LeagueResult(unit, hands, ranked, means, widths, str(log) if log else None)
