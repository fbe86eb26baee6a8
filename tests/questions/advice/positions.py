"""The decisions of recorded games, in the words of `advise`."""

import pandas as pd

from sim.bot.seating import dice_of, dice_to_mind
from sim.game.game import Game
from sim.roster.naming import Resolver
from sim.rulebook.dice import Placed, spell
from sim.simulator import stepwise


def recorded(bot, rules, players=2, games=3, rival="threshold:300"):
    """A bot's positions and its moves: on each offer, on each throw, and again after its keep."""
    table = [Resolver().one(each) for each in [bot] + [rival] * (players - 1)]
    entrants = [
        stepwise.entrant(each, rules, players, 1, dice_to_mind(each, rules, table[1:]))
        for each in table
    ]
    rows = []
    for seed in range(games):
        game = Game(rules, players, seed=seed, loadouts=[dice_of(each, rules) for each in table])
        movers = [stepwise.mover(each, seed) for each in entrants]
        movers[0] = _Noting(movers[0], rows)
        while not game.over and game.turns < 60:
            stepwise.take_step(game, movers[game.player])
    positions, moves = zip(*rows, strict=True)
    return pd.DataFrame(positions), list(moves)


class _Noting:
    def __init__(self, mover, rows):
        self.name, self._mover, self._rows = mover.name, mover, rows

    def take(self, game):
        takes, (total, dice, open_set) = self._mover.take(game), game.offer
        offer = {"throwing": dice, "offered": True, "total": total, "open_set": open_set}
        self._note(game, offer, (), "take" if takes else "fresh")
        return takes

    def move(self, game):
        move = self._mover.move(game)
        throw = {"dice": spell(game.showing), "total": game.total, "open_set": game.open_set}
        self._note(game, throw, tuple(face or "j" for face in move.keep), move.action)
        after = game.__copy__()
        after.play(type(move)(move.keep, bank=False))
        left = after.dice_left
        if isinstance(move.keep, Placed):
            left = "".join("xo"[n in after._in_hand()] for n in range(game.rules.dice))
        kept = {"throwing": left, "total": after.total, "open_set": after.open_set}
        self._note(game, kept, (), move.action)
        return move

    def _note(self, game, position, *move):
        self._rows.append((position | {"scores": game.scores, "farkles": game.farkles}, move))
