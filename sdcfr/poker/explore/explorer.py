"""What the page asks for, as JSON. Each question names a point by the parts of its address."""

import threading
from collections.abc import Mapping
from functools import lru_cache

from cfr.parallel import Threads, usable_cores
from cfr.poker.search.searcher import Solving, at_table
from cfr.poker.study.analyst import Analyst, Effort
from cfr.poker.study.resolving import resolve
from cfr.policies.policy import Policy
from games.common.cgroups import free_memory
from games.common.errors import UsageError
from games.poker.engine.cards import card_name, cards_in
from games.poker.notation.moves import short_names
from games.poker.notation.narration import chips_text
from games.poker.notation.spots import hand_class
from games.poker.real.hand import RealHand
from games.poker.spelling import RANK_NAMES, as_amount
from sdcfr.poker.charts.layout import colours, grid
from sdcfr.poker.explore.positions import Point, Position, Solved, position_at, read_point
from sdcfr.poker.explore.tables import Json, RangeTables
from sdcfr.terminal.result_text import policy_text

Address = Mapping[str, str]
_STREETS = {3: "flop", 4: "turn", 5: "river"}
_VALUES_KEPT = 64
_SOLUTIONS_KEPT = 3
_MEMORY_SHARE = 0.6  # of what is free


class Explorer:
    def __init__(self, policy: Policy, title: str) -> None:
        self._player, self.solver = _analyst(policy), BackgroundSolver()
        self._game = game = self._player.game
        self._values = lru_cache(_VALUES_KEPT)(self._find_values)
        ranks = [RANK_NAMES[rank] for rank in set((game.deck & 15).tolist())]
        width = len(hand_class(int(game.ranges[0].holdings[0]))[:2])
        self._about = {
            "title": title,
            "policy": ". ".join([policy_text(policy.name, policy.iteration), *policy.notes]),
            "seats": _seat_names(game.players, bool(game.rules["first_board"])),
            "grid": grid([rank * width for rank in ranks]),
            "deck": [card_name(card) for card in game.deck[::-1] if game.spots.can_come(card)],
            "firstBoard": _by_rank(int(game.rules["first_board"])),
            "streets": self._streets(),
            "scale": game.scale,
        }

    def point(self, address: Address) -> Json:
        """Without ranges if the hand is over, or if cards must be chosen first."""
        point, words, cards = self._read(address)
        real, scale = point.real, self._game.scale
        line = [
            {
                "seat": then.seat,
                "round": then.round,
                "label": _label(then, total, scale),
                "word": word,
            }
            for then, total, word in zip(real.earlier, real.moves, words, strict=True)
        ]
        found = self._about | {"line": line, "cards": list(map(card_name, cards))}
        found |= {"round": real.round, "pot": as_amount(real.pot, scale), "live": real.live}
        found |= {"behind": [as_amount(chips, scale) for chips in real.behind]}
        if real.is_over or not point.has_board:
            return found | {"over": real.is_over}
        position, others = self._position(address, point), set(real.live) - {real.seat}
        recent = [one.seat for one in real.earlier[::-1]] + real.live
        asked = [seat for seat in others if str(seat) == address.get("other")]
        other = next(seat for seat in asked + recent if seat in others)
        ranges = {seat: RangeTables(position, seat).strategy() for seat in (real.seat, other)}
        return found | {
            "acting": real.seat,
            "moves": _moves(position, scale),
            "ranges": sorted(ranges.items()),
            "strays": [position.seats[seat] for seat in position.table.strays],
            "canSolve": _can_solve(point),
            "hasSolution": any(point.at(one) in self.solver.solutions for one in _rounds(real)),
            "solution": _solution(position),
            "searched": position.analyst.player.searches(position.table.real),
        }

    def values(self, address: Address) -> Json:
        point, seat = self._seated(address)
        solutions = tuple(self._solutions(address, point).items())
        return self._values(point, solutions, seat, address.get("view") == "equity")

    def range_text(self, address: Address) -> Json:
        (point, seat), move = self._seated(address), address.get("move", "")
        tables = RangeTables(self._position(address, point), seat)
        return {"text": tables.text(int(move) if move.isdecimal() and len(move) < 3 else None)}

    def solve(self, address: Address) -> Json:
        point = self._read(address)[0]
        if point.real.is_over or not point.has_board or not _can_solve(point):
            raise UsageError("Solving needs a board, and a round that two players began.")
        start = point.at(point.real.round)
        self._values.cache_clear()  # it would keep old solutions in memory
        earlier = {at: one for at, one in self._solutions(address, start).items() if at != start}
        self.solver.start(start, position_at(self._player, earlier, start))
        return self.solver.status

    def _read(self, address: Address) -> tuple[Point, list[str], list[int]]:
        return read_point(self._game, address.get("moves", ""), address.get("board", ""))

    def _seated(self, address: Address) -> tuple[Point, int]:
        point = self._read(address)[0]
        seats = [seat for seat in point.real.live if str(seat) == address.get("seat")]
        if point.real.is_over or not point.has_board or not seats:
            raise UsageError("that seat has no range here")
        return point, seats[0]

    def _solutions(self, address: Address, point: Point) -> dict[Point, Solved]:
        """Those on the way to the point, if the address asks for them."""
        known = self.solver.solutions if address.get("solved") else {}
        return {at: known[at] for at in map(point.at, _rounds(point.real)) if at in known}

    def _position(self, address: Address, point: Point) -> Position:
        return position_at(self._player, self._solutions(address, point), point)

    def _find_values(
        self, point: Point, solutions: tuple[tuple[Point, Solved], ...], seat: int, equity: bool
    ) -> Json:
        tables = RangeTables(position_at(self._player, dict(solutions), point), seat)
        return tables.equity() if equity else tables.ev(self._game.scale)

    def _streets(self) -> list[Json]:
        """By round, what it is called and which of the chosen cards it shows."""
        rules, streets, start = self._game.rules, [], 0
        for size in rules["board_cards"][: rules["rounds"]].tolist():
            shown = int(rules["first_board"]).bit_count() + start + size
            streets.append({"name": _STREETS.get(shown, "board"), "start": start, "size": size})
            start += size
        return streets


