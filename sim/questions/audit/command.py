"""The `audit` command."""

from functools import partial

import numpy as np

from sim.base import options, parse
from sim.base.errors import InputError, NotExact
from sim.base.files import PathLike
from sim.base.options import Count
from sim.base.threads import together
from sim.bot.kinds import Bot, PolicyBot, Strategy
from sim.bot.seating import dice_of
from sim.game.dice import chosen_seed
from sim.pages.dice import Sides
from sim.pages.report import command_line
from sim.questions.audit import grading
from sim.questions.audit.frames import losses_frame, mistakes_frame
from sim.questions.audit.result import Audit
from sim.roster import naming
from sim.rulebook.loadouts import LoadoutLike, read_loadout
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.exactness import require_solvable
from sim.solver.matches import chain, losses
from sim.solver.matches.exact_chances import exact_policy
from sim.solver.perfect import response
from sim.solver.perfect.optimal import OptimalPolicy, optimal_policy
from sim.storage import claiming, layout


def audit(
    bot: naming.BotLike,
    *,
    rules: RulesLike = None,
    rival_loadout: LoadoutLike = None,
    games: Count | None = None,
    players: Count = 2,
    seed: Count | None = None,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Audit:
    """How far a bot is from perfect, and where. With `games`, it is estimated from so many.

    Perfect play has the bot's own dice, and its perfect rival has `rival_loadout`.
    """
    rules, jobs, chosen = Rules.load(rules), options.jobs(jobs), naming.Resolver().one(bot)
    players = parse.whole(players, "an audit's players", 2, 3)
    dice_of(chosen, rules)  # so that too many dice are put down to the bot
    sides = Sides(chosen._loadout, read_loadout(rival_loadout))
    if players > 2 and not sides.are_fair:
        raise InputError(
            "an audit of three players is for fair dice only: its rivals share one way to play"
        )
    rules = sides.seated(rules)
    if players > 2 and games is None:
        raise InputError("an audit of three players is simulated; add --games, such as --games 10k")
    name = naming.typed_name(bot)
    files = layout.AUDIT if games is None else layout.SIMULATED_AUDIT
    with claiming.reserved(out, files, force=force), options.working(jobs, no_cache):
        if players == 2:
            require_solvable(rules, 2, "auditing under these rules")
        if games is None:
            options.refuse("on an exact audit; add --games to simulate", seed=seed)
            try:
                result = _exact_audit(chosen, name, rules, sides)
            except NotExact as refusal:
                raise NotExact(refusal.reason, "audit --games N, or tournament") from None
        else:
            run = players, options.games(games), chosen_seed(seed)
            result = _simulated_audit(chosen, name, rules, sides, *run)
        if out is not None:
            result.save(out, force=force)
    return result


def _perfect_play(rules: Rules) -> OptimalPolicy:
    perfect = optimal_policy(rules)
    for side in perfect, perfect.rival:
        side.prepare(np.inf)
    return perfect


def _exact_audit(bot: Bot, name: str, rules: Rules, sides: Sides) -> Audit:
    made = partial(exact_policy, bot, rules, 2, rules.rival_kinds * bot._minds_rivals_dice)
    solved = partial(_perfect_play, rules)
    # Another kind of bot may need the solution itself.
    policy, perfect = together(made, solved) if isinstance(bot, Strategy) else (made(), solved())
    rate = float(chain.win_chances([policy, perfect.rival])[0].mean())
    weighed = partial(losses.losses_of, policy, perfect, perfect.rival)
    answered = partial(response.best_response, policy, rules.rival_kinds)
    # With offers a response asks the bot. Without, it only reads the turns that the match followed.
    both = (weighed(), answered()) if rules.piggyback else together(weighed, answered)
    lost, (reply, its_chances) = both
    worst = perfect.board.situations(lost.mistakes["situation"])
    return Audit(
        bot.label,
        rules.with_dice(),
        command_line("audit", [name], rules, rival_loadout=sides.flags()["rival_loadout"]),
        *(rate, rate, rate),
        mistakes=mistakes_frame(rules, sides.own, lost.mistakes, worst.scores),
        perfect_win_rate=grading.perfect_win_rate(perfect),
        sides=sides,
        losses=losses_frame(rules, lost.by_situation),
        win_rate_vs_best_response=max(0.0, 1 - float(its_chances.mean())),
        best_response=PolicyBot.of("best-response", f"Does best against {bot.label}.", reply),
    )


def _simulated_audit(
    bot: Bot, name: str, rules: Rules, sides: Sides, players: int, games: int, seed: int
) -> Audit:
    graded = grading.grade(bot, rules, players, games, seed)
    flags = {"games": games, "players": players if players > 2 else None, "seed": seed}
    return Audit(
        bot.label,
        rules.with_dice(),
        command_line("audit", [name], rules, rival_loadout=sides.flags()["rival_loadout"], **flags),
        *(graded.win_rate, graded.low, graded.high),
        mistakes=mistakes_frame(rules, sides.own, graded.mistakes, graded.mistakes["scores"]),
        perfect_win_rate=graded.perfect_win_rate,
        sides=sides,
        games=games,
        seed=seed,
        players=players,
        unfinished=graded.unfinished,
    )
