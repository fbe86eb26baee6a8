"""The `dice` command."""

from collections.abc import Sequence

import pandas as pd

from sim.base.files import PathLike, as_path
from sim.pages.dice import DiceLeft
from sim.questions.dice.result import FACE_COLUMNS, DiceList, LoadoutOdds
from sim.questions.solve.for_points import for_points
from sim.rulebook.dice import Die, Loadout
from sim.rulebook.dice_file import Listed, read_dice_file
from sim.rulebook.loadouts import LoadoutLike, is_dice_file, known_dice, read_loadout
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import odds, scorer
from sim.storage import claiming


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
        result = _listed(known_dice(), rules, None)
    elif is_dice_file(loadout):
        result = _listed(read_dice_file(as_path(str(loadout))), rules, str(loadout))
    else:
        result = _odds_of(read_loadout(loadout), rules)
    if out is None:
        claiming.check_free(out, result._layout(), force=force)
    else:
        result.save(out, force=force)
    return result


def _listed(dice: list[Listed], rules: Rules, file: str | None) -> DiceList:
    faces = _faces([each.die for each in dice], rules)
    return DiceList(faces, [each.title for each in dice], rules, file)


def _odds_of(loadout: Loadout, rules: Rules) -> LoadoutOdds:
    own = loadout.filled(rules.dice)
    seat = rules.alone().with_dice(own.kinds)
    by_left = {left: scorer(seat).odds(hand) for left, hand in DiceLeft(seat, own).hands.items()}
    turn = for_points(rules, loadout)
    return LoadoutOdds(loadout, _faces(own, rules), by_left, odds(rules), turn, rules)


def _faces(dice: Sequence[Die], rules: Rules) -> pd.DataFrame:
    """A row for each die, with the chance of each face and of scoring by itself."""
    weights = [list(die.weights) for die in dice]
    rows = [[weight / sum(each) for weight in each] for each in weights]
    chances = pd.DataFrame(rows, columns=FACE_COLUMNS)
    scoring = [str(face) for face in range(1, 7) if scorer(rules).throw((face,)).keeps]
    named = pd.DataFrame({"name": [die.name for die in dice], "weights": weights})
    return named.join(chances).assign(scores_alone=chances[scoring].sum(axis=1))
