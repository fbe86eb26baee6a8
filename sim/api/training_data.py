"""The `training_data` function, which draws solved decisions to learn from."""

from dataclasses import dataclass

import numpy as np

from sim.api.shared.options import Count
from sim.base import cache, parse
from sim.base.arrays import Array, Bools, Floats, Ints
from sim.base.limits import MAX_GAMES_IN_MEMORY, require_memory
from sim.best_turn.cutoffs import highest_total
from sim.game.dice import chosen_seed
from sim.model.hands import throws_of
from sim.policy.networks.network_policies import positions_of
from sim.policy.networks.observation import ACTIONS, Observer
from sim.policy.policy import Questions
from sim.policy.situations import Situations, grid_of
from sim.policy.value_policy import top_total
from sim.rulebook.ruleset import Rules, RulesLike
from sim.simulator.recording import GAMES_AT_ONCE, questions_in_play
from sim.solver.duel.optimal import OptimalPolicy, optimal_policy

_BYTES_PER_EXAMPLE = 1000


@dataclass(frozen=True, eq=False)
class TrainingData:
    """One row for each decision of a two-player game, with its exact values."""

    positions: Ints
    """(score, rival, total, dice, farkles, rival_farkles) before the throw, as for `value_bot`."""
    values: Floats
    """The win chance at each position, before the dice are seen."""
    observations: Array
    masks: Bools
    """What an agent sees after the throw, and its legal actions, as for `action_bot`."""
    action_values: Floats
    """The win chance after each action; NaN where it is illegal."""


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
    require_memory(size * _BYTES_PER_EXAMPLE, "this much training data")
    with cache.bypassed(no_cache):
        perfect = optimal_policy(Rules.load(rules))
        batches = [draw(perfect, rng, size)]
        while sum(batch.shape[1] for batch in batches) < size:
            batches.append(draw(perfect, rng, size))
    columns = np.hstack(batches)
    *situation, total, throw = columns[:, rng.permutation(columns.shape[1])[:size]]
    return _valued(perfect, Questions(Situations(*situation), total, throw))


def _valued(perfect: OptimalPolicy, questions: Questions) -> TrainingData:
    observer, (situations, total, throw, _) = Observer(perfect.rules, 2), questions
    masks, (points, left) = observer.masks(questions), observer.keeps(questions)
    row, kept = np.nonzero(points)
    bank, roll = perfect.worth(
        situations.take(row), total[row] + points[row, kept], left[row, kept]
    )
    action_values = np.full((len(total), ACTIONS), np.nan)
    action_values[row, 2 * kept], action_values[row, 2 * kept + 1] = roll, np.maximum(bank, 0)
    hand = throws_of(perfect.rules).hand[throw]
    return TrainingData(
        positions_of(perfect.terms, situations, total, perfect.hands.dice[hand]),
        perfect.worth(situations, total, hand)[1],
        observer.observe(questions),
        masks,
        np.where(masks, action_values, np.nan),
    )


def _evenly(perfect: OptimalPolicy, rng: np.random.Generator, size: int) -> Ints:
    """Columns of situation, total and throw: even over positions, with the dice thrown fairly."""
    rules, grid = perfect.rules, grid_of(perfect.rules)
    situations = grid.situations(rng.integers(grid.size, size=size))
    total, dice = (
        rng.integers(highest_total(rules), size=size),
        rng.integers(rules.dice, size=size) + 1,
    )
    hand, throw = perfect.hands.with_dice(dice), np.zeros(size, np.int64)
    pending = np.arange(size)
    for _ in range(200):  # some numbers of dice may never score
        first, end = (perfect.hands.first_roll[hand[pending] + past] for past in (0, 1))
        throw[pending] = throws_of(rules).of_roll[first + rng.integers(end - first)]
        pending = pending[perfect.classes.ending[perfect.classes.of_throw[throw[pending]]] != 0]
    possible = (total < top_total(rules, situations)) & ((total > 0) | (dice == rules.dice))
    possible[pending] = False
    return np.array([*situations, total, throw])[:, possible]


def _from_play(perfect: OptimalPolicy, rng: np.random.Generator, size: int) -> Ints:
    """The same columns from whole games, so that every stage of a game has its share."""
    perfect.prepare(size)
    games = min(size // 20 + 1, 50 * GAMES_AT_ONCE)
    asked = questions_in_play(perfect, int(rng.integers(2**63)), games)
    columns = (np.array([*each.situations, each.total, each.throw]) for each in asked)
    return np.hstack([np.empty((6, 0), np.int64), *columns])
