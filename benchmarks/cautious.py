"""A user's player class."""

import sim


class Cautious:
    def move(self, game: sim.Game, rng: object) -> sim.Move:
        best = game.keeps()[0]
        enough = game.total + best.points >= 350 and best.left < 4
        return sim.Move(best.dice, bank=enough and game.can_bank(best))