def _analyst(policy: Policy) -> Analyst:
    return Analyst(policy, Effort(), Threads(usable_cores()))


def _seat_names(players: int, is_spot: bool) -> list[str]:
    if players == 2:
        return ["OOP", "IP"] if is_spot else ["Button", "Big blind"]
    return ["Small blind", "Big blind", *["UTG", "Hijack", "Cutoff", "Button"][6 - players :]]


def _by_rank(board: int) -> list[str]:
    return [card_name(card) for card in sorted(cards_in(board), key=lambda card: -(card & 15))]


def _rounds(real: RealHand) -> range:
    return range(real.round + 1)


def _can_solve(point: Point) -> bool:
    real = point.real
    has_cards = bool(real.round or real.rules["first_board"])
    return has_cards and len(real.start_of(real.round).live) == 2


def _label(real: RealHand, total: int, scale: int) -> str:
    kind, chips = real.kind_of(total).capitalize(), real.round_total(total)
    if chips is None:
        return f"Call {chips_text(real.to_call, scale)}" if kind == "Call" else kind
    amount = chips_text(chips, scale)
    if total == real.stacks[real.seat]:
        return f"All-in {amount}"
    return f"Bet {amount}" if kind == "Bet" else f"Raise to {amount}"


def _moves(position: Position, scale: int) -> list[Json]:
    real, game = position.table.real, position.analyst.game
    palette = colours([game.action_names[one] for one in real.offers])
    words = short_names(game.rules)
    return [
        {"label": _label(real, total, scale), "word": words[action], "colour": colour}
        for (action, total), colour in zip(real.offers.items(), palette, strict=True)
    ]


def _solution(position: Position) -> Json | None:
    if not position.solved:
        return None
    found = position.solved.resolved
    return {"round": position.first_round, "percent": found.percent_of_pot, "menu": found.menu}


class BackgroundSolver:
    """The page's "Solve from here": one solve at a time, and its latest results."""

    def __init__(self) -> None:
        self.solutions: dict[Point, Solved] = {}
        self.status: Json = {"state": "idle"}
        self._stops, self._busy = list[bool](), threading.Lock()

    def start(self, point: Point, position: Position) -> None:
        if not self._busy.acquire(blocking=False):
            raise UsageError("Another solve is running. Wait for it, or cancel it.")
        self._stops, self.status = [], {"state": "running", "task": "preparing", "done": 0}
        threading.Thread(target=self._run, args=(point, position)).start()

    def cancel(self) -> None:
        self._stops.append(True)

    def _run(self, point: Point, position: Position) -> None:
        status = {"state": "failed", "error": "The solver failed. The terminal has the cause."}
        try:
            status = {"state": "solved" if self._solve(point, position) else "cancelled"}
        except UsageError as error:
            status["error"] = str(error)
        except MemoryError:
            status["error"] = "The memory ran out. Start a round later, or in a larger pot."
        finally:
            self.status = status
            self._busy.release()

    def _solve(self, point: Point, position: Position) -> bool:
        def report(task: str, done: float) -> None:
            self.status = {"state": "running", "task": task, "done": done}

        analyst, spare = position.analyst, _MEMORY_SHARE * free_memory()
        task = analyst.game, position.table, analyst.value_networks
        resolved = resolve(*task, spare, report, self._stops)
        if resolved:
            seats = [position.seats[seat] for seat in resolved.seats]
            player = at_table(resolved.policy).solving(Solving.OFF_MENU)  # as the page says
            solved = Solved(_analyst(player), resolved, seats)
            self.solutions = dict([*self.solutions.items(), (point, solved)][-_SOLUTIONS_KEPT:])
        return bool(resolved)
