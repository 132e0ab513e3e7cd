"""PLAYER strings, such as `runs/leduc@100:average`, `leduc.sdcfr` and `uniform`, as policies."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from arena.episodes import Reader
from arena.llm.settings import ModelSettings
from cfr.evaluators.match import share_a_table
from cfr.policies.bots import BOTS, bot_named, make_bot
from cfr.policies.outside import Outsider, is_outsider
from cfr.policies.policy import Policy
from cfr.policies.policy_file import NETWORK_POLICIES, PolicyFile, Store, StoredPolicy, iterations
from chief.run_folder import RunFolder
from games.common.code_file import CodeFile, names_a_file
from games.common.errors import UsageError
from games.game import Game, Report
from games.registry import EnvBuilder
from sdcfr.inputs.config import stored_plan
from sdcfr.inputs.game_spec import game_of_run, parse_game, stored_game
from sdcfr.inputs.own_code import Networks, named_networks
from sdcfr.inputs.validation import known_keys, unknown_key, validated
from sdcfr.inputs.yaml_source import Setting, read_mapping, read_yaml
from sdcfr.poker.search import SEARCH_GAME, Search, split_search
from sdcfr.terminal.next_steps import command_line

_RUN = re.compile(r"(?P<path>.*?)(@(?P<iteration>[^@:/\\]*))?(:(?P<policy>[^@:/\\]*))?", re.DOTALL)
Named = str | os.PathLike[str]
AnyPlayer = Named | Policy | Callable[..., Any]  # or an OpenSpiel policy
GameName = str | EnvBuilder | None
_Unattached = str | ModelSettings | Outsider  # it has no game of its own. A string is a bot's name
_MODEL_KEYS = {"server": "servers", "url": "servers", "base_url": "servers", "time_out": "timeout"}


class Player(NamedTuple):
    """A player that is known to exist."""

    env: EnvBuilder
    source: _Unattached | StoredPolicy
    chose_policy: bool = False  # or took the default
    search: Search | None = None

    def load(self, game: Game, report: Report) -> Policy:
        if isinstance(self.source, StoredPolicy):
            policy = self.source.load(game, report)
        else:
            policy = _made_for(game, self.source, report)
        policy = self.search.added_to(policy, report) if self.search else policy
        policy.env = self.env
        return policy


def find_searching_player(player: AnyPlayer, game: GameName, network: Networks = None) -> Player:
    """One that may be `search`, or end as in `+river`."""
    name, search = _split_search(player)
    game = game or (SEARCH_GAME if search and search.is_whole_player else None)
    found = find_player(name, game, network)
    if search and isinstance(found.source, ModelSettings):
        raise UsageError("a language model cannot search")
    if search:
        search.require_suitable(found.env.build())
    return found._replace(search=search)


def find_player(
    player: AnyPlayer, game: GameName, network: Networks = None, default: str | None = None
) -> Player:
    if search := _split_search(player)[1]:
        remedy = "give a trained player" if search.is_whole_player else f"leave out {search}"
        raise UsageError(f"a player cannot search here: {remedy}")
    asked = game if isinstance(game, EnvBuilder | None) else parse_game(game)
    if isinstance(player, Policy):
        if not (env := player.env or asked):
            raise UsageError(f"name the game of {player.name}, as in game='leduc'")
        return Player(env, Outsider(player))
    if source := _for_any_game(player):
        if asked is None:
            is_model = isinstance(source, ModelSettings)
            who = "a language model" if is_model else getattr(source, "name", source)
            raise UsageError(
                f"{who} can play many games: name one, as in --game leduc or game='leduc'"
            )
        return Player(asked, source)

    assert isinstance(player, str | os.PathLike)
    path, iteration, chosen = split_player(os.fspath(player))
    store, stored_env, usual = _open(path)
    if not (env := game_of_run(stored_env, asked)):
        raise UsageError(f"{path} was trained on {stored_env}, and cannot play {asked}")
    if chosen not in (None, usual, *NETWORK_POLICIES):
        raise UsageError(f"unknown policy {chosen!r}: choose from {', '.join(NETWORK_POLICIES)}")
    policy = chosen or default or usual
    available = iterations(store, policy)
    if not available or (iteration is not None and iteration not in available):
        when = "" if iteration is None else f" at iteration {iteration}"
        raise UsageError(f"{path} has no {policy} policy{when}. {_inventory(store)}")
    own_networks = named_networks(network)
    stored = StoredPolicy(store, policy, iteration or available[-1], str(path), own_networks)
    return Player(env, stored, chosen is not None)


def find_players(
    players: Sequence[AnyPlayer], game: GameName, network: Networks = None
) -> list[Player]:
    """For one game. Bots play the others'."""
    attached = ((place, one) for place, one in enumerate(players) if not _for_any_game(one))
    found = {place: find_searching_player(one, game, network) for place, one in attached}
    envs = [player.env for player in found.values()]
    if any(env.build() != envs[0].build() for env in envs[1:]):
        raise UsageError("these players were made for different games")
    shared = envs[0] if envs else game
    return [
        found.get(place) or find_searching_player(one, shared) for place, one in enumerate(players)
    ]


