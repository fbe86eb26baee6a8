"""Games that are set up in the middle, so that a player can be asked about a position."""

from collections.abc import Collection, Sequence

from sim.game.game import Game
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand
from sim.rulebook.throws import Dice


def game_at(
    rules: Rules, scores: Sequence[int], farkles: Sequence[int], loadouts: Sequence[Loadout]
) -> Game:
    """With no history, and player 0 to move. The first who is on the target began a final round."""
    game = Game(rules, len(scores), seed=0, first=0, loadouts=loadouts)
    game._scores, game._farkles = list(scores), list(farkles)
    if max(scores) >= rules.target:
        game._leader = scores.index(max(scores))
        game._last_turns = next(n for n, score in enumerate(scores) if score >= rules.target)
    return game


def show(game: Game, total: int, hand: Hand, dice: Dice, places: Collection[int]) -> None:
    """Have these dice wait for a move. `places` are theirs in the mover's loadout."""
    game.total, game.dice_left, game.open_set, game.showing = total, *hand[:2], dice
    game._set_aside = [place for place in range(game.rules.dice) if place not in places]
