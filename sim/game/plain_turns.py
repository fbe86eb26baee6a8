"""The commonest steps of a `Game` in one loop, as calling its methods costs as much as a player.

It takes the steps that `Game.throw` and `Game.play` would, for fair dice with no offers, and leaves
all that is rarer to the game itself. The tests of the kernels hold the two against each other.
"""

from collections.abc import Callable, Sequence
from typing import cast

from sim.game.dice import DiceStream
from sim.game.game import Game
from sim.game.record import Move, Step
from sim.rulebook.throws import Ending


def play_plain_turns(
    game: Game, movers: Sequence[Callable[[Game], Move]], max_turns: int, max_total: int
) -> None:
    """Play a new game, if it is plain, until a score, the turns or a turn's total reach a limit."""
    rules, throws = game.rules, game._plain_throws
    if throws is None or rules.piggyback:
        return
    throw, note, scores = cast(DiceStream, game._dice).throw, game._noted.append, game._scores
    harmless = None if rules.farkle_penalty else Ending.FARKLE
    if rules.rounds:  # whose last turn settles the game
        max_turns = min(max_turns, rules.rounds * game.players - 1)
    while game.turns < max_turns:
        player, turn, total = game.player, game.turns + 1, 0
        choose, score = movers[player], scores[player]
        while True:
            shown = game._shown = throws[throw(game.dice_left)]
            dice = shown.dice
            if shown.ending is not None:
                if shown.ending is harmless:
                    note((Step, turn, player, dice, (), "farkle", 0, score))
                    break
                game._end_by(shown.ending, dice)
                if game.over:
                    return
                break
            game.showing = dice
            move, keep = choose(game), shown.keeps[0]
            if not (game._banks_freely and type(move) is Move and move.keep == keep.dice):
                keep = game._checked(move)
            total += keep.points
            game.showing, game.total, game.dice_left = (), total, keep.left
            if not move.bank:
                note((Step, turn, player, dice, keep.dice, "roll", total, score))
                if total > max_total:
                    return
            elif score + total < rules.target:
                scores[player], game._farkles[player] = score + total, 0
                note((Step, turn, player, dice, keep.dice, "bank", total, score + total))
                break
            else:
                game._bank(dice, keep.dice)
                return
        game.turns, game.total, game.dice_left = turn, 0, rules.dice
        game.player = (player + 1) % game.players
