"""The `audit` command."""

import numpy as np

from sim.api.shared import grading, options
from sim.api.shared.exact_chances import exact_policy
from sim.api.shared.options import Count
from sim.base import parse
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.bot.kinds import Bot, PolicyBot
from sim.game.dice import chosen_seed
from sim.policy.situations import grid_of
from sim.results.audit import Audit, losses_frame, mistakes_frame
from sim.results.report import command_line
from sim.roster import naming
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.duel import losses, match, response
from sim.solver.duel.board import require_room
from sim.solver.duel.optimal import optimal_policy
from sim.storage import claiming, layout


def audit(
    bot: naming.BotLike,
    *,
    rules: RulesLike = None,
    games: Count | None = None,
    players: Count = 2,
    seed: Count | None = None,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Audit:
    """How far a bot is from perfect, and where. With `games`, it is estimated from so many."""
    rules, jobs, chosen = Rules.load(rules), options.jobs(jobs), naming.Resolver().one(bot)
    players = parse.whole(players, "an audit's players", 2, 3)
    if players > 2 and games is None:
        raise InputError("an audit of three players is simulated; add --games, such as --games 10k")
    files = layout.AUDIT if games is None else layout.SIMULATED_AUDIT
    with claiming.reserved(out, files, force=force), options.working(jobs, no_cache):
        if players == 2:
            require_room(rules, "auditing under these rules")
        if games is None:
            options.refuse("on an exact audit; add --games to simulate", seed=seed)
            result = _exact_audit(chosen, rules)
        else:
            run = players, options.games(games), chosen_seed(seed)
            result = _simulated_audit(chosen, rules, *run)
        if out is not None:
            result.save(out, force=force)
    return result


def _exact_audit(bot: Bot, rules: Rules) -> Audit:
    policy, perfect = exact_policy(bot, rules), optimal_policy(rules)
    perfect.prepare(np.inf)
    rate = float(match.win_chances(policy, perfect)[0].mean())
    lost = losses.losses_of(policy, perfect, perfect.rival)
    reply, its_chances = response.best_response(policy)
    worst = grid_of(rules).situations(lost.mistakes["situation"])
    return Audit(
        bot.label,
        rules,
        command_line("audit", [bot.label], rules),
        *(rate, rate, rate),
        mistakes=mistakes_frame(rules, lost.mistakes, np.column_stack(worst[:2])),
        losses=losses_frame(rules, lost.by_situation),
        win_rate_vs_best_response=max(0.0, 1 - float(its_chances.mean())),
        best_response=PolicyBot.of("best-response", f"Does best against {bot.label}.", reply),
    )


def _simulated_audit(bot: Bot, rules: Rules, players: int, games: int, seed: int) -> Audit:
    graded = grading.grade(bot, rules, players, games, seed)
    flags = {"games": games, "players": players if players > 2 else None, "seed": seed}
    return Audit(
        bot.label,
        rules,
        command_line("audit", [bot.label], rules, **flags),
        *(graded.win_rate, graded.low, graded.high),
        mistakes=mistakes_frame(rules, graded.mistakes, graded.mistakes["scores"]),
        games=games,
        seed=seed,
        players=players,
        unfinished=graded.unfinished,
    )
