"""Runs from before seven known dice and the preset `zilch` were corrected.

Such a run names its dice without their weights. It keeps the old weights and rules for good, so
that its games can be played again and never mix with games under the new ones.
"""

import re
from collections.abc import Iterable
from contextlib import suppress

from sim.base.errors import InputError
from sim.rulebook.dice import Die, Loadout
from sim.rulebook.loadouts import read_loadout
from sim.rulebook.ruleset import Rules, nearest_preset

_OLD_WEIGHTS = {
    "ci": "3/3/3/3/3/8",
    "fer": "3/3/3/3/3/8",
    "holy-trinity": "4/5/10/1/1/1",
    "lu": "3/3/3/3/3/8",
    "painted": "3/1/1/1/7/3",
    "tengris": "2/1/1/1/1/1",
    "trinity": "2/1/9/1/2/1",
}


def old_dice(loadout: Loadout) -> Loadout:
    """A loadout with the weights that its dice's names stood for before the corrections."""
    return Loadout(
        Die(die.name, read_loadout(_OLD_WEIGHTS[die.name])[0].kind)
        if die.name in _OLD_WEIGHTS
        else die
        for die in loadout
    )


def old_rules(asked: Rules, saved: Rules) -> Rules:
    """The rules asked for, less their final round if it is the one that `zilch` has gained."""
    if asked.final_round and not saved.final_round and nearest_preset(asked) == "zilch":
        return Rules.load(asked, final_round=False)
    return asked


def old_weights_in(bots: Iterable[str]) -> str:
    """The old weights of the corrected dice in these bots' names, in words. Empty if none."""
    names = set[str]()
    for dice in {re.sub(r"#\d+$", "", bot).partition("@")[2] for bot in bots}:
        for part in dice.split("+"):
            with suppress(InputError):
                names.update(die.name for die in read_loadout(part))
    return ", ".join(f"{old} for {name}" for name, old in _OLD_WEIGHTS.items() if name in names)


def repeating(command: str, rules: Rules, bots: Iterable[str]) -> str:
    """What repeats an old run today, given the command that did then."""
    if command.startswith("#"):
        return command
    was_zilch = "--rules zilch" in command or nearest_preset(rules) == "zilch"
    if was_zilch and not rules.final_round and "final_round=" not in command:
        command += " --set final_round=false"
    if weights := old_weights_in(bots):
        return f"# Dice have been corrected since this run. To repeat it, use {weights}: {command}"
    return command
