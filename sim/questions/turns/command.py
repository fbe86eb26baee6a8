"""The `turns` command."""

from collections import Counter

import numpy as np
import pandas as pd

from sim.best_turn.cutoffs import reach
from sim.bot.kinds import Bot
from sim.bot.seating import dice_to_mind
from sim.game.dice import chosen_seed
from sim.model.course import terms_of
from sim.model.moves import FARKLE, THROWN_ENDINGS
from sim.policy.situations import Situations
from sim.questions import options
from sim.questions.options import Count
from sim.questions.turns.result import TurnsResult
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.simulator import simulation
from sim.simulator.dispatch import runner
from sim.simulator.field import Conditions
from sim.simulator.tally import Tally
from sim.solver.exact_chances import exact_policy
from sim.solver.turn_results import results_in
from sim.solver.walking import NEGLIGIBLE

_TURNS, _PLAYER_CLASS_TURNS = 1_000_000, 20_000


def turns(
    bot: naming.BotLike,
    *,
    turns: Count | None = None,
    exact: bool = False,
    rules: RulesLike = None,
    seed: Count | None = None,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> TurnsResult:
    """What a bot scores in the first turn of a game: simulated, or as an `exact` distribution."""
    rules, jobs, chosen = Rules.load(rules), options.jobs(jobs), naming.Resolver().one(bot)
    with options.working(jobs, no_cache):
        if exact:
            options.refuse("with --exact", turns=turns, seed=seed)
            return _exact(chosen, rules)
        default = _PLAYER_CLASS_TURNS if chosen.is_player else _TURNS
        count = default if turns is None else options.games(turns, "turns")
        return _simulated(chosen, rules, count, chosen_seed(seed), jobs)


def _simulated(bot: Bot, rules: Rules, turns: int, seed: int, jobs: int | None) -> TurnsResult:
    """Simulate turns as games of the bot against itself that stop after one turn."""
    tally, gains = Tally.empty(np.array([[0, 1]]), 2, turns), Counter[int]()
    conditions = Conditions(rules.alone(), players=2, games=turns, tables=1, seed=seed, max_turns=1)
    field = simulation.prepared_field([bot, bot], tally.tables, conditions)
    for _, rows in runner.run(field, tally, jobs, keep_games=True):
        found = np.unique(rows["scores"][:, 0] + rows["scores"][:, 1], return_counts=True)
        gains.update(dict(zip(*(column.tolist() for column in found), strict=True)))
    shares = pd.Series(gains).sort_index() / turns
    return TurnsResult(
        bot.label, rules, turns, seed, int(tally.farkles.sum()) / turns, _histogram(shares, rules)
    )


def _exact(bot: Bot, rules: Rules) -> TurnsResult:
    policy = exact_policy(
        bot, rules.alone(), 2, dice_to_mind(bot, rules, [bot])
    )  # as when simulated
    ends = results_in(policy, Situations.one(0, 0), reach(policy.rules, NEGLIGIBLE))
    farkle_rate = float(ends.endings[0, THROWN_ENDINGS.index(FARKLE)])
    banked = pd.Series(ends.banked, ends.least_gain[0] + np.arange(len(ends.banked)))
    shares = pd.concat([pd.Series([1 - banked.sum()]), banked[banked > 0]])
    return TurnsResult(bot.label, rules, None, None, farkle_rate, _histogram(shares, rules))


def _histogram(shares: "pd.Series[float]", rules: Rules) -> pd.DataFrame:
    points = shares.index.to_numpy() * terms_of(rules).step
    return pd.DataFrame({"points": points, "share": shares.to_numpy()})
