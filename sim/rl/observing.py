"""What the mover of a plain `Game` sees and may do.

It is what `Observer` and `Actions` give for a batch, worked out without arrays, which for one
decision would cost many times more than the game. The vector environment is tested against it.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array
from sim.game.game import Game, hand_after
from sim.game.record import Move, moves_with
from sim.model.classes import Detail
from sim.model.course import least_bank
from sim.policy.networks.observation import POINTS_UNIT, Observer
from sim.rulebook.throws import Dice, Keep


class _Choice(NamedTuple):
    """The part of a decision that follows from the dice alone."""

    features: list[float]
    """A whole observation, with 0 for the rest."""
    mask: Array
    """It allows every bank."""
    keeps: dict[int, Keep]
    """By slot."""


class GameObserver:
    """The observations, masks and moves of single games under one rule set."""

    def __init__(self, observer: Observer) -> None:
        self._observer, self._actions, self._terms = observer, observer.actions, observer.terms
        step = self._terms.step
        self._of_target, self._of_unit = step / observer.rules.target, step / POINTS_UNIT
        self._choices: dict[object, _Choice] = {}
        self._least_banks: dict[int, float] = {}

    def see(self, game: Game) -> tuple[Array, Array]:
        """The observation and the mask of a game that waits for a decision."""
        terms, scores, player, rival = self._terms, game._scores, game.player, game.rival
        step, of_target, choice = terms.step, self._of_target, self._choice(game)
        total = game.offer.total if game.offer else game.total
        seen = choice.features.copy()
        seen[0], seen[1] = scores[player] // step * of_target, scores[rival] // step * of_target
        seen[2], seen[4] = total // step * self._of_unit, self._least_bank(scores[player])
        seen[5], seen[6] = game._farkles[player] / 2, game._farkles[rival] / 2
        seen[7] = scores[rival] >= game.rules.target or game.round == terms.rounds
        if game.players > 2:
            others = scores[player + 1 :] + scores[:player]
            seen[self._observer.others] = [score // step * of_target for score in others]
        if terms.rounds:
            seen[-2:] = game.seat / game.players, game.round / terms.rounds
        elif terms.has_clock:
            seen[-1] = game.seat / game.players
        mask = choice.mask.copy()
        if not game._banks_freely:
            for slot, keep in choice.keeps.items():
                mask[2 * slot + 1] = game.can_bank(keep)
        return np.array(seen, np.float32), mask

    def move(self, game: Game, action: int) -> Move:
        """The move of a legal action that answers no offer."""
        return moves_with(self._choice(game).keeps[action >> 1].dice)[action & 1]

    def _least_bank(self, score: int) -> float:
        if score not in self._least_banks:
            least = int(least_bank(self._terms, score // self._terms.step))
            self._least_banks[score] = least * self._of_unit if least > 1 else 0
        return self._least_banks[score]

    def _choice(self, game: Game) -> _Choice:
        # Under an exact target, the number of keeps says which of them fit.
        key = game.offer[1:] if game.offer else (game.showing, game.open_set, len(game.keeps()))
        if key not in self._choices:
            self._choices[key] = self._new_choice(game)
        return self._choices[key]

    def _new_choice(self, game: Game) -> _Choice:
        actions, keeps = self._actions, self._in_slots(game)
        dice, open_set = game.offer[1:] if game.offer else (game.dice_left, game.open_set)
        named = {"dice": dice / 6, "offer": float(bool(game.offer)), **_about_set("", open_set)}
        mask = np.zeros(len(actions), np.int8)
        mask[actions.take :] = bool(game.offer)
        for slot, keep in keeps.items():
            named[actions.slots[slot]] = keep.points / POINTS_UNIT
            if game.rules.grow_sets:
                named |= _about_set(f"{actions.slots[slot]}_", hand_after(game, keep).open_set)
            mask[2 * slot : 2 * slot + 2] = 1
        return _Choice([named.get(name, 0.0) for name in self._observer.names], mask, keeps)

    def _in_slots(self, game: Game) -> dict[int, Keep]:
        """The keep in each slot that has one. Of keeps that look alike, it is the first."""
        by_size: dict[int, dict[object, Keep]] = defaultdict(dict)
        for keep in game.keeps():
            points = keep.points if self._actions.detail > Detail.BEST_KEEPS else None
            by_size[len(keep.dice)].setdefault((hand_after(game, keep), points), keep)
        return {
            self._actions.slot_of[size, rank]: keep
            for size, distinct in by_size.items()
            for rank, keep in enumerate(distinct.values())
        }


def _about_set(prefix: str, dice: Dice) -> dict[str, float]:
    return {f"{prefix}open_face": max(dice, default=0) / 6, f"{prefix}open_dice": len(dice) / 6}
