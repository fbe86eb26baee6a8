"""The hands that a turn can hold, and the throws of each, as numbered tables.

A *roll* is a throw with its dice in order: `rolls.py` numbers those of a hand. Hands and throws are
numbered as they are found here, from the fresh hand on, and nothing else may assume an order.

An offer of a hand is one more throw, of no dice and with a single roll, after all the real ones. So
it is looked up, asked about and answered as any throw is.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array, Bools, Floats, Ints, frozen
from sim.base.progress import counted, waiting
from sim.model.keeps import FACES, FACES_NUMBER, HandKeeps, keeps_of, kinds_in, throws_in
from sim.model.moves import ASK
from sim.model.rolls import aliases, roll_showing
from sim.rulebook.dice import Loadout, Placed
from sim.rulebook.keys import by_own_dice
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules, StandInRules
from sim.rulebook.scoring import Hand, Scorer, points_scorer, scorer
from sim.rulebook.throws import Dice, Keep, Throw

FRESH = 0
"""The number of the hand with which a turn starts."""


class Hands(NamedTuple):
    """By hand. Its rolls are numbered from `first_roll[hand]` up to the next hand's first."""

    dice: Ints
    bankable: Bools
    """Whether the hand is ever banked. If so, it always may be to reach the target."""
    allows: Bools
    """By [total, hand]: whether it may be short of the target. The last total serves all above."""
    farkle_chance: Floats
    first_roll: Ints
    cut: Ints
    alias: Ints
    """By roll, as in `rolls.py`. Both are empty for fair dice."""

    def with_dice(self, dice: Array | int) -> Array:
        """The hand of so many fair dice, with no set open."""
        return np.asarray(self.dice[FRESH] - dice)


class Throws:
    """Every throw of every hand. `hand`, `faces`, `chance` and `ending` are by its number."""

    def __init__(self, rules: Rules, scoring: Scorer) -> None:
        self._scorer = scoring
        self.hand_number = {hand: number for number, hand in enumerate(scoring.hands)}
        parts = self._parts = [throws_in(scoring, hand) for hand in scoring.hands]
        first = self._first = np.cumsum([0, *(len(part.chance) for part in parts)])
        self.first_offer, offers = int(first[-1]), np.arange(len(parts) * rules.piggyback)

        def joined(name: str, of_offers: float) -> Array:
            columns = [*(getattr(part, name) for part in parts), np.full(len(offers), of_offers)]
            return frozen(np.concatenate(columns))

        rolls = [part.of_roll + start for part, start in zip(parts, first, strict=False)]
        self.of_roll = frozen(np.concatenate([*rolls, first[-1] + offers]))
        self.hand = frozen(np.append(np.repeat(range(len(parts)), np.diff(first)), offers))
        self.faces, self.chance = joined("faces", FACES_NUMBER[()]), joined("chance", 0.0)
        self.ending, self.keeps = joined("ending", ASK), self._keeps()
        dice, first_roll = [hand.dice for hand in scoring.hands], np.cumsum([0, *map(len, rolls)])
        bankable, allows = _banking(rules, scoring.hands)
        self.hands = Hands(
            frozen(dice),
            frozen(bankable),
            frozen(allows),
            frozen([scoring.odds(hand).farkle for hand in scoring.hands]),
            frozen(first_roll),
            # Stand-ins are never thrown, and these tables would take a fifth of the time.
            *_aliases([] if isinstance(rules, StandInRules) else scoring.hands, first_roll),
        )

    def _keeps(self) -> HandKeeps:
        scoring, numbers = self._scorer, self.hand_number
        preferences = list(map(scoring.preference, numbers))
        ranks = np.array(list(map(sorted(preferences).index, preferences)))
        parts = []
        listed = counted("listing the keeps", numbers, "hands")
        for hand, throws, first in zip(listed, self._parts, self._first, strict=False):
            keeps = keeps_of(scoring, hand, throws, numbers, ranks)
            parts.append(keeps._replace(throw=keeps.throw + first))
        return HandKeeps._make(map(np.concatenate, zip(*parts, strict=True)))

    def number_of(self, hand: Hand, dice: Dice) -> int:
        """The throw of these dice, or with none the offer of the hand."""
        number = self.hand_number[hand]
        if not dice:
            return self.first_offer + number
        faces = [face for _, face, _ in dice.by_kind()] if isinstance(dice, Placed) else list(dice)
        roll = self.hands.first_roll[number] + roll_showing(kinds_in(hand), faces)
        return int(self.of_roll[roll])

    def throw(self, number: int, loadout: Loadout | None = None) -> Throw:
        """The throw with this number. Loaded dice are placed in the loadout, or by their kinds."""
        hand = self._scorer.hands[self.hand[number]]
        if number >= self.first_offer:
            return Throw((), (), None)
        dice = FACES[self.faces[number]]
        if hand.kinds:
            loadout = loadout or loadout_of(self._scorer.fresh.kinds)
            free, places = [die.kind for die in loadout], []
            for kind in hand.kinds:
                places.append(free.index(kind))
                free[places[-1]] = ()
            shown = self._parts[self.hand[number]].shown[number - self._first[self.hand[number]]]
            dice = Placed.of(loadout, dict(zip(places, shown.tolist(), strict=True)))
        return self._scorer.throw(dice, hand.open_set)

    def hand_after(self, throw: int, keep: Keep) -> int:
        return self.hand_number[self._scorer.after(self._scorer.hands[self.hand[throw]], keep)]

    def keep_of(self, throw: int, keeps: Iterable[Keep], points: int, hand: int) -> Keep:
        """The first of these keeps of a throw that has these points and leaves this hand."""
        return next(k for k in keeps if k.points == points and self.hand_after(throw, k) == hand)


@by_own_dice(maxsize=16)
def throws_of(rules: Rules, for_points: bool = False) -> Throws:
    """The throws of a game, or those of a turn that is played for points."""
    with waiting("listing the throws of these dice"):
        return Throws(rules, points_scorer(rules) if for_points else scorer(rules))


def hands_of(rules: Rules) -> Hands:
    return throws_of(rules).hands


def _banking(rules: Rules, hands: list[Hand]) -> tuple[Bools, Bools]:
    """The `bankable` and `allows` of these hands."""
    dice, must_roll = np.array([hand.dice for hand in hands]), [hand.must_roll for hand in hands]
    rows = rules.may_bank.table if rules.may_bank else ["1"] * rules.dice
    length = max(map(len, rows))
    allows = np.array([list(row.ljust(length, row[-1])) for row in rows]).T[:, dice - 1] == "1"
    is_free = ((dice < rules.dice) | (rules.hot_dice != "forced")) & ~np.array(must_roll)
    return is_free | rules.exact_target, allows & is_free


def _aliases(hands: list[Hand], first_roll: Ints) -> tuple[Ints, Ints]:
    tables = [aliases(hand.kinds) for hand in hands if hand.kinds]
    cuts = [cut for each, _ in tables for cut in each]
    others = [np.add(each, first) for (_, each), first in zip(tables, first_roll, strict=False)]
    return frozen(cuts, np.uint32), frozen(np.concatenate([[], *others]), np.uint32)
