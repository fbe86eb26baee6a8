"""`learn`, which trains the reference learner, and `training_data`, to train another."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sim.base import cache, options, parse
from sim.base.arrays import Array, Bools, Floats, Ints
from sim.base.limits import MAX_GAMES_IN_MEMORY, require_memory
from sim.base.options import Count
from sim.base.progress import progress
from sim.best_turn.cutoffs import highest_total, top_total
from sim.bot.seating import fair_rules
from sim.game.dice import chosen_seed
from sim.learning import learner
from sim.learning.learner import Learner
from sim.model.classes import Classes
from sim.model.course import may_take, room
from sim.model.hands import FRESH, throws_of
from sim.model.keeps import FACES
from sim.model.moves import ASK, FARKLE
from sim.model.situations import Situations
from sim.policy.grid import grid_of
from sim.policy.networks.observation import Observer, clock_columns, positions_of
from sim.policy.policy import Questions
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import scorer
from sim.simulator.recording import GAMES_AT_ONCE, questions_in_play
from sim.solver.perfect.optimal import OptimalPolicy, optimal_policy

_BYTES_PER_ACTION = 84
LEARNING_GAMES = 10_000_000


def learn(
    rules: RulesLike = None, *, games: Count = LEARNING_GAMES, seed: Count | None = None
) -> Learner:
    """Learn by temporal differences in so many games of self-play, on one core."""
    rules, games = fair_rules(rules, "learning"), options.games(games)
    with progress("learning", games, "games") as advance:
        return learner.train(rules, chosen_seed(seed), games, advance)


@dataclass(frozen=True, eq=False)
class TrainingData:
    """One row for each decision of a two-player game, with its exact values."""

    positions: Ints
    """The positions before the throw, as for `value_bot`.

    Each is (score, rival, total, dice, farkles, rival_farkles), and under `grow_sets` the open set.
    An offer has the position that taking it leads to.
    """
    values: Floats
    """The win chance at each position, before the dice are seen."""
    observations: Array
    masks: Bools
    """What an agent sees after the throw, and its legal actions, as for `action_bot`."""
    action_values: Floats
    """The win chance after each action; NaN where it is illegal."""
    feature_names: tuple[str, ...]
    action_names: tuple[str, ...]
    """The names of the columns of `observations`, and of those of `masks` and `action_values`."""
    _asked: tuple[Rules, Ints] = field(repr=False)
    """The rules, and each decision's throw."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The decisions in the words of `advise`, which answers all that a game can come to."""
        (rules, throw), (score, rival, total, count, *farkles) = self._asked, self.positions.T[:6]
        throws, hands = throws_of(rules), scorer(rules).hands
        is_offer = throw >= throws.first_offer
        columns: dict[str, Any] = {"score": score, "rival": rival, "total": total}
        columns["dice"] = np.fromiter(FACES, object)[throws.faces[throw]]
        if rules.farkle_penalty:
            columns["farkles"], columns["rival_farkles"] = farkles
        if rules.piggyback:
            columns["throwing"] = pd.Series(count, dtype="Int64").where(is_offer)
            columns["offered"] = is_offer
        if rules.grow_sets:
            sets = np.fromiter((hand.open_set for hand in hands), object)
            columns["open_set"] = sets[throws.hand[throw]]
        clock = clock_columns(rules)
        columns |= dict(
            zip(clock, self.positions.T[self.positions.shape[1] - len(clock) :], strict=True)
        )
        return pd.DataFrame(columns)


def training_data(
    size: Count,
    *,
    drawn: str = "play",
    rules: RulesLike = None,
    seed: Count | None = None,
    no_cache: bool = False,
) -> TrainingData:
    """Solved decisions, `drawn` as they occur in perfect "play" or "evenly" over all positions."""
    size = parse.whole(size, "size", 1, MAX_GAMES_IN_MEMORY)
    draw = {"play": _from_play, "evenly": _evenly}[parse.choose(drawn, ["play", "evenly"], "draw")]
    rng = np.random.default_rng(chosen_seed(seed))
    observer = Observer(fair_rules(rules, "training data"), 2)
    require_memory(size * len(observer.actions) * _BYTES_PER_ACTION, "this much training data")
    with cache.bypassed(no_cache):
        perfect = optimal_policy(observer.rules)
        batches = [draw(perfect, rng, size)]
        while sum(len(batch.total) for batch in batches) < size:
            batches.append(draw(perfect, rng, size))
    every = Questions.joined(batches)
    return _valued(perfect, every.take(rng.permutation(len(every.total))[:size]))


