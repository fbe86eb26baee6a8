"""A win rate with the luck taken out: what perfect play wins, less what the decisions lose."""

from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array
from sim.base.limits import DEFAULT_MAX_TURNS
from sim.base.progress import progress
from sim.bot.kinds import Bot
from sim.pages.statistics import loss_margins
from sim.policy.policy import DECISIONS_PER_GAME
from sim.questions.audit import mistakes
from sim.rulebook.ruleset import Rules
from sim.simulator import stepwise
from sim.simulator.counts import NOBODY
from sim.simulator.field import Conditions
from sim.simulator.throw_log import Logger
from sim.solver.perfect.optimal import OptimalPolicy, optimal_policy, optimal_three

_COST_OF_PLAIN_GAMES = 20


class Grade(NamedTuple):
    win_rate: float
    low: float
    high: float
    perfect_win_rate: float
    unfinished: int
    mistakes: Array
    """Costliest first, with `loss` and `often` for one game."""


def perfect_win_rate(perfect: OptimalPolicy) -> float:
    """What perfect play wins with seats balanced: a half if both sides have the same dice."""
    return 0.5 + (perfect.by_seat[1] - perfect.rival.by_seat[1]) / 2


def grade(bot: Bot, rules: Rules, players: int, games: int, seed: int) -> Grade:
    """Play so many games against perfect rivals, with the seats in rotation.

    `rules` hold the bot's dice and its rival's.
    """
    perfect = optimal_policy(rules) if players == 2 else optimal_three(rules)
    rival, share = (
        (perfect.rival, perfect_win_rate(perfect))
        if isinstance(perfect, OptimalPolicy)
        else (perfect, 1 / players)
    )
    minded = rules.rival_kinds * bot._minds_rivals_dice
    entrant = stepwise.entrant(bot, rules, players, games * DECISIONS_PER_GAME, minded)
    rival.prepare(games * DECISIONS_PER_GAME * (_COST_OF_PLAIN_GAMES if bot.is_player else 1))
    conditions = Conditions(rules.with_dice(), players, games, 1, seed, DEFAULT_MAX_TURNS)
    logger = Logger([entrant, *[rival] * (players - 1)], conditions, 0)
    sums, found = np.zeros(4), mistakes.no_mistakes(players)
    with progress(f"auditing {bot.label}", games, "games") as advance:
        for start in range(0, games, logger.games_at_once):
            log = logger.play(range(games)[start:][: logger.games_at_once])
            own = log.made_by(0)
            gaps, new = mistakes.weighed(perfect, log.questions(own), log.decisions.move[own])
            lost = np.bincount(log.turns.game[log.decisions.turn[own]], gaps, len(log.games))
            found = mistakes.grouped(np.concatenate([found, new]))
            cut_short = log.games["winner"] == NOBODY
            sums += np.sum([lost, lost**2, log.games["turns"], cut_short], axis=1)
            advance(len(log.games))
    found["loss"] /= games
    found["often"] /= games
    loss, square, length, unfinished = (sums / games).tolist()
    below, above = loss_margins(loss, square - loss**2, games)
    if unfinished:  # each such game could still have lost a whole win
        above += unfinished + loss_margins(unfinished, unfinished * (1 - unfinished), games)[1]
    # The solution may be out by its residual in every turn.
    slack = perfect.residual * length
    rate = max(share - loss, 0.0)
    low, high = max(rate - above - slack, 0.0), min(rate + below, share) + slack
    return Grade(rate, low, min(high, 1.0), share, int(sums[-1]), found)
