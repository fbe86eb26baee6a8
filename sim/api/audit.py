"""The `audit` command."""

import numpy as np

from sim.api.shared import options
from sim.api.shared.exact_chances import exact_policy
from sim.api.shared.options import Count
from sim.base import cache
from sim.base.files import PathLike
from sim.bot.kinds import Bot, PolicyBot
from sim.game.dice import chosen_seed
from sim.results.audit import Audit, losses_frame, mistakes_frame
from sim.results.report import command_line
from sim.results.statistics import wilson
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.simulator import simulation
from sim.solver.duel import losses, match, response
from sim.solver.duel.board import require_room
from sim.solver.duel.optimal import optimal_policy
from sim.storage import claiming, layout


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
    """How far a bot is from perfect, and where. With `games`, it only simulates a win rate."""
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
    policy, perfect = exact_policy(bot, rules), optimal_policy(rules)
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
