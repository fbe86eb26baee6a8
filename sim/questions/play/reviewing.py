"""From the log of a game to its review: what each decision cost, and what the dice did."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from sim.base.errors import InputError
from sim.base.progress import progress
from sim.game.game import Game, hand_after, hand_of, rules_of
from sim.game.legal import room_to_keep
from sim.game.record import Move, Step
from sim.model.course import terms_of
from sim.model.hands import throws_of
from sim.model.situations import Situations
from sim.policy.value_policy import TurnValues
from sim.questions.advice.choice import Choice, Option
from sim.questions.play import keyboard
from sim.questions.play.coach import Coach, choice_in
from sim.questions.play.game_log import GameLog
from sim.questions.play.result import Decision, Review, Share
from sim.questions.play.scorekeeping import TurnResult
from sim.rulebook.dice import spell
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import points_scorer, step_of
from sim.rulebook.throws import Dice
from sim.solver.perfect.alone import alone_policy
from sim.solver.turns import goals

Advance = Callable[[int], object]
_LEAST_TOTAL = 127
"""The least total, in steps, that values are solved to, so that one table serves most turns."""
_LUCK, _SKILL, _BY_RESULT = range(3)
_alone = lru_cache(maxsize=4)(alone_policy)


def review(log: GameLog, coaches: Sequence[Coach], saved: Path | None) -> Review:
    players = log.saved().players
    is_duel = len(players) == 2 and all(coach.measure == "win chance" for coach in coaches)
    with progress("reviewing the game", 2 * (len(log.entries) + 1), "steps") as advance:
        decisions = []
        for then, entry in log.retraced():
            if decision := _judged(then, entry, coaches[then.game.player], log):
                decisions.append(decision)
            advance(1)
        shares = (in_win_chance if is_duel else in_own_turns)(log, coaches, advance)
    names = [player.name for player in players]
    measures = [coach.measure for coach, p in zip(coaches, players, strict=True) if not p.is_bot]
    if not is_duel:
        for person, measure in enumerate(measures):
            own = [each for each in decisions if (each.player, each.measure) == (person, measure)]
            shares[person] = _with_skill(shares[person], own, measure)
    return Review(log.game, names, decisions, measures, shares, saved, _starts=log.saved().scores)


def _with_skill(share: Share, decisions: list[Decision], measure: str) -> Share:
    """A person's luck with their skill added, which is minus all that their decisions cost."""
    return share._replace(
        skill=sum(-each.cost for each in decisions),
        ci_low=sum(-each.ci_high for each in decisions),
        ci_high=sum(-max(each.ci_low, 0.0) for each in decisions),
        skill_measure=measure,
    )


def _judged(then: GameLog, entry: str, coach: Coach, whole: GameLog) -> Decision | None:
    """The decision that an entry made, with its cost. None unless a person had a choice there."""
    game = then.game
    if not entry or then.is_bots_turn or TurnResult.read(entry):
        return None
    if len((choice := choice_in(then)).options) == 1:
        return None
    if then.offer:
        about, made = f"offer of {then.offer}", entry
    else:
        move = Move(then.dice_in(entry), entry.startswith("bank"))
        about, made = spell(game.showing), str(keyboard.as_listed(move, game))
    measure, known = coach.measure_in(game), whole.estimates.get(len(then.entries))
    verdict, exact = (known, False) if known else coach.verdict(choice, measure, made)
    return Decision(game.turns + 1, game.player, about, made, *verdict, measure, game.total, exact)


def in_win_chance(log: GameLog, coaches: Sequence[Coach], advance: Advance) -> list[Share]:
    """The luck and the skill of two players, in win chance.

    Each change in the win chance is the mover's: by a throw, by a choice, or by a turn's result.
    """
    course = []
    for then, entry in log.retraced():
        game = then.game
        if game.over:
            chance = float(game.winner == game.player)
        else:
            chance = coaches[game.player].rated(choice_in(then), "win chance")[0].worth
        chances = np.roll([chance, 1 - chance], game.player)
        course.append((chances, game.player, _cause(entry)))
        advance(1)
    changes = np.zeros((2, 3))
    for (before, mover, cause), (after, _, _) in pairwise(course):
        changes[mover, cause] += after[mover] - before[mover]
    figures = np.column_stack([changes, course[0][0], course[-1][0]]).tolist()
    return [
        Share(luck, "win chance", skill, skill, skill, "win chance", start, end, by_result)
        for luck, skill, by_result, start, end in figures
    ]


