"""Perfect play to win, for one player, two or three: solved once, and then found on disk."""

import threading
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from sim.base import cache
from sim.base.arrays import Floats, Ints
from sim.base.progress import waiting
from sim.best_turn.backward import Payoffs
from sim.best_turn.cutoffs import top_total
from sim.model.classes import Detail
from sim.model.situations import Situations
from sim.policy.playbook import Playbook
from sim.policy.policy import DECISIONS_PER_GAME
from sim.policy.value_policy import GridPolicy, TablePolicy
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver import exactness
from sim.solver.board import board_of
from sim.solver.outlook import Outlook, payoffs_of
from sim.solver.perfect.sweep import Solved, Sweep, kinds_to_win, offers_to_win, to_win

_LARGEST_ENTRY = 2**30
_PLAY = "play"
"""The kind of a playbook in the cache."""
_locks = WeakValueDictionary[tuple[Rules, int], threading.RLock]()
"""A user's bot may ask for a solution that another thread is working on."""


class DuelPolicy(GridPolicy):
    """Plays to win a game of two. At a larger table it plays that way against the leading rival."""

    plays_a_duel = True

    def __init__(self, name: str, rules: Rules, after: Outlook, detail: Detail) -> None:
        """`after` has its chances once the other side is to move."""
        super().__init__(name, rules, detail)
        self.after, self.board, self._prizes = after, board_of(rules), to_win(2).prizes

    def payoffs(self, situations: Situations, *, with_offers: bool = True) -> Payoffs:
        """What each ending is worth: as it is, or as if this bank could not be taken over."""
        after = self.after if with_offers else self.after.without_offers()
        duels = situations.against_the_leader()
        return payoffs_of(self.board, self.rules, after, duels, self._prizes)

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        return kinds_to_win(self.terms, situations.against_the_leader())


class OptimalPolicy(DuelPolicy):
    """Perfect play for two."""

    def __init__(self, rules: Rules, solved: Solved) -> None:
        self._solved, self._side = solved, exactness.sides_of(rules, 2).index(rules)
        detail = exactness.detail_to_win(rules, 2)
        super().__init__("dynamic-programming", rules, solved.facing(self._side), detail)
        self.residual, self.sweeps = solved.residual, solved.sweeps
        self._decisions = 0.0

    @cached_property
    def rival(self) -> "OptimalPolicy":
        """Perfect play on the other side, which with the same dice is this."""
        rules = rivals_rules(self.rules)
        return self if rules == self.rules else OptimalPolicy(rules, self._solved)

    def win_chances(self, situations: Situations) -> Floats:
        """Its chance at the start of each of these turns, with no offer."""
        return self._solved.win_chances(self._side, situations)[:, 0]

    @property
    def by_seat(self) -> list[float]:
        """Its chance of winning a game from each seat."""
        return _by_seat(self._solved, self._side)

    def _identity(self) -> object:
        return "optimal", self.rules

    def _playbook_for(self, decisions: float) -> Playbook | None:
        self._decisions += decisions  # one playbook serves every seat and every run
        if self._decisions >= DECISIONS_PER_GAME and cache.holds(_PLAY, self.rules, __name__):
            return self._write_playbook()  # which now only reads it
        return super()._playbook_for(self._decisions)

    def _write_playbook(self) -> Playbook:
        write = super()._write_playbook
        return Playbook.from_arrays(cache.cached(_PLAY, self.rules, lambda: write()._asdict()))


class ThreePolicy(TablePolicy):
    """Perfect play for three, where both rivals have the same dice."""

    def __init__(self, rules: Rules, solved: Solved) -> None:
        super().__init__("optimal-3", rules, exactness.detail_to_win(rules, 3))
        self._solved, self._prizes, self.residual = solved, to_win(3).prizes, solved.residual

    def payoffs(self, situations: Situations) -> Payoffs:
        board, after = self._solved.board, self._solved.facing(0)
        return payoffs_of(board, self.rules, after, situations, self._prizes)

    def win_chances(self, situations: Situations) -> Floats:
        """Everyone's chances by [turn, player], when it is to start these turns with no offer."""
        return self._solved.win_chances(0, situations)

    @property
    def by_seat(self) -> list[float]:
        """Its chance of winning a game from each seat."""
        return _by_seat(self._solved, 0)

    def _identity(self) -> object:
        return "optimal of three", self.rules


