"""An audit's losses and mistakes as frames, in points and in words."""

import numpy as np
import pandas as pd

from sim.base import prose
from sim.base.arrays import Array, Floats, Ints
from sim.game.record import Offer
from sim.model import moves
from sim.model.course import terms_of
from sim.model.hands import throws_of
from sim.pages.dice import DiceLeft
from sim.questions.audit.result import RIVALS_IN_ORDER
from sim.rulebook.dice import Loadout, spell, spell_kept
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.solver.board import board_of

_LISTED = 1000
_COLUMNS = ["does", "better", "loss", "per_game", "score", "rival", "total", "dice"]
_COLUMNS += ["move", "better_move", "gap"]


def losses_frame(rules: Rules, by_situation: Floats) -> pd.DataFrame:
    """What is lost on each pair of scores, from what is lost in each situation of the board."""
    board = board_of(rules)
    lost = by_situation.reshape(board.shape).sum(axis=(0, 1, 4, 5))
    score, rival = (
        pd.Index((np.arange(n) + board.terms.lowest) * board.terms.step) for n in lost.shape
    )
    return pd.DataFrame(lost, score.rename("score"), rival.rename("rival"))


def mistakes_frame(rules: Rules, loadout: Loadout, mistakes: Array, scores: Ints) -> pd.DataFrame:
    """`scores` has a row for each mistake's position: in steps, in playing order from the bot."""
    step, rows = terms_of(rules).step, []
    left, loadout = DiceLeft(rules, loadout), loadout.filled(rules.dice)
    points = scores[:_LISTED] * step
    for mistake, (score, *others) in zip(mistakes[:_LISTED], points.tolist(), strict=True):
        position = [score, max(others), int(mistake["total"]) * step]
        throw = int(mistake["throw"])
        dice = throws_of(rules).throw(throw, loadout).dice
        made, better = (
            _in_words(rules, loadout, left, throw, position[2], int(mistake[which]))
            for which in ("made", "better")
        )
        costs = [made[0], better[0], mistake["loss"], mistake["often"]]
        rows.append([*costs, *position, spell(dice), made[1], better[1], mistake["gap"]])
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    if scores.shape[1] > 2:
        frame[RIVALS_IN_ORDER] = points[:, 1:]
    return frame


def _in_words(
    rules: Rules, loadout: Loadout, left: DiceLeft, throw: int, before: int, packed: int
) -> tuple[str, str]:
    """Where a move leaves the turn, and the move itself with these dice."""
    steps, hand, bank = moves.unpack(abs(packed))
    total, (dice, open_set) = steps * terms_of(rules).step, scorer(rules).hands[hand][:2]
    if packed < 0:
        offer = f"an offer of {Offer(total, dice, open_set)}"
        return (f"takes {offer}", "take it") if bank else (f"declines {offer}", "start afresh")
    throws = throws_of(rules)
    keep = throws.keep_of(throw, throws.throw(throw, loadout).keeps, total - before, hand)
    in_hand = prose.count(dice, "die", "dice")
    if left.are_mixed and dice < rules.dice:
        in_hand += f" ({left.name(scorer(rules).hands[hand])})"
    if open_set:
        in_hand += f" (to add to {prose.spell(open_set)})"
    does = f"banks {total:,} with {in_hand} left" if bank else f"throws {in_hand} on {total:,}"
    return does, f"keep {spell_kept(keep.dice)} and {'bank' if bank else 'roll'}"
