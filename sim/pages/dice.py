"""Loaded dice as results name them: each side's, and those that are left to throw."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sim.base import parse
from sim.base.errors import InputError
from sim.model.hands import throws_of
from sim.rulebook.dice import Kinds, Loadout, in_short
from sim.rulebook.loadouts import loadout_of, read_loadout
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand, scorer


class Sides(NamedTuple):
    """The loadouts of the two sides of a match. One that is empty was not named."""

    own: Loadout = Loadout()
    rival: Loadout = Loadout()

    @classmethod
    def of(cls, rules: Rules) -> "Sides":
        """Both sides' dice, named by their weights, for results that were given no loadouts."""
        return cls(loadout_of(rules.kinds), loadout_of(rules.rival_kinds))

    @property
    def are_fair(self) -> bool:
        return not (self.own.kinds or self.rival.kinds)

    def seated(self, rules: Rules) -> Rules:
        """The rules as the first side meets them."""
        return rules.with_dice(*(dice.filled(rules.dice).kinds for dice in self))

    def flags(self) -> dict[str, str | None]:
        """Both loadouts by the names of their flags, with None where no dice were named."""
        names = "loadout", "rival_loadout"
        return {name: str(dice) if dice else None for name, dice in zip(names, self, strict=True)}


def dice_name(dice: Loadout) -> str:
    return str(dice) if dice.kinds else "ordinary dice"


Left = int | str
"""The dice left to throw: a number if all are alike, or else names: `weighted+2xordinary`."""


class DiceLeft:
    """The hands of one player with no set open. `rules` hold that player's dice."""

    def __init__(self, rules: Rules, loadout: Loadout) -> None:
        self._rules, self._loadout = rules, loadout.filled(rules.dice)
        self.are_mixed = len(set(rules.kinds)) > 1
        plain = (hand for hand in scorer(rules).hands if not (hand.open_set or hand.must_roll))
        by_risk = sorted(plain, key=lambda hand: (hand.dice, -scorer(rules).odds(hand).farkle))
        self.hands: dict[Left, Hand] = {self.name(hand): hand for hand in by_risk}
        """The hands by name, the fewest dice first, and then the likeliest to farkle."""

    def name(self, hand: Hand) -> Left:
        if not self.are_mixed:
            return hand.dice
        wanted, names = Counter(hand.kinds), Counter[str]()
        for die in self._loadout:
            names[die.name] += wanted[die.kind] > 0
            wanted[die.kind] -= 1
        return in_short((+names).items())

    def number(self, hand: Hand) -> int:
        return throws_of(self._rules).hand_number[hand]

    def riskiest(self, dice: int) -> Left:
        return next(name for name, hand in self.hands.items() if hand.dice == dice)

    def read(self, given: Left | Sequence[str]) -> Hand:
        """The hand that a user means by names of dice, or by a number that leaves no doubt."""
        is_named = isinstance(given, str) and parse.number(given) is None
        if self._rules.kinds and (is_named or isinstance(given, list | tuple)):
            return self._among_own(read_loadout(given))  # type: ignore[arg-type]
        dice = parse.whole(given, "dice", 1, self._rules.dice)
        found = [hand for hand in self.hands.values() if hand.dice == dice]
        if len(found) > 1:
            raise InputError(
                f"with {self._loadout} it matters which dice are left; name them, as in "
                f"dice={self.riskiest(dice)!r}"
            )
        return found[0]

    def _among_own(self, named: Loadout) -> Hand:
        kinds: Kinds = tuple(sorted(die.kind for die in named))
        if (hand := Hand(len(kinds), (), kinds)) not in self.hands.values():
            own = self.name(scorer(self._rules).fresh) if self.are_mixed else self._loadout
            raise InputError(f"the dice that are left must be some of {own}")
        return hand
