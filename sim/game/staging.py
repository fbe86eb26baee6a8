"""Games that are set up at a position, so that a bot can be asked about it."""

from collections.abc import Collection, Sequence

from sim.game.game import Game
from sim.rulebook.dice import Loadout
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand
from sim.rulebook.throws import Dice


def game_at(
    rules: Rules,
    scores: Sequence[int],
    farkles: Sequence[int],
    loadouts: Sequence[Loadout],
    seat: int = 1,
    round: int = 1,
    *,
    streak: int = 0,
) -> Game:
    """A game set up at these scores, with player 0 to move, so that a bot can be asked about it.

    It has no history. The first player who is on the target began a final round.
    """
    game = Game(rules, len(scores), seed=0, first=0, loadouts=loadouts)
    game._scores, game._farkles, game._earlier_streak = list(scores), list(farkles), streak
    game.turns = (round - 1) * game.players + seat - 1
    if max(scores) >= rules.target:
        game._leader = scores.index(max(scores))
        began = next(n for n, score in enumerate(scores) if score >= rules.target)
        game._last_turns = game.players - seat + 1 if rules.equal_turns else began
    return game


def show(game: Game, total: int, hand: Hand, dice: Dice, places: Collection[int]) -> None:
    """Put a throw on the table to wait for a move. `places` are its dice's in the loadout."""
    game.total, game.dice_left, game.open_set, game.showing = total, *hand[:2], dice
    game._set_aside = [place for place in range(game.rules.dice) if place not in places]
