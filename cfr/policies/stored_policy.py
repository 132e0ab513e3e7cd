"""A policy that is known to be stored, in a run or a file, and is read on demand."""

import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from cfr.networks.network_file import StoredNetworks
from cfr.policies.policy import Policy
from cfr.policies.policy_file import SOLUTION, Kind, PolicyFile, Tensors, encode_policy
from cfr.policies.table import TablePolicy
from games.common.code_file import CodeFile
from games.common.errors import UsageError
from games.fingerprint import Fingerprint, require_unchanged
from games.game import Game, Report

NETWORK_POLICIES = ("single", "average", "current")


class Store(Protocol):
    @property
    def fingerprint(self) -> Fingerprint | None: ...

    def stored(self, kind: Kind) -> list[int]: ...

    def read(self, kind: Kind, iteration: int) -> StoredNetworks: ...

    def mixture(self, last: int) -> Iterator[StoredNetworks]:
        """What `single` is made of, up to that iteration."""


class StoredPolicy(NamedTuple):
    store: Store
    policy: str
    iteration: int
    name: str  # of the store, for messages
    own_networks: Sequence[CodeFile] = ()  # that the user has named

    def load(self, game: Game, report: Report) -> Policy:
        game.report_notes(report)
        require_unchanged(game, self.store.fingerprint, self.name)
        if table := self._table():
            if self._by_ranges:
                return pkgutil.resolve_name(SOLUTION)(game, self.policy, self.iteration, table)
            if (table["keys"].shape[1], table["strategy"].shape[1]) != (
                game.key_words,
                game.actions,
            ):
                raise UsageError(f"{self.name} holds a table for another game")
            return TablePolicy(game, self.policy, self.iteration, table["keys"], table["strategy"])
        from cfr.networks.building import is_for_game
        from cfr.policies.network_policies import NetworkPolicy, SinglePolicy

        game.prepare(report)
        stored = self.store.read(kind_of(self.policy), self.iteration)
        newest = stored.with_code(self.own_networks).networks
        suits = all(is_for_game(game, one, self.name) for one in newest)
        if len(newest) != game.players or not suits:
            raise UsageError(f"{self.name} names a game, but its networks are for another game")
        if self.policy != "single":
            return NetworkPolicy(game, self.policy, self.iteration, newest)
        single = SinglePolicy(game)
        for networks in self.store.mixture(self.iteration):
            single.append(networks.with_code(self.own_networks).strategies())
        return single

    def encode(self, game: Mapping[str, Any], with_the_others: bool = False) -> bytes:
        """As a policy file, with the store's other policies up to this iteration if asked."""
        encoded = partial(encode_policy, game, fingerprint=self.store.fingerprint)
        if table := self._table():
            return encoded([self.policy], self.iteration, table, {}, self._by_ranges)
        wanted = {self.policy: [self.iteration]}
        if with_the_others:
            wanted |= {name: iterations(self.store, name) for name in NETWORK_POLICIES}
        last = {
            name: max(earlier)
            for name, stored in wanted.items()
            if (earlier := [number for number in stored if number <= self.iteration])
        }
        networks = {}
        for name in sorted(last):  # `single` comes last, and holds `current`
            kind, number = kind_of(name), last[name]
            is_single = name == "single"
            networks[kind] = (
                list(self.store.mixture(number)) if is_single else [self.store.read(kind, number)]
            )
        names = [*last, *(["current"] if "single" in last and "current" not in last else [])]
        return encoded(names, self.iteration, {}, networks)

    @property
    def _by_ranges(self) -> bool:
        return isinstance(self.store, PolicyFile) and self.store.by_ranges

    def _table(self) -> Tensors | None:
        is_table = isinstance(self.store, PolicyFile) and "strategy" in self.store.tensors
        return self.store.tensors if is_table or self._by_ranges else None  # type: ignore[attr-defined]


def kind_of(policy: str) -> Kind:
    return "average" if policy == "average" else "advantage"


def iterations(store: Store, policy: str) -> list[int]:
    """Those at which the store has this policy."""
    if isinstance(store, PolicyFile):
        if policy not in store.policies:
            return []
        if policy not in NETWORK_POLICIES:
            return [store.iteration]
    return store.stored(kind_of(policy))
