"""The commands that answer without sampling."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from sim.api import options, running
from sim.api.options import Count
from sim.base import cache, parse
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.limits import MAX_PLAYERS
from sim.bot.kinds import Bot, PolicyBot
from sim.game.dice import chosen_seed
from sim.game.game import bar_to_banking
from sim.game.record import Move
from sim.model.scoring import Keep, scorer
from sim.policy.situations import Situations, checked_situation, checked_total
from sim.policy.value_policy import ValuePolicy
from sim.results.advice import Advice, RatedMove
from sim.results.audit import Audit, losses_frame, mistakes_frame
from sim.results.evaluation import Evaluation
from sim.results.report import command_line
from sim.results.solution import Solution
from sim.results.statistics import wilson
from sim.roster import naming, simulation
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.duel import losses, match, response
from sim.solver.duel.board import require_room
from sim.solver.duel.optimal import optimal_policy
from sim.solver.points import PointsPolicy
from sim.storage import claiming, layout

_DEEPEST = 100


def solve(
    rules: RulesLike = None,
    *,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Solution:
    """Solve the two-player game, and the turn that maximises points. It takes one core."""
    options.jobs(jobs)
    rules = Rules.load(rules)
    with claiming.reserved(out, layout.SOLUTION, force=force), cache.bypassed(no_cache):
        solution = Solution(optimal_policy(rules), rules)
        if out is not None:
            solution.save(out, force=force)
    return solution


def most_points(rules: RulesLike = None, depth: Count | None = None) -> Bot:
    """The bot that maximises a turn's expected points, looking `depth` throws ahead or all."""
    depth = None if depth is None else parse.whole(depth, "depth", 1, _DEEPEST)
    about = "Maximises the expected points of each turn."
    return PolicyBot.of("most-points", about, PointsPolicy(Rules.load(rules), depth))


def evaluate(
    bots: Iterable[naming.BotLike] | naming.BotLike,
    *more: naming.BotLike,
    rules: RulesLike = None,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Evaluation:
    """Exact win chances at one table, over all seatings. It takes one core."""
    options.jobs(jobs)
    rules, table = Rules.load(rules), naming.Resolver().bots([*naming.as_list(bots), *more])
    if not 2 <= len(table) <= MAX_PLAYERS:
        raise InputError(f"a table seats 2 to {MAX_PLAYERS} bots, not {len(table):,}")
    with cache.bypassed(no_cache):
        chances = running.exact_chances([running.exact_policy(b, rules, len(table)) for b in table])
    columns = {"win_rate": chances.mean(axis=1), "by_seat": chances.tolist()}
    return Evaluation(rules, pd.DataFrame({"bot": [bot.label for bot in table], **columns}))


def audit(
    bot: naming.BotLike,
    *,
    rules: RulesLike = None,
    games: Count | None = None,
    seed: Count | None = None,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Audit:
    """How far a bot is from perfect, and where. With `games`, only a simulated win rate."""
    rules, jobs, chosen = Rules.load(rules), options.jobs(jobs), naming.Resolver().one(bot)
    files = layout.AUDIT if games is None else layout.SIMULATED_AUDIT
    with claiming.reserved(out, files, force=force), cache.bypassed(no_cache):
        require_room(rules, "auditing under these rules")
        if games is None:
            options.refuse("on an exact audit; add --games to simulate", seed=seed)
            result = _exact_audit(chosen, rules)
        else:
            result = _simulated_audit(chosen, rules, options.games(games), chosen_seed(seed), jobs)
        if out is not None:
            result.save(out, force=force)
    return result


def _exact_audit(bot: Bot, rules: Rules) -> Audit:
    policy, perfect = running.exact_policy(bot, rules), optimal_policy(rules)
    perfect.prepare(np.inf)
    rate = float(match.win_chances(policy, perfect)[0].mean())
    lost = losses.losses_of(policy, perfect)
    reply, its_chances = response.best_response(policy)
    return Audit(
        bot.label,
        rules,
        command_line("audit", [bot.label], rules),
        *(rate, rate, rate),
        mistakes=mistakes_frame(rules, lost.mistakes),
        losses=losses_frame(rules, lost.by_situation),
        win_rate_vs_best_response=max(0.0, 1 - float(its_chances.mean())),
        best_response=PolicyBot.of("best-response", f"Does best against {bot.label}.", reply),
    )


def _simulated_audit(bot: Bot, rules: Rules, games: int, seed: int, jobs: int | None) -> Audit:
    table = [bot, naming.Resolver().one("optimal")]
    wins = int(simulation.simulate(table, np.array([[0, 1]]), rules, games, seed, jobs).wins[0, 0])
    low, high = map(float, wilson(wins, games))
    command = command_line("audit", [bot.label], rules, games=games, seed=seed)
    rates = wins / games, low, high
    return Audit(bot.label, rules, command, *rates, mistakes_frame(rules), games=games, seed=seed)


def advise(
    dice: str | Iterable[int],
    *,
    scores: Sequence[Count] = (0, 0),
    total: Count = 0,
    farkles: Sequence[Count] | None = None,
    rules: RulesLike = None,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Advice:
    """Every legal move of a throw, with its win chance under perfect play.

    `scores` and `farkles` (in a row) are the mover's and then the rivals'. `total` is the turn's
    total before this throw.
    """
    options.jobs(jobs)
    rules, scores = Rules.load(rules), naming.as_list(scores)
    farkles = [0] * len(scores) if farkles is None else naming.as_list(farkles)
    if not 2 <= len(scores) <= MAX_PLAYERS:
        raise InputError(f"--scores takes yours and 1 to {MAX_PLAYERS - 1} rivals' scores")
    if len(farkles) != len(scores):
        raise InputError(f"--farkles takes {len(scores)} counts, one for each score")
    rivals = zip(scores[1:], farkles[1:], strict=True)
    duels = [checked_situation(rules, scores[0], rival, farkles[0], n) for rival, n in rivals]
    situation = max(duels, key=lambda duel: int(duel.rival[0]))
    throw, before = scorer(rules).read(dice), checked_total(rules, total)
    with cache.bypassed(no_cache):
        rated = (
            rate_moves(optimal_policy(rules), situation, before, throw.keeps) if throw.keeps else []
        )
    return Advice(throw, rated, exact=len(scores) == 2)


def rate_moves(
    judge: ValuePolicy, situation: Situations, before: int, keeps: Sequence[Keep]
) -> list[RatedMove]:
    """The legal moves, best first. Ties go to banking, and then to the default keep."""
    step = judge.terms.step
    totals = np.array([before + keep.points // step for keep in keeps])
    each = situation.take(np.zeros(len(keeps), int))
    banks, rolls = judge.worth(each, totals, np.array([keep.left for keep in keeps]))
    rated = []
    for keep, total, bank, roll in zip(keeps, (totals * step).tolist(), banks, rolls, strict=True):
        rated.append(RatedMove(Move(keep.dice, False), total, keep.left, float(roll)))
        if not bar_to_banking(judge.rules, int(situation.score[0]) * step, before * step, keep):
            # A legal bank that is a certain loss is barred to a policy, and worth 0 here.
            rated.append(RatedMove(Move(keep.dice, True), total, keep.left, max(float(bank), 0.0)))
    return sorted(rated, key=lambda each: (-each.worth, not each.move.bank))
