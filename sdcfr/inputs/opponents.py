"""A run's pool of opponents. The run keeps its own copy of each, as the originals may change."""

from arena.llm.settings import ModelSettings
from arena.pool import Opponent, Pool, require_suitable
from cfr.policies.bots import bot_named
from cfr.policies.outside import Outsider
from chief.run_folder import RunFolder
from chief.settings import Plan
from games.common.errors import UntrustedError, UsageError
from sdcfr.inputs.game_spec import game_section
from sdcfr.inputs.players import find_player


def gather_pool(plan: Plan, run: RunFolder | None = None) -> Pool:
    """From the players that the config names, or from a run's copies."""
    settings, opponents = plan.run.matchmaker, {}
    require_suitable(settings, plan.env.build().players)
    for place, entry in enumerate(settings.pool):
        player = entry.player if not run or bot_named(entry.player) else str(run.opponent(place))
        try:
            opponents[entry.key] = _opponent(player, plan)
            opponents[entry.key]()  # here, a damaged one stops the run before anything is written
        except UntrustedError as error:
            raise UntrustedError(
                f"the pool's {entry.key} cannot play. A pool runs only the code that this run names"
                f" as its own game or network: {error.reason}"
            ) from None
        except UsageError as error:
            raise UsageError(f"the pool's {entry.key} cannot play: {error}") from None
    return Pool(settings, opponents)


def pool_files(pool: Pool) -> dict[int, bytes]:
    sources = (one.source for one in pool.opponents.values() if isinstance(one, Opponent))
    return {place: source for place, source in enumerate(sources) if isinstance(source, bytes)}


def _opponent(player: str, plan: Plan) -> Opponent:
    env, source, *_ = find_player(player, plan.env)
    if isinstance(source, ModelSettings):
        raise UsageError("a language model is far too slow to train against")
    if isinstance(source, Outsider):
        raise UsageError("a run keeps a copy of each opponent, and it keeps no code")
    content = source if isinstance(source, str) else source.encode(game_section(env))
    return Opponent(env, content, plan.algorithm.own_networks)
