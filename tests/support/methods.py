"""Every method, on a game and at a size where an iteration takes a moment."""

from sdcfr.inputs.config import load_plan
from sdcfr.inputs.yaml_source import read_mapping
from tests.support.files import STORED_RUNS

POKER, IDEA = "nl_leduc(stack=4)", STORED_RUNS / "idea.py"
_ROWS = {"sampler.traversals": 60, "advantage.steps": 3, "average.steps": 3}
_RANGE = _ROWS | {"game": POKER, "sampler": "range", "sampler.traversals": 4}
_BLOCK = {"game": POKER, "sampler.traversals": 15}
METHODS = {
    "external": _ROWS,
    "multi_outcome": _ROWS | {"sampler": "multi_outcome"},
    "outcome": _ROWS | {"sampler": "outcome"},
    "linear": _ROWS | {"regret": "linear"},
    "sampled_hedge": {
        **{"sampler": "outcome", "sampler.traversals": 60, "regret": "hedge"},
        **{"advantage.steps": 3, "advantage.optimizer": "soap"},
    },
    "own_regret": _ROWS | {"regret": f"{IDEA}:Predictive"},
    "range": _RANGE,
    "heads": _RANGE | {"sampler.heads": True},
    "block": _BLOCK,
    "hedge": _BLOCK | {"sampler.temperature": 0.02},
    "nfsp": _ROWS | {"algorithm": "nfsp"},
    "mmd": {"algorithm": "mmd", "sampler.traversals": 60},
    "own_algorithm": {"algorithm": f"{IDEA}:Reinforce", "sampler.traversals": 60},
}


def plan_of(method, **changes):
    return load_plan(None, read_mapping(METHODS[method] | changes))


def code_of(method):
    """What a resume must name again."""
    return {key: value for key, value in METHODS[method].items() if str(IDEA) in str(value)}