def rules_of(
    player: AnyPlayer, game: str | None, network: Networks = None
) -> tuple[Game, Callable[[Report], Policy]]:
    """A player's game, and a call that loads the player."""
    if not isinstance(player, Policy):
        found = find_searching_player(player, game, network)
        rules = found.env.build()
        return rules, partial(found.load, rules)
    if game is not None:
        asked = parse_game(game)
        if not (game_of_run(player.env, asked) if player.env else asked.build() == player.game):
            raise UsageError(f"this policy was made for another game than {game}")
    return player.game, lambda _report: player


def load_players(
    players: Sequence[AnyPlayer],
    game: str | None,
    report: Report,
    network: Networks = None,
    any_menus: bool = False,
) -> list[Policy]:
    """Policies for one game, or with `any_menus` for one table. Bots play the others'."""
    loaded: dict[int, Policy] = {}
    sources = list(map(_for_any_game, players))
    for place in sorted(range(len(players)), key=lambda place: bool(sources[place])):
        known = next((policy.game for policy in loaded.values()), None)
        if known and (source := sources[place]):
            policy, search = _made_for(known, source, report), _split_search(players[place])[1]
            loaded[place] = search.added_to(policy, report) if search else policy
            continue
        rules, load = rules_of(players[place], game, network)
        if known and rules != known and not (any_menus and share_a_table(known, rules)):
            raise UsageError("these players were made for different games")
        loaded[place] = load(report)
    return [loaded[place] for place in range(len(loaded))]


def located(player: str, league: Path) -> str:
    """A relative path starts at the league's file if it can, and otherwise here."""
    name, _ = split_search(player)
    if bot_named(name) or name.lower().startswith("llm:"):
        return player
    beside, own = (os.path.join(league.parent, os.path.expanduser(one)) for one in (player, name))
    paths = beside, own, own.rpartition(":")[0], own.rpartition("@")[0]
    return beside if any(map(os.path.exists, paths)) else player


def files_behind(
    players: Sequence[AnyPlayer], game: str | None, network: Networks = None
) -> list[str]:
    """Every file that these may stand for, with or without what follows its name."""
    texts = [os.fspath(one) for one in players if isinstance(one, str | os.PathLike)]
    texts = [text for text in texts if not bot_named(text)]
    if isinstance(game, str) and re.search(r"(?i)\.(py:|ya?ml$)", game):
        texts.append(game)
    ends = ((text, end.start()) for text in texts for end in re.finditer(r"[:@+]|$", text))
    named = [os.path.expanduser(text[:end]) for text, end in ends]
    return named + [file.path for file in named_networks(network)]


def holds_values(player: Named) -> bool:
    """Whether it names a run of value networks, which is no player."""
    with suppress(UsageError):  # whoever opens it says what is wrong
        folder = RunFolder.open(split_player(os.fspath(player))[0])
        return bool(stored_plan(folder.config).algorithm.method.judge)
    return False


def report_notes(policy: Policy, report: Report) -> Policy:
    """Such as a solution's accuracy, where the result has no place for them."""
    for note in policy.notes:
        report(note, 0)
    return policy


def require_no_model(policy: Policy, what: str) -> Policy:
    if isinstance(policy, Reader):
        raise UsageError(f"{what} would ask a language model far too much")
    return policy


def _split_search(player: AnyPlayer) -> tuple[AnyPlayer, Search | None]:
    if isinstance(player, str | os.PathLike):
        return split_search(os.fspath(player))
    return player, None


def _for_any_game(player: AnyPlayer) -> _Unattached | None:
    if isinstance(player, Policy):
        return None
    if not isinstance(player, str | os.PathLike):
        if not is_outsider(player):
            raise UsageError(
                "a player is a string, a path, a loaded policy, a function f(features, legal) or an"
                f" OpenSpiel policy, and this is {type(player).__name__}"
            )
        return Outsider(player)
    name, search = split_search(os.fspath(player))
    paths = map(os.path.expanduser, (name, name.rpartition(":")[0]))
    if names_a_file(name) and not any(map(os.path.isdir, paths)):
        return Outsider(CodeFile.named(name, "player", by_user=True))
    return bot_named(name) or (None if search else _model_named(player))


