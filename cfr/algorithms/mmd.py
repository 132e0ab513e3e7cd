"""Magnetic mirror descent (Sokota et al. 2023). With `kl` and `magnet_rate` at 0 it is PPO."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cfr.algorithms.episodic import Algorithm, log_softmax
from cfr.algorithms.settings import MmdSettings
from cfr.fitting.fit import fit, require_finite
from cfr.networks.network import network_inputs
from cfr.policies.network_policies import strategy_of_rows
from cfr.samplers.episodes import MoveRows, Moves
from cfr.samplers.settings import OutcomeSettings
from cfr.team import merge_across, totals
from games.game import Doubles
from games.keys import Groups, group_keys

_WARM_ITERATIONS = 50  # after these, the learning rate falls


class MmdBatch(NamedTuple):
    """G information sets. Clipping asks only for an advantage's sign, so their visits merge."""

    features: Tensor  # [G, F]
    legal: Tensor  # [G, A]
    old: Tensor  # [G, A] the logarithms of the probabilities that were played
    magnet: Tensor  # [G, A] and of the magnet's
    gains: Tensor  # [G, A] each action's positive advantages, summed and divided by the visits
    losses: Tensor  # [G, A] and its negative ones
    weights: Tensor  # [G] whose mean is 1


class MagneticMirrorDescent(Algorithm):
    """`advantage` describes the policy networks, and `sampler.baseline` the critics."""

    def start(self) -> None:
        assert isinstance(self._settings.algorithm, MmdSettings)
        assert isinstance(self._settings.sampler, OutcomeSettings)
        self._own, self._sampling = self._settings.algorithm, self._settings.sampler
        self._critics = self._new_networks(self._sampling.baseline, softmax=False)
        self._magnets = self.new_networks()
        for magnet, policy in zip(self._magnets, self.policies, strict=True):
            magnet.flat.copy_(policy.flat)
            magnet.scale_outputs(0)

    def learn(self, player: int, iteration: int) -> float:
        own, fitting, policy = self._own, self._settings.advantage, self.policies[player]
        moves = self.play(player)
        infosets = group_keys(moves.keys)
        batch = self._batch(
            player, moves, infosets, self._advantages(player, moves, infosets, iteration)
        )

        warmth = min(1, _WARM_ITERATIONS / iteration) ** own.cooling
        rows, size = len(infosets.keys), math.ceil(fitting.batch / self._team.size)
        order = self.tensor(self.rng.permutation(rows))
        for step in range(fitting.steps):
            part = batch
            if rows > size:
                chosen = order[torch.arange(step * size, (step + 1) * size) % rows]
                part = MmdBatch(*(column[chosen] for column in batch))
            new = log_softmax(policy(part.features), part.legal)
            loss = mmd_loss(new, part, own.temperature, own.kl, own.clip)
            self.step(policy, loss, fitting.learning_rate * warmth)
        # A magnet that keeps its pace catches up with the cooling policy, and play circles again.
        self._magnets[player].flat.lerp_(policy.flat, own.magnet_rate * warmth**2)
        return loss.item()

    def _advantages(self, player: int, moves: Moves, infosets: Groups, iteration: int) -> Doubles:
        """[N] generalised advantage estimates of unit size. The critic then learns from them."""
        critic, sampling, team = self._critics[player], self._sampling, self._team
        strategy = strategy_of_rows(infosets.keys, self.policies)
        values = np.einsum("ga,ga->g", strategy, critic.outputs_at(infosets.keys))[infosets.of_row]
        returns = moves.lambda_returns(values, 1.0 if sampling.trace is None else sampling.trace)

        rows = MoveRows(self.game)
        targets = rows.samples(moves.keys, moves.actions, returns, np.ones(len(returns)))
        loss = fit(critic, rows, merge_across(team, targets), sampling.baseline, team, self.rng)
        require_finite(loss, "sampler.baseline", player, iteration)

        squares, count = totals(team, np.square(returns - values).sum(), len(returns))
        return (returns - values) / (math.sqrt(squares / max(1, count)) or 1.0)

    def _batch(self, player: int, moves: Moves, infosets: Groups, advantages: Doubles) -> MmdBatch:
        game, visits = self.game, np.bincount(infosets.of_row)
        cells, shape = infosets.of_row * game.actions + moves.actions, (len(visits), game.actions)
        gains, losses = (
            np.bincount(cells, part, math.prod(shape)).reshape(shape) / visits[:, None]
            for part in (advantages.clip(min=0), advantages.clip(max=0))
        )
        weights = visits.astype(np.float64) ** self._own.visit_exponent
        weights *= len(weights) / max(1, weights.sum())
        features = network_inputs(game, infosets.keys).to(self._device)
        legal = self.tensor(game.legal(infosets.keys))
        with torch.no_grad():
            old, magnet = (
                log_softmax(one[player](features), legal) for one in (self.policies, self._magnets)
            )
        return MmdBatch(features, legal, old, magnet, *map(self.tensor, (gains, losses, weights)))


def mmd_loss(
    new: Tensor, batch: MmdBatch, temperature: float, kl: float, clip: float | None
) -> Tensor:
    """PPO's clipped objective, with pulls towards the magnet and the last policy."""
    changes = new - batch.old
    ratios, reach = changes.clamp_max(20).exp(), clip or math.inf
    gained = batch.gains * ratios.clamp_max(1 + reach) + batch.losses * ratios.clamp_min(1 - reach)
    pulls = new.exp() * (temperature * (new - batch.magnet) + kl * changes)
    return (batch.weights * (pulls - gained).sum(dim=1)).sum() / max(1, len(new))
