"""Where a policy banks, over a map of two scores."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.base.arrays import Floats, Ints
from sim.base.options import Count
from sim.base.progress import counted
from sim.base.threads import in_order
from sim.model.course import terms_of
from sim.model.situations import Situations
from sim.policy.described import with_clock
from sim.policy.value_policy import ValuePolicy
from sim.rulebook.ruleset import Rules

MARKS = "-: only to finish; *: some higher totals are thrown on"
_MOST_SCORES_MAPPED = 250
_CLEARLY = 1e-7
"""A throw that gains less than this over a bank is not worth a mention."""


class BankTotals(NamedTuple):
    """Two totals that sum up where to bank, in points. Both have the hand as their last axis."""

    lowest: Floats
    """The lowest that is banked; NaN where nothing short of a win is."""
    thrown_on: Floats
    """The highest above that which is thrown on all the same; NaN where all are banked."""

    @classmethod
    def of(cls, policy: ValuePolicy, turns: Situations) -> "BankTotals":
        """Where a policy banks in these turns, short of the totals that win at once."""
        values, step = policy.values(turns), policy.terms.step
        winning = turns.winning_bank(policy.terms).reshape(-1, 1, 1)
        is_short = np.arange(values.bank.shape[1])[:, np.newaxis] < winning
        banks = (values.bank >= values.roll) & is_short
        throws_on = np.logical_or.accumulate(banks, axis=1) & is_short
        throws_on &= values.roll > values.bank + _CLEARLY
        last = throws_on.shape[1] - 1 - throws_on[:, ::-1].argmax(axis=1)
        return cls(
            np.where(banks.any(axis=1), banks.argmax(axis=1) * step, np.nan),
            np.where(throws_on.any(axis=1), last * step, np.nan),
        )


def bank_maps(
    policy: ValuePolicy, turns: Callable[[Ints, Ints], Situations]
) -> tuple[Floats, Ints]:
    """A policy's `BankTotals` by [own score, which total, rival's score, hand], and those scores.

    `turns` makes the situations of own and rival scores, in steps.
    """
    terms = policy.terms
    stride = -((terms.goal - terms.lowest) // -_MOST_SCORES_MAPPED)
    scores = np.arange(terms.lowest, terms.goal, stride)

    def on_score(score: int) -> BankTotals:
        return BankTotals.of(policy, turns(np.full_like(scores, score), scores))

    begun = counted("mapping the totals to bank", scores.tolist(), "scores")
    return np.array(list(in_order(on_score, begun))), scores * terms.step


def in_turn(rules: Rules, turns: Situations, seat: Count | None, round: Count | None) -> Situations:
    """The same turns in this seat and round. One that matters and is not given is the first."""
    terms = terms_of(rules)
    if seat is None and terms.has_clock and turns.players > 1:
        seat = 1
    return with_clock(rules, turns, seat, 1 if round is None and terms.rounds else round)


def clock_words(rules: Rules, seat: Count | None, round: Count | None) -> str:
    """The seat and the round of `in_turn` as the end of a title, if they matter."""
    if not terms_of(rules).has_clock:
        return ""
    return (
        f"\nseat {seat or 1}, round {round or 1}"
        if terms_of(rules).rounds
        else f"\nseat {seat or 1}"
    )


def by_scores(values: Any, points: Ints) -> pd.DataFrame:
    index = pd.Index(points, name="score")
    return pd.DataFrame(values, index, index.rename("rival"))


def total_words(lowest: float, thrown_on: float) -> str:
    """A pair of `BankTotals` as a table shows it. `MARKS` explains its signs."""
    if np.isnan(lowest):
        return "-"
    return f"{lowest:,.0f}" if np.isnan(thrown_on) else f"*{lowest:,.0f}"
