"""What a person's moves in a game are judged by, given everyone's dice."""

from collections.abc import Callable, Sequence
from functools import partial

from sim.best_turn.cutoffs import reach
from sim.game.game import Game, hand_of, rules_of
from sim.model.course import terms_of
from sim.model.hands import throws_of
from sim.policy.policy import situation_of
from sim.questions.advice.adviser import Adviser
from sim.questions.advice.choice import Choice, Option
from sim.questions.advice.goal import Goal
from sim.questions.advice.result import RatedMove
from sim.questions.play.game_log import GameLog
from sim.rulebook.dice import places_of
from sim.rulebook.playable import never_fails
from sim.rulebook.ruleset import Rules
from sim.simulator.stepwise import Entrant
from sim.solver.exactness import is_two_at_hand
from sim.solver.perfect.optimal import OptimalPolicy, ThreePolicy
from sim.solver.table.all_rivals import AllRivalsPolicy
from sim.storage.saved_game import Verdict

_WITHIN = 0.012
"""The margin of an estimate. Wider than in `advise`, since every decision waits for one."""
_LONGEST_TURN = 4000
"""The longest turn, in steps, that points can measure. Half of all turns must end by then."""


class Coach:
    """Rates one player's moves. `measure` is "win chance", "points" or "turns"."""

    def __init__(self, game: Game, player: int, bots: Sequence[Entrant]) -> None:
        kinds = [each.kinds for each in game.loadouts]
        self._is_loaded, self._is_duel = any(kinds), game.players == 2
        rules = game.rules.with_dice(kinds[player], kinds[1 - player] if self._is_duel else ())
        # A perfect bot's solution serves only if it is for the dice of both sides.
        perfect = [each for each in bots if isinstance(each, OptimalPolicy)]
        sides = (side for each in perfect for side in (each, each.rival))
        solved = next((side for side in sides if side.rules == rules), None)
        at_hand = solved or any(isinstance(each, AllRivalsPolicy | ThreePolicy) for each in bots)
        self._adviser = Adviser(rules, _WITHIN, solved)
        self._rated: dict[object, list[RatedMove]] = {}
        if (self._is_duel or not self._is_loaded) and (at_hand or is_two_at_hand(rules)):
            self.measure = "win chance"
        else:
            self.measure = "turns" if _hardly_fails(rules) else "points"

    def caveat(self) -> str | None:
        """Why moves are not judged by win chance, if they are not."""
        if self.measure == "win chance":
            return None
        if not self._is_loaded:
            return "hints and costs count expected points, as these rules are slow to solve"
        why = "are slow to solve" if self._is_duel else "are solved only for two players"
        counted = "expected points"
        if self.measure == "turns":
            counted = "turns to the target (these dice fail too rarely for points)"
        return f"hints and costs count {counted}, as win chances with these loadouts {why}"

    def measure_in(self, game: Game) -> str:
        """The measure for this turn. At a larger table, last turns always have win chances."""
        is_last = game.last_turn and not self._is_duel and not self._is_loaded
        return "win chance" if is_last else self.measure

    def rated(self, choice: Choice, measure: str) -> list[RatedMove]:
        """The moves of a choice, best first. Each is rated once, for its hint and the review."""
        places = (places_of(option.keep) for option in choice.options)
        table = (int(column[0]) for column in choice.situation.flat_columns())
        key = measure, *table, *choice.options, *places
        if key not in self._rated:
            rate: dict[str, Callable[[Choice], list[RatedMove]]] = {
                "win chance": self._adviser.by_win_chance,
                "points": self._adviser.by_points,
                "turns": partial(self._adviser.by_goal, Goal("turns")),
            }
            self._rated[key] = rate[measure](choice)
        return self._rated[key]

    def verdict(self, choice: Choice, measure: str, made: str) -> tuple[Verdict, bool]:
        """The verdict on the move with these words, and whether it is exact."""
        rated = self.rated(choice, measure)
        move = next(each for each in rated if str(each) == made)
        cost = abs(rated[0].worth - move.worth)
        low, high = move.cost_interval or (cost, cost)
        if move.interval:  # the move that looks best may not be
            high = max(high, cost - min(each.cost_interval[0] for each in rated))
        return Verdict(str(rated[0]), cost, low, high), not move.interval


def choice_in(log: GameLog) -> Choice:
    """What the mover may do now. Before a throw, that is only to throw."""
    game = log.game
    if log.offer or game.showing:
        return Choice.of_game(game)
    step, hand = terms_of(game.rules).step, throws_of(rules_of(game)).hand_number[hand_of(game)]
    return Choice(situation_of(game), [Option((), "roll", game.total // step, hand)])


def _hardly_fails(rules: Rules) -> bool:
    return bool(rules.kinds) and (never_fails(rules) or reach(rules, 0.5) > _LONGEST_TURN)
