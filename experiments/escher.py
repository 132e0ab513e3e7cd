"""ESCHER (McAleer et al. 2023) as an algorithm of your own, to start from.

sdcfr train kuhn algorithm=experiments/escher.py:Escher policy=current
"""

from typing import Any

import numpy as np

import sdcfr


class Escher(sdcfr.Algorithm):
    """Regrets come from a critic of whole histories, so nothing needs an importance weight.

    `policies` learn the average strategy, which makes it this algorithm's `current`.
    """

    def start(self, fit_steps: int = 30, fit_rows: int = 256, capacity: int = 200_000) -> None:
        self.steps, self.batch, self.memory = fit_steps, fit_rows, capacity
        self.critics = self.new_networks(inputs=self.histories.feature_size)
        self.regrets = self.new_networks()

    def learn(self, player: int, iteration: int) -> float:
        # 1. Learn what each action returns. The player explores, so a target looks one step ahead.
        moves = self.play(player, lambda keys: self.exploring(keys, player), histories=True)
        seen = self.tensor(self.histories.features(moves.histories))
        critic, strategy = self.critics[player], self.matched(moves.keys)
        for _ in range(self.steps):
            values = critic(seen)
            expected = (values.detach().cpu().numpy() * strategy).sum(axis=1)
            taken = values.gather(1, self.tensor(moves.actions)[:, None])[:, 0]
            errors = taken - self.tensor(moves.lambda_returns(expected, trace=0))
            self.step(critic, errors.square().sum() / max(1, len(errors)), 3e-3)

        # 2. The player's way of exploring never changes, so visits weigh as the others' reach.
        values = critic(seen).detach().cpu().numpy()
        advantages = values - (values * strategy).sum(axis=1, keepdims=True)
        for keys, targets in self.batches(f"regrets{player}", moves.keys, advantages, iteration):
            errors = (self.outputs(self.regrets[player], keys) - targets).square()
            loss = (errors * self.tensor(self.game.legal(keys))).sum() / self.batch
            self.step(self.regrets[player], loss, 3e-3)

        # 3. While the others play uniformly, visits weigh as the player's own reach.
        keys = self.play(player, lambda keys: self.exploring(keys, player, is_others=True)).keys
        for drawn, played in self.batches(f"played{player}", keys, self.matched(keys), iteration):
            loss = (
                -(self.log_probabilities(self.policies[player], drawn) * played).sum() / self.batch
            )
            self.step(self.policies[player], loss, 3e-3)
        return loss.item()

    def matched(self, keys: Any) -> Any:
        """Regret matching, by the network of the seat that acts."""
        legal, seats = self.game.legal(keys), self.game.seats(keys)
        by_seat = [self.outputs(one, keys).detach().cpu().numpy() for one in self.regrets]
        mass = (np.stack(by_seat)[seats, np.arange(len(keys))].clip(min=0) + 1e-9) * legal
        return mass / mass.sum(axis=1, keepdims=True)

    def exploring(self, keys: Any, player: int, is_others: bool = False) -> Any:
        legal, explores = self.game.legal(keys), (self.game.seats(keys) == player) != is_others
        uniform = legal / legal.sum(axis=1, keepdims=True)
        return np.where(explores[:, None], uniform, self.matched(keys))

    def batches(self, name: str, keys: Any, targets: Any, iteration: int) -> list[tuple[Any, Any]]:
        """From a memory in which a row's chance to be kept is in proportion to its iteration."""
        ranks = self.rng.exponential(size=len(keys)) / iteration
        new = {"keys": keys, "targets": targets, "ranks": ranks}
        held = {
            part: np.concatenate([self.state.get(f"{name}.{part}", rows[:0]), rows])
            for part, rows in new.items()
        }
        most = min(self.memory, len(keys) * iteration // 4 + self.batch)
        kept = np.argsort(held["ranks"])[:most]
        self.state |= {f"{name}.{part}": rows[kept] for part, rows in held.items()}
        draws = self.rng.choice(kept, (self.steps, self.batch if len(kept) else 0))
        return [(held["keys"][rows], self.tensor(held["targets"][rows])) for rows in draws]
