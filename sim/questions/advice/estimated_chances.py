"""The win chances of a throw's moves, at a table too large to solve.

Games are played on from each way in which the turn can end. Their wins, weighted by how likely a
move makes each ending, give that move's interval. They are too noisy to rank moves by. So the
endings get their worth from one smooth curve, fitted to all the games, over what `all-rivals`
thinks of each. The turn is then solved for those payoffs.

Where the next player may take a bank over, each hand that it leaves makes an ending of its own.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from sim.base.arrays import Floats
from sim.best_turn.backward import Payoffs
from sim.kernels import jit
from sim.model.course import GOES_ON, Terms, may_take
from sim.model.moves import BANK, THROWN_ENDINGS
from sim.model.situations import Situations
from sim.pages.statistics import Z95, wilson
from sim.questions.advice.choice import Destinations
from sim.simulator.engine.lanes import Starts
from sim.simulator.engine.memory import MOST_STARTS
from sim.simulator.rollouts import Rollouts
from sim.solver.perfect.optimal import OptimalPolicy
from sim.solver.table.all_rivals import AllRivalsPolicy, all_rivals_policy
from sim.solver.table.last_turns import bank_holds, behind_in, leads
from sim.solver.turns.best_endings import throwing_on

_TRIAL_GAMES = 1500
_MOST_BATCHES = 4
_MOST_GAMES = 600_000
_MOST_GAMES_WITH_ROUNDS, _MOST_GAMES_WITH_OFFERS = 30_000, 8_000
"""Under these rules each last turn is solved as it comes up, which makes games slow."""
_MOST_TURNS = 50_000_000
"""Some seconds. Where games are very long, the intervals are wider instead."""
_SHORT_GAME = 40
"""With fewer turns left, more games are played. They are cheap, and some endings are then known
exactly, so that noise in the others could change the order of moves."""
_RARE = 2e-6
_PRIOR, _PRIOR_SPREAD = np.array([0.0, 1.0, 0.5, 0.0]), np.array([5, 0.2, 0.3, 0.3])
"""Of the curve's height and slope, in log odds, and then of its weights for an offer."""
_BEYOND_DOUBT = 3.5
"""An ending's own games overrule the curve when they are this many standard errors from it."""
_ALLOWANCE = {False: 0.002, True: 0.02}
"""For play that is not quite perfect, by whether there are last turns. It is for an even chance
with one round to go and up to six players, and is less with more rounds to go."""
_MIDDLE_SEATS_ALLOWANCE = 0.055
"""Added to `_ALLOWANCE` under `equal_turns`. In a middle seat, `all-rivals` takes every rival to be
still to come in the round. That shifts the chances of all moves, and hardly their costs."""
_LAST_OFFERS_ALLOWANCE = 0.03
"""Added to `_ALLOWANCE` where last turns start on offers. `all-rivals` then takes those who come
after it to stop once they lead."""
_LASTING_ALLOWANCE = 0.008
"""On top, however long the game, under rules that are `_is_uneven`."""
_UNEVENNESS = 0.06
"""Under those, how far a single ending tends to lie from the curve, in log odds."""
_COST_ALLOWANCE = 0.001, 0.15
"""For the shape of the curve: in win chance, and as a share of the cost."""


class Estimates(NamedTuple):
    """By move: its win chance, with 95% intervals for that and for its cost beside the best."""

    value: Floats
    interval: Floats
    cost_interval: Floats


class Estimator:
    """For three players or more, before any final round."""

    def __init__(self, perfect: OptimalPolicy) -> None:
        self._perfect, policy = perfect, all_rivals_policy(perfect)
        policy.prepare(np.inf)
        self._rollouts = Rollouts(policy)

    def estimate(
        self, table: Situations, moves: Destinations, within: float, seed: int = 0
    ) -> Estimates:
        """The chances of these moves in one situation. `within` is the sampling error allowed."""
        turn, players = _Turn(self._perfect, table, moves), table.players
        terms = self._perfect.terms
        has_last_offers = terms.has_offers and terms.has_last_turns and players > 2
        most_games = _MOST_GAMES_WITH_ROUNDS if terms.rounds else _MOST_GAMES
        if has_last_offers:
            most_games = _MOST_GAMES_WITH_OFFERS
        games = 20.0 if jit.DISABLED else _TRIAL_GAMES
        length = turn.play(self._rollouts, games, seed, 0)
        if length and not jit.DISABLED:
            room = min(most_games, _MOST_TURNS / length) / turn.shares().sum()
            games = min(turn.games_for(within) * max(1, _SHORT_GAME / length), room)
            # A better curve can change how the turn is played, and so which endings need games.
            for batch in range(1, _MOST_BATCHES):
                if not turn.play(self._rollouts, games, seed, batch):
                    break
        rounds, crowd = max(1, length / players), max(1, players / 6)
        lasting = _LASTING_ALLOWANCE * _is_uneven(terms)
        at_the_end = _ALLOWANCE[terms.knows_last_turns]
        if has_last_offers:
            at_the_end += _LAST_OFFERS_ALLOWANCE
        allowance = crowd * (at_the_end / rounds + lasting)
        shift = _MIDDLE_SEATS_ALLOWANCE / rounds if terms.equal_turns else 0
        return turn.estimates(allowance, crowd * shift)