def _cause(entry: str) -> int:
    """What the change that an entry brings is put down to."""
    if TurnResult.read(entry):
        return _BY_RESULT
    return _LUCK if entry.startswith("throw") else _SKILL


def in_own_turns(log: GameLog, coaches: Sequence[Coach], advance: Advance) -> list[Share]:
    """Each player's luck at a table that has no exact win chances.

    It is what each throw added to the points to expect of its turn, or took off the turns to come.
    """
    measures = ["turns" if coach.measure == "turns" else "points" for coach in coaches]
    changes = np.zeros((len(coaches), 3))
    for then, entry in log.retraced():
        player, cause = then.game.player, _cause(entry)
        if cause != _SKILL and not math.isnan(changes[player, cause]):
            change = _of_throw if cause == _LUCK else _of_result
            try:
                changes[player, cause] += change(then, entry, measures[player], log.game.history)
            except InputError:  # these dice have no such measure
                changes[player, cause] = math.nan
        advance(1)
    pairs = zip(changes.tolist(), measures, strict=True)
    return [Share(own[_LUCK], measure, by_result=own[_BY_RESULT]) for own, measure in pairs]


def _of_throw(then: GameLog, entry: str, measure: str, history: Sequence[Step]) -> float:
    game, before, dice = then.game, choice_in(then), then.dice_in(entry)
    rules, total = rules_of(game), before.options[0].total
    if measure == "points":
        after = before._replace(options=_options_for_points(game, dice))
    else:
        after = Choice.of_throw(rules, before.situation, total, hand_of(game), dice)
    if not after.options:
        return _of_result(then, entry, measure, history)
    return _best(rules, measure, after) - _best(rules, measure, before)


def _of_result(then: GameLog, entry: str, measure: str, history: Sequence[Step]) -> float:
    """What an entry that ended its turn was worth, beside what was to be expected before it."""
    game, before, step = then.game, choice_in(then), history[len(then.game.history)]
    rules, worth = rules_of(game), float(step.score - game.scores[game.player])
    if measure == "turns":
        worth = _turns_after(rules, before, step)
    return worth - _best(rules, measure, before)


def _options_for_points(game: Game, dice: Dice) -> list[Option]:
    """The moves that a throw would allow, where six alike count as what they would score."""
    rules, hand, score = rules_of(game), hand_of(game), game.scores[game.player]
    throw = points_scorer(rules).throw(dice, hand.open_set)
    options = []
    for keep in throw.within(room_to_keep(rules, score, game.total)).keeps:
        total, left = game.total + keep.points, throws_of(rules).hand_number[hand_after(game, keep)]
        actions = ["roll", "bank"] if game.can_bank(keep) else ["roll"]
        options += [Option(keep.dice, each, total // step_of(rules), left) for each in actions]
    return options


def _best(rules: Rules, measure: str, choice: Choice) -> float:
    terms, score = terms_of(rules), int(choice.situation.score[0])
    if measure == "points" and not (rules.four_twos_wipe or terms.near_goal_differs):
        score = min(score, max(1, terms.lowest + terms.penalty))  # all higher ones play alike
    furthest = 1 << max(_LEAST_TOTAL, *(option.total for option in choice.options)).bit_length()
    bank, roll = _values(rules, measure, score, int(choice.situation.farkles[0]), furthest)
    return max(
        float((bank if action == "bank" else roll)[0, min(total, bank.shape[1] - 1), hand])
        for _, action, total, hand in choice.options
    )


@lru_cache(maxsize=24)
def _values(rules: Rules, measure: str, score: int, farkles: int, total: int) -> TurnValues:
    turn = Situations.alone(score, farkles)
    if measure == "points":
        return goals.for_points(rules, turn, total)
    return _alone(rules).values(turn)


def _turns_after(rules: Rules, before: Choice, step: Step) -> float:
    """Minus the turns to come after the step that ended a turn, as values for turns are."""
    if step.action == "six alike" or step.score >= rules.target:
        return 0.0
    terms, farkles = terms_of(rules), 0
    if step.action not in ("wipe", "bank"):
        farkles = (before.situation.farkles[0] + 1) % terms.farkle_counts
    return -float(_alone(rules).turns[step.score // terms.step - terms.lowest, farkles])
