"""What a person's moves in a game are judged by, given everyone's dice."""

from collections.abc import Sequence

from sim.api.shared.adviser import Adviser
from sim.api.shared.choice import Choice
from sim.best_turn.cutoffs import reach
from sim.game.game import Game
from sim.results.advice import RatedMove
from sim.rulebook.playable import never_fails
from sim.rulebook.ruleset import Rules
from sim.simulator.stepwise import Entrant
from sim.solver.duel.optimal import OptimalPolicy, solves_quickly
from sim.solver.goals import Goal
from sim.solver.table.all_rivals import AllRivalsPolicy
from sim.solver.table.three import ThreePolicy

_WITHIN = 0.012
"""Rougher than `advise`, since every decision waits for its estimate."""
_LONGEST_TURN = 4000
"""In steps. If half of all turns can go further, tables of points may end too soon."""


class Coach:
    """Rates one player's moves. `measure` is "win chance", "points" or "turns"."""

    def __init__(self, game: Game, player: int, bots: Sequence[Entrant]) -> None:
        kinds = [each.kinds for each in game.loadouts]
        self._game, self._is_loaded, is_duel = game, any(kinds), game.players == 2
        rules = game.rules.with_dice(kinds[player], kinds[1 - player] if is_duel else ())
        # A perfect bot's solution serves only if it is for the dice of both sides.
        sides = (each.rival for each in bots if isinstance(each, OptimalPolicy))
        solved = next((side for side in sides if side.rules == rules), None)
        at_hand = solved or any(isinstance(each, AllRivalsPolicy | ThreePolicy) for each in bots)
        self._adviser = Adviser(rules, _WITHIN, solved)
        if (is_duel or not self._is_loaded) and (at_hand or solves_quickly(rules)):
            self.measure = "win chance"
        else:
            self.measure = "turns" if _hardly_fails(rules) else "points"

    def caveat(self) -> str | None:
        """Why loaded dice are not judged by win chance, if they are not."""
        if self.measure == "win chance" or not self._is_loaded:
            return None
        why = "are slow to solve" if self._game.players == 2 else "are solved only for two players"
        counted = "expected points"
        if self.measure == "turns":
            counted = "turns to the target (these dice fail too rarely for points)"
        return f"hints and costs count {counted}, as win chances with these loadouts {why}"

    def rated(self) -> tuple[str, list[RatedMove]]:
        """The measure for the offer or the throw that waits, and its moves by that measure."""
        game, choice = self._game, Choice.of_game(self._game)
        # At a larger table, a last turn needs no solution.
        is_last = game.last_turn and game.players > 2 and not self._is_loaded
        if self.measure == "win chance" or is_last:
            return "win chance", self._adviser.by_win_chance(choice)
        if self.measure == "turns":
            return "turns", self._adviser.by_goal(Goal("turns"), choice)
        return "points", self._adviser.by_points(choice)


def _hardly_fails(rules: Rules) -> bool:
    return bool(rules.kinds) and (never_fails(rules) or reach(rules, 0.5) > _LONGEST_TURN)