def _valued(perfect: OptimalPolicy, questions: Questions) -> TrainingData:
    observer, (situations, total, throw) = Observer(perfect.rules, 2), questions
    actions, hand = observer.actions, throws_of(perfect.rules).hand[throw]
    masks, (points, left) = actions.masks(questions), actions.keeps(questions)
    row, slot = np.nonzero(points)
    bank, roll = perfect.worth(
        situations.take(row), total[row] + points[row, slot], left[row, slot]
    )
    action_values = np.full(masks.shape, np.nan)
    action_values[row, 2 * slot], action_values[row, 2 * slot + 1] = roll, np.maximum(bank, 0)
    if (offers := actions.is_offer(questions)).any():
        answers = perfect.worth_of_offers(situations.take(offers), total[offers], hand[offers])
        action_values[offers, actions.take :] = np.transpose(answers)
    return TrainingData(
        positions_of(perfect.rules, situations, total, hand),
        perfect.worth(situations, total, hand)[1],
        observer.observe(questions),
        masks,
        np.where(masks, action_values, np.nan),
        observer.names,
        actions.names,
        (perfect.rules, throw),
    )


def _evenly(perfect: OptimalPolicy, rng: np.random.Generator, size: int) -> Questions:
    """Draw decisions evenly over positions.

    The dice are thrown fairly. Where a position could also be on offer, it is as often that.
    """
    rules, terms, hands = perfect.rules, perfect.terms, perfect.hands
    grid, throws = grid_of(rules), throws_of(rules)
    situations = grid.situations(rng.integers(grid.size, size=size))
    total = rng.integers(highest_total(rules), size=size)
    drawn = rng.integers(len(hands.dice), size=size)
    hand = np.where(drawn < rules.dice, hands.with_dice(drawn + 1), drawn)
    throw, pending, top = np.zeros(size, np.int64), np.arange(size), top_total(rules, situations)
    room_left = room(terms, situations.score) - total
    for _ in range(200):  # some numbers of dice may never score
        first, end = (hands.first_roll[hand[pending] + past] for past in (0, 1))
        throw[pending] = throws.of_roll[first + rng.integers(end - first)]
        pending = pending[_leaves_no_move(perfect.classes, throw[pending], room_left[pending])]
    possible = (total < top) & ((total > 0) | (hand == FRESH))
    possible[pending] = False
    if terms.has_offers:  # of totals from one step up to the top, which a taker can start on
        offered = rng.random(size) < 0.5
        possible = np.where(offered, (total < top) & may_take(terms, situations.score), possible)
        total, throw = total + offered, np.where(offered, throws.first_offer + hand, throw)
    return Questions(situations, total, throw).take(possible)


def _leaves_no_move(classes: Classes, throw: Ints, room_left: Ints) -> Bools:
    number = classes.of_throw[throw]
    ends: Bools = classes.ending[number] != ASK
    if classes.fitting.size:
        ends |= classes.fitting[classes.row_of_room.take(room_left, mode="clip"), number] == FARKLE
    return ends


def _from_play(perfect: OptimalPolicy, rng: np.random.Generator, size: int) -> Questions:
    """Draw decisions from whole games of perfect play."""
    perfect.prepare(size)
    games = min(size // 20 + 1, 50 * GAMES_AT_ONCE)
    asked = questions_in_play(perfect, int(rng.integers(2**63)), games)
    none = np.empty(0, np.int64)
    return Questions.joined([Questions(Situations.of_two(none, none), none, none), *asked])