class _Turn:
    """What is known so far about each ending of one turn.

    The endings are the banks, by total and then by the hand on offer if there is an offer, and
    last `THROWN_ENDINGS`.
    """

    def __init__(self, perfect: OptimalPolicy, table: Situations, moves: Destinations) -> None:
        self._perfect, self._moves, terms = perfect, moves, perfect.terms
        scores, farkles, seen = (
            table.scores[0],
            table.all_farkles[0],
            AllRivalsPolicy(perfect).imagined(table),
        )
        bank, self._top, thrown = perfect.payoffs(seen, with_offers=False)
        self._allowed, is_offered = np.isfinite(bank[0]), bool(may_take(terms, scores[1]))
        """By [total, hand], where one hand may stand for all."""
        bank = bank[0] if is_offered else bank[0].max(axis=1, keepdims=True)
        self._worth, self._shape = np.append(bank, thrown), bank.shape
        ending = np.append(np.full(bank.size, BANK), THROWN_ENDINGS)
        gain, hand = np.divmod(np.arange(len(ending)) * (ending == BANK), bank.shape[1])
        self._offered_total, self._offered_hand = gain * is_offered, hand
        outcome, self._handed = table.hand_over(terms, ending, gain)
        score, legal = self._handed.scores[:, -1], np.isfinite(self._worth)
        finished = (score >= terms.goal) | (outcome != GOES_ON)
        if terms.has_last_turns:
            holds = bank_holds(perfect.rules, int(scores[0]), behind_in(perfect.rules, table)[0])
            lead = np.clip(score - leads(perfect.rules)[0], 0, len(holds) - 1)
            np.copyto(self._worth, holds[lead, hand], where=(score >= terms.goal) & legal)
        self._open = legal & ~finished
        """The endings whose worth is not known exactly."""
        guess = _log_odds(self._worth[self._open])
        features = [np.ones_like(guess), guess]
        if is_offered:
            following = Situations.of_two(*scores[:2], *farkles[:2], seen.seat, seen.round)
            features += [_harm_of_offers(perfect, each)[self._open] for each in (following, seen)]
        self._features = np.column_stack(features)
        self._wins, self._games, self._own_doubt = np.zeros((3, len(guess)))
        self._curve_slopes = np.zeros_like(self._features)
        self._solve()

    def shares(self) -> Floats:
        """Each open ending's highest chance after any move."""
        return np.asarray(self._chances[:, self._open].max(axis=0))

    def games_for(self, within: float) -> float:
        """How many games an ending needs if some move makes it certain."""
        chances, worth = self._chances[:, self._open], self._worth[self._open]
        mean = chances @ worth / np.maximum(chances.sum(axis=1), _RARE)
        variance = chances.sum(axis=1) * (mean + within) * (1 - mean + within)
        return float(variance.max() * (Z95 / within) ** 2)

    def play(self, rollouts: Rollouts, games: float, seed: int, batch: int) -> float:
        """Give each ending its share of so many games. Returns their mean length, if any."""
        shares = self.shares()
        is_short = (shares > _RARE) & (self._games < 0.9 * games * shares)
        more = np.ceil(games * shares - self._games).astype(np.int64) * is_short
        wanted, turns = np.argsort(-more, kind="stable")[: (more > 0).sum()], 0.0
        if not len(wanted):
            return 0.0
        for part, first in enumerate(range(0, len(wanted), MOST_STARTS)):
            chosen = wanted[first : first + MOST_STARTS]
            at = np.flatnonzero(self._open)[chosen]
            offers = self._offered_total[at], self._offered_hand[at]
            scores, farkles, seat, round = self._handed.take(at).columns()[:4]
            clock = int(seat[0]), int(round[0])
            starts = Starts(scores, farkles, more[chosen], True, offers, clock)
            wins, length = rollouts.play(starts, seed, batch + part * _MOST_BATCHES)
            self._wins[chosen] += wins[:, -1]
            turns += length * more[chosen].sum()
        self._games += more
        self._fit()
        self._solve()
        return float(turns / more.sum())

    def estimates(self, allowance: float, shift: float) -> Estimates:
        """The intervals allow for imperfect play, and those of the chances for a shift of all."""
        chances, value = self._chances[:, self._open], self._value
        known = self._chances[:, ~self._open] @ self._worth[~self._open].clip(0, 1)
        played = chances * (self._games > 0)
        share, games = played.sum(axis=1), np.maximum(self._games, 1)
        unplayed = (1 - self._chances[:, ~self._open].sum(axis=1) - share).clip(0, 1)
        weights = np.where(share[:, np.newaxis] > 0, played, 1)
        weights /= weights.sum(axis=1, keepdims=True)
        rate, as_many = (weights @ (self._wins / games)).clip(0, 1), 1 / (weights**2 @ (1 / games))
        low, high = wilson(rate * as_many, as_many)
        slack = share * (allowance + shift) * 2 * np.sqrt(rate * (1 - rate))
        low, high = known + share * low - slack, known + share * high + slack + unplayed
        interval = np.column_stack([np.minimum(low, value), np.maximum(high, value)])

        best = int(value.argmax())
        cost, apart = value[best] - value, chances[best] - chances
        errors = np.hstack([apart @ self._curve_slopes, apart * self._own_doubt])
        doubt = Z95 * np.linalg.norm(errors, axis=1)
        least, part = _COST_ALLOWANCE
        doubt += (least + allowance) * abs(apart).sum(axis=1).clip(0, 1) + part * cost * apart.any(
            1
        )
        costs = np.column_stack([cost - doubt, cost + doubt])
        return Estimates(value, interval.clip(0, 1), costs.clip(-1, 1))

    def _fit(self) -> None:
        """A logistic regression, by Newton's method."""
        features, wins, games = self._features, self._wins, self._games
        curve = prior = _PRIOR[: features.shape[1]]
        precision = np.diag(_PRIOR_SPREAD[: len(prior)] ** -2)
        for _ in range(100):
            fitted = expit(features @ curve)
            information = features.T * (games * fitted * (1 - fitted)) @ features + precision
            slope = features.T @ (wins - games * fitted) - precision @ (curve - prior)
            step = np.linalg.solve(information, slope)
            curve = curve + step / max(1, abs(features @ step).max())
            if abs(step).max() < 1e-8:
                break
        # Counts of a few wins are far from normal, which two more wins and losses allow for.
        error = _BEYOND_DOUBT * np.sqrt((wins + 2) * (games - wins + 2) / (games + 4)) + 2
        bounds = ((wins + sign * error) / np.maximum(games, 1) for sign in (-1, 1))
        # The more games an ending has, the further it follows them off an uneven curve.
        uneven, variance = _UNEVENNESS * _is_uneven(self._perfect.terms), fitted * (1 - fitted)
        trust = 1 / (1 + uneven**2 * variance * games)
        own = uneven**2 * variance * (wins - games * fitted) * trust
        self._worth[self._open] = np.clip(fitted + own, *bounds)
        self._own_doubt = uneven * variance * np.sqrt(trust)
        spread = np.linalg.cholesky(np.linalg.inv(information))
        self._curve_slopes = variance[:, np.newaxis] * features @ spread

    def _solve(self) -> None:
        """Find each move's value, and its chance of each ending."""
        (total, hand, bank), top = self._moves, int(self._top[0])
        banks, thrown = np.split(self._worth, [-len(THROWN_ENDINGS)])
        banks = np.where(self._allowed, banks.reshape(self._shape), -np.inf)
        payoffs = Payoffs(banks[np.newaxis], self._top, thrown[np.newaxis])
        self._value, banked, ended = throwing_on(self._perfect, payoffs, total, hand)
        banking = np.flatnonzero(bank)
        at = np.minimum(total[banking], top), hand[banking]
        self._value[banking] = np.broadcast_to(banks, banked.shape[1:])[at]
        banked[banking] = ended[banking] = 0
        banked[banking, *at] = 1
        by_ending = banked.reshape(len(total), *self._shape, -1).sum(axis=3)
        self._chances = np.hstack([by_ending.reshape(len(total), -1), ended])


def _is_uneven(terms: Terms) -> bool:
    """Whether one imagined rival stands less well for all of them.

    Under an exact target a lead need not help, and an offer goes to only one of the rivals. In a
    last round, some of them have moved and others have not.
    """
    return terms.exact or terms.has_offers or terms.rounds > 0


def _harm_of_offers(perfect: OptimalPolicy, situation: Situations) -> Floats:
    """By ending: what its offer does to the mover's log odds in the game of two."""
    real, without = (perfect.payoffs(situation, with_offers=w).bank for w in (True, False))
    return np.append(_log_odds(real) - _log_odds(without), np.zeros(len(THROWN_ENDINGS)))


def _log_odds(chances: Floats) -> Floats:
    return np.asarray(logit(chances.clip(1e-9, 1 - 1e-9)))