class InTimePolicy(GridPolicy):
    """Plays for the best chance of reaching the target alone, within the rounds that there are."""

    aspects = frozenset({"score", "farkles", "round"})

    def __init__(self, rules: Rules, solved: Solved) -> None:
        super().__init__("in-time", rules, exactness.detail_to_win(rules, 1))
        self._solved, self._prizes = solved, to_win(1).prizes

    def payoffs(self, situations: Situations) -> Payoffs:
        board, after = self._solved.board, self._solved.facing(0)
        return payoffs_of(board, self.rules, after, situations.without_rivals(), self._prizes)

    def win_chances(self, situations: Situations) -> Floats:
        """Its chance at the start of each of these turns."""
        return self._solved.win_chances(0, situations)[:, 0]

    def _identity(self) -> object:
        return "in time", self.rules

    def _totals_reached(self, situations: Situations) -> Ints:
        return top_total(self.rules, situations.without_rivals())


def in_time_policy(rules: Rules) -> InTimePolicy:
    """Perfect play alone, under rules that limit the rounds."""
    return InTimePolicy(rules, solution_of(rules.with_dice(rules.kinds), 1))


def optimal_policy(rules: Rules) -> OptimalPolicy:
    """Perfect play for two. One solution serves both sides of a match."""
    first = exactness.sides_of(rules, 2)[0]
    policy: OptimalPolicy = _found(first, 2)
    return policy if first == rules else policy.rival


def optimal_three(rules: Rules) -> ThreePolicy:
    """Perfect play for three."""
    policy: ThreePolicy = _found(rules, 3)
    return policy


def solution_of(rules: Rules, players: int) -> Solved:
    """The chances of perfect play to win, from the disk if they are there."""
    key = rules, players
    stored = cache.cached(exactness.SOLUTION, key, lambda: _solve(*key), _LARGEST_ENTRY)
    board = board_of(rules, players)
    offers = offers_to_win(board)._replace(table=stored["offers"])
    return Solved(board, stored["after"], offers, float(stored["residual"]), int(stored["sweeps"]))


def _by_seat(solved: Solved, side: int) -> list[float]:
    players = solved.board.players
    opening = Situations.at(np.zeros(players), 0, 1, 1)
    return [float(solved.win_chances(side - seat, opening)[0, seat]) for seat in range(players)]


def _found(rules: Rules, players: int) -> Any:
    with _locks.setdefault((rules, players), threading.RLock()):
        if cache.is_bypassed():
            return _policy(rules, players)
        return _remembered(rules, players, cache.folder())


@lru_cache(maxsize=3)
def _remembered(rules: Rules, players: int, folder: object) -> OptimalPolicy | ThreePolicy:
    return _policy(rules, players)


def _policy(rules: Rules, players: int) -> OptimalPolicy | ThreePolicy:
    return (OptimalPolicy if players == 2 else ThreePolicy)(rules, solution_of(rules, players))


def _solve(rules: Rules, players: int) -> dict[str, Any]:
    exactness.require_solvable(rules, players)
    sides, detail = exactness.sides_of(rules, players), exactness.detail_to_win(rules, players)
    with waiting("setting the solver up"):
        sweep = Sweep(board_of(rules, players), sides, detail, to_win(players))
    _, after, offers, residual, sweeps = sweep.solve(
        "solving for three" if players == 3 else "solving"
    )
    return {"after": after, "offers": offers.table, "residual": residual, "sweeps": sweeps}
