"""The `dice` command."""

from sim.base.files import PathLike, as_path
from sim.questions.dice.dice_list import DiceList
from sim.questions.dice.loadout_odds import LoadoutOdds
from sim.rulebook.dice_file import read_dice_file
from sim.rulebook.loadouts import LoadoutLike, is_dice_file, known_dice, read_loadout
from sim.rulebook.ruleset import Rules, RulesLike


def dice(
    loadout: LoadoutLike | PathLike = None,
    *,
    rules: RulesLike = None,
    out: PathLike | None = None,
    force: bool = False,
) -> DiceList | LoadoutOdds:
    """The known dice, those in a CSV file, or the odds of one loadout."""
    rules = Rules.load(rules).with_dice()
    result: DiceList | LoadoutOdds
    if loadout is None:
        result = DiceList(known_dice(), rules)
    elif is_dice_file(loadout):
        result = DiceList(read_dice_file(as_path(str(loadout))), rules, str(loadout))
    else:
        result = LoadoutOdds(read_loadout(loadout), rules)
    if out is not None:
        result.save(out, force=force)
    return result
