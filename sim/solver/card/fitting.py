"""Finding the figures for a card: those that lose least against the best play that is known."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np

from sim.base.arrays import Floats, Ints, distinct_rows
from sim.base.progress import counted
from sim.best_turn.backward import roll_values
from sim.best_turn.cutoffs import highest_total, top_total
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import first_highest
from sim.model.course import NEVER
from sim.model.situations import Situations
from sim.policy.points import PointsPolicy
from sim.policy.value_policy import TurnValues
from sim.rulebook.ruleset import Rules
from sim.solver.card.policy import CardPolicy, Figures
from sim.solver.card.rows import Rows, View, columns, first_fitting, fitting
from sim.solver.card.sample import SELDOM, KeepChoices, Sample, Stops, how_often
from sim.solver.card.typical_turns import typical_turns
from sim.solver.perfect.optimal import OptimalPolicy
from sim.solver.table.all_rivals import SLACK
from sim.solver.table.last_turns import LastTurnPolicy

_MOST_ROWS, _TURNS_PER_ROW = 12, 64
_ENDGAMES_DRAWN, _ENDGAMES_PER_ROW = 20_000, 48
_AS_COLUMN = slice(None), np.newaxis
_SLIGHT = 1e-6
"""A bonus is not changed for less than this share of a win in a turn."""


def fitted(perfect: OptimalPolicy, players: int) -> Figures:
    """The figures for a table of this size."""
    rules, rows, rng = perfect.rules, Rows(perfect.rules, players), np.random.default_rng(0)
    turns = typical_turns(perfect, players)
    seen = rows.view(turns.seen)
    row_of_turn = first_fitting(rows.banking, seen, rows.turn)
    by_declining = np.zeros((highest_total(rules) + 1, len(perfect.hands.dice)))
    stops, throws = [], []
    for row in counted("fitting the card", np.unique(row_of_turn[turns.often > 0]), "rows"):
        sample = Sample(perfect, turns, turns.often * (row_of_turn == row), rng, _TURNS_PER_ROW)
        stops.append(sample.stops(rows.turn))
        throws.append(sample.throws(rng))
        sample.add_gain_by_declining(by_declining)
    bank_rows, bank_at = _best_rows(rules, rows, _joined(stops))
    lead_at = _leads_to_bank(perfect, rows, players, rng)
    bank_at[:, ~perfect.hands.bankable] = lead_at[:, ~perfect.hands.bankable] = NEVER
    take_at = best_lines(rules, by_declining)[np.newaxis]
    no_bonus = np.zeros((len(rows.keeping), len(perfect.hands.dice)), np.int64)
    bank_at = np.maximum(bank_at, perfect.terms.min_bank)
    figures = Figures(bank_rows, bank_at, lead_at, no_bonus, take_at)
    bonus = _best_bonuses(CardPolicy(rules, players, figures), _joined(throws))
    return figures._replace(bonus=bonus)


def _joined(parts: list[Any]) -> Any:
    """Named tuples of arrays and situations, end to end."""
    return type(parts[0])._make(
        Situations.joined(field) if isinstance(field[0], Situations) else np.concatenate(field)
        for field in zip(*parts, strict=True)
    )


def _best_rows(rules: Rules, rows: Rows, stops: Stops) -> tuple[Ints, Ints]:
    """The rows to print and their lines. The least useful row goes, until few enough are left."""
    view = rows.view(stops.seen)
    fits = fitting(rows.banking, view, stops.total)
    examples, case = distinct_rows(*fits)
    gain = np.zeros((len(examples), stops.total.max(initial=0) + 1, stops.gain.shape[1]))
    np.add.at(gain, (case, stops.total), stops.gain)
    by_column = np.stack([gain[..., hands].sum(axis=2) for hands in columns(rules).values()], -1)
    gained = by_column.cumsum(axis=1)

    fits = fits[:, examples]

    def cases_by_row(kept: list[int]) -> list[tuple[int, ...]]:
        cases: list[list[int]] = [[] for _ in kept]
        for case, row in enumerate(fits[kept].argmax(axis=0).tolist()):
            cases[row].append(case)
        return list(map(tuple, cases))

    @cache
    def worth_of_row(cases: tuple[int, ...]) -> float:
        return float(gained[list(cases)].sum(axis=0).max(axis=0).sum())

    def worth(kept: list[int]) -> float:
        return sum(map(worth_of_row, cases_by_row(kept)))

    kept = list(range(len(rows.banking)))
    while len(kept) > 1:
        shorter = max((kept[:n] + kept[n + 1 :] for n in range(len(kept) - 1)), key=worth)
        if len(kept) <= _MOST_ROWS and worth(shorter) < worth(kept) - _SLIGHT:
            break
        kept = shorter
    lines = [best_lines(rules, gain[list(cases)].sum(axis=0)) for cases in cases_by_row(kept)]
    return np.array(kept), np.array(lines)


def best_lines(rules: Rules, gain: Floats, slight: float = 1e-12) -> Ints:
    """By hand, the amount to act from, given the gain of not acting by [amount, hand]."""
    shared = np.empty_like(gain)
    for hands in columns(rules).values():
        shared[:, hands] = gain[:, hands].sum(axis=1, keepdims=True)
    # Entry t is what is gained by not acting at any amount below t.
    gained = np.cumsum(np.pad(shared, ((1, 0), (0, 0))), axis=0)
    lines = np.maximum(gained.argmax(axis=0), 1)
    return np.where(gained[-1] >= gained.max(axis=0) - slight, NEVER, lines)


def _bonuses_for_points(card: CardPolicy, row: Ints, total: Ints) -> Ints:
    """A first guess at the bonuses: what each hand adds to a turn, at its row's usual total."""
    points, step = PointsPolicy(card.rules), card.terms.step
    roll = points.values(Situations.alone(card.terms.goal // 2)).roll[0]
    usual = np.zeros(len(card.rows.keeping), np.int64)
    for number in range(len(usual)):
        totals = total[row == number]
        usual[number] = np.quantile(totals, 0.25) if len(totals) else usual[number - 1]
    usual = np.minimum(usual, len(roll) - 1)
    added = (roll[usual] - usual[:, np.newaxis]) * step
    for hands in columns(card.rules).values():
        added[:, hands] = np.median(added[:, hands], axis=1, keepdims=True)
    return np.asarray(np.maximum(added / _grain(step), 0).round() * _grain(step), np.int64)


def _grain(step: int) -> int:
    """Bonuses are multiples of so many points."""
    return max(1, step // 5)


def _best_bonuses(card: CardPolicy, choices: KeepChoices) -> Ints:
    """The bonuses that choose the best keeps, given the card's lines.

    Each in turn takes its best value, with the others held, until none can do better.
    """
    if not len(choices.total):
        return card.figures.bonus
    view = card.rows.view(choices.seen)
    banks = card.banks(view, choices.total, choices.hand)
    worth = np.where(banks, choices.bank, choices.roll)
    row, step = first_fitting(card.rows.keeping, view, choices.total), card.terms.step
    bonus, points = _bonuses_for_points(card, row, choices.total), choices.total * step
    tried = np.arange(0, 2 * bonus.max() + 1, _grain(step))
    throw_of_keep, contests = choices.is_first.cumsum() - 1, []
    for number, hands in product(range(len(bonus)), columns(card.rules).values()):
        gets_it = ~banks & (row == number) & np.isin(choices.hand, hands)
        keeps = np.flatnonzero(np.isin(throw_of_keep, throw_of_keep[gets_it], kind="table"))
        contests.append((number, hands, keeps, gets_it[keeps]))
    for _, (number, hands, keeps, gets_it) in product(range(3), contests):
        # In each throw, the best of the keeps that get this bonus contends with the best other.
        is_first = choices.is_first[keeps]
        throws = is_first.cumsum() - 1, np.flatnonzero(is_first)
        rating = points[keeps] + np.where(banks[keeps], 0, bonus[row[keeps], choices.hand[keeps]])
        own = first_highest(np.where(gets_it, points[keeps], -np.inf), *throws)
        other = first_highest(np.where(gets_it, -np.inf, rating), *throws)
        own, other = own[~gets_it[other]], other[~gets_it[other]]
        wins_from = np.searchsorted(tried, rating[other] - points[keeps[own]] + (other < own))
        gain = worth[keeps[own]] - worth[keeps[other]]
        gained = np.bincount(wins_from, gain, len(tried) + 1)[:-1].cumsum()
        as_good = tried[gained >= gained.max() - _SLIGHT]
        bonus[number, hands] = as_good[abs(as_good - bonus[number, hands[0]]).argmin()]
    return bonus


def _leads_to_bank(
    perfect: OptimalPolicy, rows: Rows, players: int, rng: np.random.Generator
) -> Ints:
    """The card's endgame, fitted to close tables of every kind."""
    rules, terms = perfect.rules, perfect.terms
    lead_at = np.full((len(rows.finishing), len(perfect.hands.dice)), NEVER)
    if not rows.finishing:
        return lead_at
    kinds = [_close_tables(perfect, rows, players, rng)] if terms.has_last_turns else []
    kinds += [_last_rounds(perfect, rows, players, rng)] if terms.rounds else []
    tables = Situations.joined(kinds)
    view = rows.view(tables)
    row_of_table = np.where(view.chasers > 0, first_fitting(rows.finishing, view), -1)
    for row in np.unique(row_of_table[row_of_table >= 0]):
        drawn = np.flatnonzero(row_of_table == row)[:_ENDGAMES_PER_ROW]
        gain = _gain_by_lead(perfect, tables.take(drawn), view.take(drawn), rows.turn)
        lead_at[row] = best_lines(rules, gain)
    return lead_at


def _close_tables(
    perfect: OptimalPolicy, rows: Rows, players: int, rng: np.random.Generator
) -> Situations:
    """Tables within some turns of the target. At half of them, one rival has just passed it."""
    terms, count = perfect.terms, _ENDGAMES_DRAWN
    spread = rng.uniform(0.5, 6, (count, 1)) * rows.turn
    short = rng.exponential(spread, (count, players)).astype(np.int64)
    scores = np.maximum(terms.goal - 1 - short, 0)
    passed = np.arange(0, count, 2)
    past = rng.exponential(rows.turn, len(passed)).astype(np.int64)
    scores[passed, rng.integers(1, players, len(passed))] = terms.goal + past
    if not terms.has_clock:
        return Situations.at(scores)
    seat = rng.integers(1, players + 1, count)
    # Whoever has passed the target did so in this round, from an earlier seat.
    seat[passed] = players - rng.integers(scores[passed].argmax(axis=1))
    return Situations.at(scores, 0, seat, 1)


def _last_rounds(
    perfect: OptimalPolicy, rows: Rows, players: int, rng: np.random.Generator
) -> Situations:
    """Tables in the last round, with the scores that so many rounds tend to bring."""
    terms, count = perfect.terms, _ENDGAMES_DRAWN
    seat = rng.integers(1, players, count)
    turns = terms.rounds - 1 + (seat[:, np.newaxis] + np.arange(players) > players)
    scores = rng.gamma(np.maximum(turns, 1e-9), rows.turn).astype(np.int64)
    return Situations.at(np.minimum(scores, terms.goal - 1), 0, seat, terms.rounds)


def _gain_by_lead(perfect: OptimalPolicy, tables: Situations, view: View, turn: int) -> Floats:
    """By [lead over the best chaser, hand]: what not banking gains, times about how often."""
    bank, roll = _endgame_values(perfect, tables)
    total = np.arange(roll.shape[1])
    reached = view.score[:, np.newaxis] + total
    is_choice = (bank > -np.inf) & view.take(_AS_COLUMN).is_finishing(perfect.terms, total)[
        ..., np.newaxis
    ]
    is_choice &= (total < top_total(perfect.rules, tables)[:, np.newaxis])[..., np.newaxis]
    met = how_often(len(total), turn) + SELDOM
    lead = np.maximum(reached - view.chaser[:, np.newaxis], 0)
    gain = np.zeros((lead.max() + 1, roll.shape[2]))
    np.add.at(gain, lead, met * np.where(is_choice, roll - bank, 0))
    return gain


def _endgame_values(perfect: OptimalPolicy, tables: Situations) -> TurnValues:
    """Win chances in turns that may reach the target, which hold for totals that do.

    A bank there is worth the chance that its lead stands. Before the final round a farkle does not
    lose the game, and the odds against the mover are then taken as the sum of those against each
    rival alone. That is exact for two players, and near enough for more.
    """
    rules = perfect.rules
    payoffs = LastTurnPolicy(rules, SLACK).payoffs(tables)
    if not tables.is_last_turn(perfect.terms).all():
        duels = map(tables.against, tables.scores.T[1:])
        chances = np.array([perfect.payoffs(duel).endings for duel in duels])
        odds_against = (1 / np.maximum(chances, 1e-300) - 1).sum(axis=0)
        payoffs = payoffs._replace(endings=1 / (1 + odds_against))
    roll = roll_values(tree_of(rules, perfect.detail), payoffs)
    return TurnValues.of(perfect.hands, payoffs.bank, roll)
