"""What each player wins from one opponent, and how much more than the first, on the same deals.

python experiments/search_gain.py runs/holdem runs/holdem+river --against runs/other_sizes
"""

import argparse
import json

import numpy as np

import sdcfr
from cfr.evaluators.estimate import Estimate
from cfr.poker.bounds.range_match import RangeMatch

_REPORTS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="+")
    parser.add_argument("--against", required=True)
    parser.add_argument("--deals", type=int, default=300, help="each is played in both seats")
    options = parser.parse_args()
    opponent, deals, chips = sdcfr.load(options.against), options.deals, []
    matches = [RangeMatch([sdcfr.load(name), opponent], 2 * deals, 0) for name in options.players]
    for match in matches:  # all walk the same lines, so what comes before a search cancels
        match.search_round = min(one.search_round for one in matches)
    for deal in range(deals):
        chips.append([match.play(deal)[0] for match in matches])
        if deal and (deals - 1 - deal) % max(1, deals // _REPORTS) == 0:
            won = np.transpose(chips) * opponent.game.unit.per_payoff
            for name, own in zip(options.players, won, strict=True):
                figures = {"wins": Estimate.of(own), "gain": Estimate.of(own - won[0])}
                print(json.dumps({"deals": deal + 1, "player": name} | figures), flush=True)


if __name__ == "__main__":
    main()
