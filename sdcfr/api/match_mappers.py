"""What `match` adds to the mappers: players that travel to a cluster, and files of episodes."""

import json
import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from arena.episodes import Finished, Reader, on_waiting_threads
from cfr.evaluators.duplicate import Schedule
from cfr.evaluators.match import Kind
from cfr.policies.policy import Policy
from cfr.policies.policy_file import PolicyFile
from cfr.policies.stored_policy import StoredPolicy
from games.capabilities import Chronicled
from games.common.errors import UsageError
from games.common.files import to_json
from games.game import Doubles, Report, unreported
from sdcfr.inputs.game_spec import game_section
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import AnyPlayer, Player, find_searching_player
from sdcfr.outputs import require_new_file, write_output


def portable(
    names: Sequence[AnyPlayer], loaded: Sequence[Policy], network: Networks
) -> Iterator[Player]:
    """For nodes that need not see the players' files."""
    usual = next((policy.env for policy in loaded if policy.env), None)
    for name, policy in zip(names, loaded, strict=True):
        if not isinstance(name, str | os.PathLike):
            raise UsageError("with an address, name the players, in place of loading them")
        player = find_searching_player(name, policy.env or usual, network)
        if isinstance(source := player.source, StoredPolicy):
            file = PolicyFile(source.encode(game_section(player.env)), source.name)
            player = player._replace(source=source._replace(store=file))
        yield player


def schedule_on_a_node(
    kind: Kind, players: Sequence[Player], hands: int, seed: int
) -> Schedule[Doubles]:
    return kind([player.load(player.env.build(), unreported) for player in players], hands, seed)


class EpisodeFiles(NamedTuple):
    group_size: int | None
    out: str | os.PathLike[str] | None
    tokenizer: str | None
    logs: str | os.PathLike[str] | None
    overwrite: bool

    def play(self, schedule: Schedule[Finished], report: Report) -> Generator[Finished, None, None]:
        """The episodes, each of which is written as soon as it can be."""
        finished: Iterator[Finished] = on_waiting_threads(schedule, report)
        if self.logs:
            finished = self._with_logs(finished, schedule)
        if self.group_size:
            finished = self._with_groups(finished, schedule.players[0])
        yield from finished

    def _with_logs(
        self, finished: Iterator[Finished], schedule: Schedule[Finished]
    ) -> Iterator[Finished]:
        if not isinstance(game := schedule.game, Chronicled):
            raise UsageError(
                "--logs is for a game that keeps a log of each episode, and this one does not"
            )
        names = (f"{part + 1:05d}.json" for part in range(schedule.parts))
        files = [require_new_file(Path(self.logs or "", name), self.overwrite) for name in names]
        for file, one in zip(files, finished, strict=True):
            write_output(file, json.dumps(game.log(one.episode.states)).encode())
            yield one

    def _with_groups(self, finished: Iterator[Finished], first: Policy) -> Iterator[Finished]:
        """A line for each group in which the model had a move."""
        if not self.out or not isinstance(first, Reader):
            raise UsageError(
                "scored groups need --out FILE, and a language model as the first player"
            )
        path, tokens = require_new_file(self.out, self.overwrite), None
        if self.tokenizer:
            from arena.llm.tokens import Tokens

            tokens = Tokens(self.tokenizer)
        mode = "w"  # only once there is something to write
        while group := list(islice(finished, self.group_size)):
            if spoken := [one for one in group if one.conversation]:
                line: dict[str, Iterable[Any]] = {
                    "messages": [one.conversation for one in spoken],
                    "scores": [float(one.winnings[0]) for one in spoken],
                }
                if tokens:
                    encoded = map(tokens.of, line["messages"])
                    line["tokens"], line["masks"] = zip(*encoded, strict=True)
                with path.open(mode, encoding="utf-8") as file:
                    print(to_json(line), file=file)
                mode = "a"
            yield from group
