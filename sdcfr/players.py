"""PLAYER strings, such as `runs/leduc@100:average` and `uniform`, as policies."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

from arena.bots import BOTS, bot_named, make_bot
from cfr.policy import Policy
from chief.run_folder import Kind, RunFolder
from games.errors import UsageError
from games.game import Game, Report
from games.registry import EnvBuilder
from sdcfr.config import stored_plan
from sdcfr.game_spec import game_of_run, parse_game
from workers.settings import PolicyName

_POLICIES = get_args(PolicyName)
_RUN = re.compile(r"(?P<path>.*?)(@(?P<iteration>[^@:/]*))?(:(?P<policy>[^@:/]*))?", re.DOTALL)


class Stored(NamedTuple):
    folder: RunFolder
    policy: str
    iteration: int


class Player(NamedTuple):
    """A player that is known to exist. Its networks have not been read yet."""

    env: EnvBuilder
    source: str | Stored  # a bot's name, or a place in a run

    def load(self, game: Game, report: Report) -> Policy:
        if isinstance(self.source, str):
            return make_bot(game, self.source)
        from cfr.network import Network
        from cfr.network_policies import NetworkPolicy, SinglePolicy

        game.prepare(report)
        folder, policy, iteration = self.source
        newest = folder.read(_kind(policy), iteration).networks
        if len(newest) != game.players or not all(Network.fits(game, one) for one in newest):
            raise UsageError(
                f"{folder.config} names {self.env}, but its networks are for another game"
            )
        if policy != "single":
            return NetworkPolicy(game, policy, iteration, newest)
        single = SinglePolicy(game)
        for number in range(1, iteration + 1):
            single.append(folder.strategies(number))
        return single


def find_player(player: str | os.PathLike[str], game: str | None) -> Player:
    if bot := bot_named(player):
        if game is None:
            raise UsageError(
                f"{bot} can play many games: name one, as in --game leduc or game='leduc'"
            )
        return Player(parse_game(game), bot)

    path, iteration, policy = _split(os.fspath(player))
    folder = RunFolder.open(path)
    plan = stored_plan(folder.config)
    asked = None if game is None else parse_game(game)
    if not (env := game_of_run(plan.env, asked)):
        raise UsageError(f"{path} was trained on {plan.env}, and cannot play {asked}")
    policy = policy or plan.run.policy
    available = folder.stored(_kind(policy))
    if not available or (iteration is not None and iteration not in available):
        when = "" if iteration is None else f" at iteration {iteration}"
        raise UsageError(f"{path} has no {policy} policy{when}. {_inventory(folder)}")
    return Player(env, Stored(folder, policy, iteration or available[-1]))


def rules_of(
    player: str | os.PathLike[str] | Policy, game: str | None
) -> tuple[Game, Callable[[Report], Policy]]:
    """A player's game, and a call that loads the player."""
    if not isinstance(player, Policy):
        found = find_player(player, game)
        rules = found.env.build()
        return rules, partial(found.load, rules)
    if game is not None and parse_game(game).build() != player.game:
        raise UsageError(f"this policy was made for another game than {game}")
    return player.game, lambda _report: player


def load_players(
    players: Sequence[str | os.PathLike[str] | Policy], game: str | None, report: Report
) -> list[Policy]:
    """Policies for one game. Bots play the others'."""
    loaded: dict[int, Policy] = {}
    for place, player in sorted(enumerate(players), key=lambda entry: bool(bot_named(entry[1]))):
        known = next((policy.game for policy in loaded.values()), None)
        if known and (bot := bot_named(player)):
            loaded[place] = make_bot(known, bot)
            continue
        rules, load = rules_of(player, game)
        if known and rules != known:
            raise UsageError("these players were made for different games")
        loaded[place] = load(report)
    return [loaded[place] for place in range(len(loaded))]


def _split(text: str) -> tuple[Path, int | None, str | None]:
    if os.path.isdir(whole := os.path.expanduser(text)):  # a folder's own name may hold @ or :
        return Path(whole), None, None
    match = _RUN.fullmatch(whole)
    assert match  # every part is optional
    path, iteration, policy = match.group("path", "iteration", "policy")
    if iteration is not None and os.path.isdir(f"{path}@{iteration}"):
        path, iteration = f"{path}@{iteration}", None
    if not os.path.isdir(path):
        raise UsageError(
            f"there is no run folder {path}. A player is RUN[@N][:{'|'.join(_POLICIES)}],"
            f" or one of {', '.join(BOTS)}"
        )
    if iteration is not None and not re.fullmatch("[0-9]{1,18}", iteration):
        raise UsageError(f"after @ comes a number of iterations, not {iteration!r}")
    if policy is not None and policy.lower() not in _POLICIES:
        raise UsageError(f"unknown policy {policy!r}: choose from {', '.join(_POLICIES)}")
    return Path(path), None if iteration is None else int(iteration), policy and policy.lower()


def _kind(policy: str) -> Kind:
    return "average" if policy == "average" else "advantage"


def _inventory(folder: RunFolder) -> str:
    iterations, averages = folder.stored("advantage"), folder.stored("average")
    if not iterations:
        return "It has stored no iteration yet"
    listed = [str(number) for number in averages]
    if len(listed) > 20:
        listed[10:-5] = ["..."]
    return f"It has single and current at 1 to {iterations[-1]}, and " + (
        f"average at {', '.join(listed)}" if listed else "no average"
    )
