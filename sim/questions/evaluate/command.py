"""The `evaluate` command."""

from collections.abc import Iterable

import pandas as pd

from sim.base import options
from sim.base.errors import InputError
from sim.base.limits import MAX_PLAYERS
from sim.base.options import Count
from sim.base.progress import waiting
from sim.bot.seating import seat_rules
from sim.game.legal import starting_scores
from sim.questions.evaluate.lone_result import LoneEvaluation
from sim.questions.evaluate.result import Evaluation
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.matches.exact_chances import ExactPolicies, exact_chances, exact_policy
from sim.solver.matches.race import Runner


def evaluate(
    bots: Iterable[naming.BotLike] | naming.BotLike,
    *more: naming.BotLike,
    rules: RulesLike = None,
    scores: Iterable[Count] | Count | None = None,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Evaluation | LoneEvaluation:
    """Exact win chances at one table, over all seatings, or one bot's mean turns alone.

    `scores` has a starting score for each bot, in the order named.
    A bot that is alone plays as against one rival who never scores: `turn.rival` is 0. Under
    `rounds`, it gets its chance to `reach` the target in time.
    """
    jobs = options.jobs(jobs)
    rules, table = Rules.load(rules), naming.Resolver().bots([*naming.as_list(bots), *more])
    if not 1 <= len(table) <= MAX_PLAYERS:
        raise InputError(f"a table seats 1 to {MAX_PLAYERS} bots, not {len(table):,}")
    seated = rules.alone() if len(table) == 1 else rules
    starts = starting_scores(scores, [seat_rules(bot, seated) for bot in table])
    with options.working(jobs, no_cache):
        if len(table) == 1:
            policy = exact_policy(table[0], seated)
            if rules.rounds:
                reach = float(exact_chances([policy], starts)[0, 0])
                return LoneEvaluation(rules, table[0].label, None, starts, reach)
            with waiting(f"counting the turns of {policy.name}"):
                turns = Runner(policy, starts[0] // policy.terms.step).mean_turns()
            return LoneEvaluation(rules, table[0].label, turns, starts)
        chances = exact_chances(ExactPolicies(rules).at(table), starts, any_three=True)
    columns = {"win_rate": chances.mean(axis=1), "by_seat": chances.tolist()}
    results = pd.DataFrame({"bot": [bot.label for bot in table], **columns})
    return Evaluation(rules, results, starts)