def _made_for(game: Game, source: _Unattached, report: Report) -> Policy:
    game.report_notes(report)
    if isinstance(source, str):
        return make_bot(game, source)
    if isinstance(source, Outsider):
        return source.load(game, report)
    from arena.llm.player import LanguageModel

    return LanguageModel(game, source, report)


def _open(path: Path) -> tuple[Store, EnvBuilder, str]:
    """With its game and its default policy."""
    if path.is_dir():
        folder = RunFolder.open(path)
        plan = stored_plan(folder.config)
        if plan.algorithm.method.judge:
            raise UsageError(
                f"{path} holds value networks, and is no player. Give it to `sdcfr solve --fast"
                " --values`, or to `sdcfr export`. TensorBoard has its curves"
            )
        return folder, plan.env, plan.run.policy
    if path.suffix.lower() == ".py":
        raise UsageError(f"name the function too, as in {path}:my_policy")
    if path.suffix.lower() == ".onnx":
        raise UsageError(
            f"{path} is for other programs. As a PLAYER, export a file such as x.sdcfr"
        )
    try:
        file = PolicyFile(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return file, stored_game(file.game), file.policies[0]


def split_player(text: str) -> tuple[Path, int | None, str | None]:
    """Its path, and any iteration and policy."""
    if _exists(whole := os.path.expanduser(text)):  # a path's own name may hold @ or :
        return Path(whole), None, None
    if text.strip().lower() == "human":
        raise UsageError("a human plays with `sdcfr play PLAYER`")
    match = _RUN.fullmatch(whole)
    assert match  # every part is optional
    path, iteration, policy = match.group("path", "iteration", "policy")
    if iteration is not None and _exists(f"{path}@{iteration}"):
        path, iteration = f"{path}@{iteration}", None
    if not _exists(path):
        raise UsageError(
            f"there is no run folder {path}, and no such file. A player is"
            f" RUN[@N][:{'|'.join(NETWORK_POLICIES)}], a policy file, FILE.py:function,"
            f" llm:MODEL@URL, search, or one of {', '.join(BOTS)}. Any +flop, +turn, +river or"
            " +translate comes last"
        )
    if iteration is not None and not re.fullmatch("[0-9]{1,18}", iteration):
        raise UsageError(f"after @ comes a number of iterations, not {iteration!r}")
    return Path(path), None if iteration is None else int(iteration), policy and policy.lower()


def _exists(path: str) -> bool:
    return os.path.isdir(path) or os.path.isfile(path)


def _inventory(store: Store) -> str:
    if isinstance(store, PolicyFile):
        held = (f"{name} at {iterations(store, name)[-1]}" for name in store.policies)
        return f"It has {', '.join(held)}"
    advantages, averages = store.stored("advantage"), store.stored("average")
    if not advantages:
        return "It has stored no iteration yet"
    is_whole = len(advantages) == advantages[-1]
    which = f"1 to {advantages[-1]}" if is_whole else _listed(advantages)
    average = f"average at {_listed(averages)}" if averages else "no average"
    return f"It has single and current at {which}, and {average}"


def _listed(iterations: Sequence[int]) -> str:
    listed = list(map(str, iterations))
    if len(listed) > 20:
        listed[10:-5] = ["..."]
    return ", ".join(listed)


def _model_named(player: Named) -> ModelSettings | None:
    """`llm:MODEL@URL`, or the YAML file that gives such a player its options."""
    text = os.fspath(player)
    if text.lower().startswith("llm:"):
        model, url = re.match(r"(.*?)(?:@(\w+://.*))?$", text[4:], re.DOTALL).groups()  # type: ignore[union-attr]
        return _model_settings(list(read_mapping({"model": model.strip(), "servers": url})))
    path = Path(os.path.expanduser(text))
    if path.suffix.lower() not in (".yaml", ".yml") or path.is_dir():
        return None
    try:
        parse_game(text)
    except UsageError:
        return _model_settings(read_yaml(path))
    out = path.with_suffix(".sdcfr")
    solve = command_line(["sdcfr", "solve", str(path), "--out", str(out)])
    raise UsageError(f"{path} is a spot. Solve it first, and then give {out} in its place: {solve}")


def _model_settings(given: list[Setting]) -> ModelSettings:
    settings = {_MODEL_KEYS.get(one.key, one.key): one for one in given}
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
