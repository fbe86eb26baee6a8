"""The dice of the two sides of a match, as results name them."""

from typing import NamedTuple

from sim.rulebook.dice import Loadout
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules


class Sides(NamedTuple):
    own: Loadout = Loadout()
    rival: Loadout = Loadout()

    @classmethod
    def of(cls, rules: Rules) -> "Sides":
        """For want of the names that a user gave."""
        return cls(loadout_of(rules.kinds), loadout_of(rules.rival_kinds))

    @property
    def are_fair(self) -> bool:
        return not (self.own.kinds or self.rival.kinds)

    def seated(self, rules: Rules) -> Rules:
        return rules.with_dice(*(dice.filled(rules.dice).kinds for dice in self))

    def flags(self) -> dict[str, str | None]:
        """For a command line and for JSON: None where no dice were named."""
        names = "loadout", "rival_loadout"
        return {name: str(dice) if dice else None for name, dice in zip(names, self, strict=True)}


def dice_name(dice: Loadout) -> str:
    return str(dice) if dice.kinds else "ordinary dice"
