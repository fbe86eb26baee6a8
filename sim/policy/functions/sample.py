"""The positions on which a compiled bot is compared with Python."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from sim.best_turn.cutoffs import highest_score, highest_total
from sim.game.game import Game, hand_after
from sim.game.record import Move
from sim.model.classes import Detail, classes_of
from sim.model.course import terms_of
from sim.model.hands import throws_of
from sim.model.keeps import FACES_NUMBER
from sim.policy.functions.positions import Positions
from sim.policy.situations import Situations
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules

_DRAWN_POSITIONS = 17_000
_PLAYED_THROWS = 1_000
_OPENING_THROWS = 12
_LONGEST_GAME = 200


@lru_cache(maxsize=4)
def sample_positions(rules: Rules, as_offers: bool) -> Positions:
    """Those of some games from 0-0 on, and then more that are drawn from all there are."""
    columns = zip(_played(rules), _drawn(rules), strict=True)
    sample = Positions._make(np.concatenate(both) for both in columns)
    if not as_offers:
        return sample
    no_dice = np.full_like(sample.kept, FACES_NUMBER[()])
    return sample._replace(points=0 * sample.points, thrown=no_dice, kept=no_dice)


def _played(rules: Rules) -> Positions:
    """Every keep of every throw. Most games stop early, since all games meet the opening."""
    rng, step, rows = np.random.default_rng(0), terms_of(rules).step, []
    throws = games = 0
    while throws < _PLAYED_THROWS:
        game, games = (
            Game(rules, seed=games, first=0, loadouts=[loadout_of(rules.kinds)] * 2),
            games + 1,
        )
        while not game.over and len(game.history) < (
            _OPENING_THROWS if games % 8 else _LONGEST_GAME
        ):
            game.throw()
            situation, throws = [int(column[0]) for column in Situations.of_game(game)], throws + 1
            for keep in game.keeps():
                points = (game.total + keep.points) // step, keep.points // step
                dice = FACES_NUMBER[tuple(game.showing)], FACES_NUMBER[tuple(keep.dice)]
                hand = throws_of(rules).hand_number[hand_after(game, keep)]
                rows.append([*situation, *points, hand, *dice])
            for keep in game.keeps()[:1]:
                game.play(Move(keep.dice, game.can_bank(keep) and rng.random() < 0.5))
    return Positions._make(np.array(rows, np.int64).reshape(-1, len(Positions._fields)).T)


def _drawn(rules: Rules) -> Positions:
    """Half of them have the low totals at which most choices are made."""
    terms, classes = terms_of(rules), classes_of(rules, Detail.FACES)
    draw: Any = partial(np.random.default_rng(0).integers, size=_DRAWN_POSITIONS)
    keep = draw(len(classes.keeps.points))
    before = draw(highest_total(rules)) // np.where(draw(2), 1, 16)
    situations = Situations(
        draw(terms.lowest, terms.goal),
        draw(terms.lowest, highest_score(rules) + 1),
        draw(terms.farkle_counts),
        draw(terms.farkle_counts),
    )
    return Positions.of(situations, before + classes.keeps.points[keep], classes.keeps, keep)
