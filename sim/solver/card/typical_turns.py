"""A sample of the turns that come up at a table, for fitting a card."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Floats, Ints
from sim.base.limits import DEFAULT_MAX_TURNS
from sim.best_turn.cutoffs import highest_total
from sim.model.course import GOES_ON, may_take
from sim.model.moves import BANK, THROWN_ENDINGS, unpack
from sim.model.situations import Situations
from sim.solver.matches.visits import visits
from sim.solver.perfect.optimal import OptimalPolicy
from sim.solver.table.all_rivals import AllRivalsPolicy
from sim.solver.turns.forward import BATCH, Walk
from sim.solver.turns.walking import Decisions


class TypicalTurns(NamedTuple):
    """The turns that a card is fitted to."""

    seen: Situations
    """Against the leading rival, as the card's reader sees them."""
    played: Situations
    """The situations of two players whose perfect play is to be copied."""
    often: Floats
    offered: Callable[[Ints], Floats] | None = None
    """For some of the turns, the chance of starting with each offer, by [turn, total, hand]."""


def typical_turns(perfect: OptimalPolicy, players: int) -> TypicalTurns:
    """The turns of good players at a table of this size."""
    return _turns_of_two(perfect) if players == 2 else _turns_at_table(perfect, players)


def _turns_of_two(perfect: OptimalPolicy) -> TypicalTurns:
    numbers, visited = np.concatenate(perfect.board.order.ordinary), visits(perfect, perfect)
    situations, often = perfect.board.situations(numbers), visited.in_all()[numbers]

    def offered(turns: Ints) -> Floats:
        times = visited.offers.read(numbers[turns], int(visited.offers.most.max()) + 1)
        return np.asarray(times / often[turns].reshape(-1, 1, 1))

    has_offers = visited.offers.table.size > 0
    return TypicalTurns(situations, situations, often, offered if has_offers else None)


def _turns_at_table(perfect: OptimalPolicy, players: int) -> TypicalTurns:
    """From games of `all-rivals` against itself, until someone is on the target."""
    policy, terms, rng = AllRivalsPolicy(perfect), perfect.terms, np.random.default_rng(0)
    tables = Situations.at(np.zeros((BATCH, players)), 0, 1, 1)
    endings = np.array([*THROWN_ENDINGS, BANK])
    met: list[Situations] = []
    offers_met = [np.zeros((BATCH, 2), np.int64)]
    most, hands = highest_total(perfect.rules), len(perfect.hands.dice)

    def as_chances(offer: Ints) -> Floats:
        """From each turn's offered total and hand. A total of 0 is no offer."""
        chances = np.zeros((len(offer), offer[:, 0].max() + 1, hands))
        chances[np.arange(len(offer)), *offer.T] = offer[:, 0] > 0
        return chances

    while len(tables) and len(met) < DEFAULT_MAX_TURNS:
        met.append(replace(tables, all_farkles=0 * tables.all_farkles))
        imagined = policy.imagined(met[-1])
        imagined.all_farkles[:, 0] = tables.farkles
        offered = as_chances(offers_met[-1]) if terms.has_offers else None
        walk = Walk(perfect, imagined, perfect.classes, most, offered=offered)
        by_hand = np.zeros((len(tables), most + 1, hands) if terms.has_offers else 0)
        for decisions in walk.decisions(None if terms.has_offers else perfect):
            if terms.has_offers:
                _add_banks(by_hand, decisions)
        chances = np.column_stack([walk.endings[:, THROWN_ENDINGS], walk.banked])
        drawn = (chances.cumsum(axis=1) < rng.random((len(tables), 1))).sum(axis=1)
        gain = np.maximum(drawn - len(THROWN_ENDINGS), 0)
        ending = endings[drawn - gain]
        outcome, tables = tables.hand_over(terms, ending, gain)
        goes_on = (outcome == GOES_ON) & ~tables.is_last_turn(terms)
        tables = tables.take(goes_on)
        if terms.has_offers:
            shares = by_hand[np.arange(len(gain)), gain].cumsum(axis=1)
            hand = (shares < shares[:, -1:] * rng.random((len(gain), 1))).sum(axis=1)
            offer = np.column_stack([gain, hand])[goes_on]
            offers_met.append(offer * may_take(terms, tables.scores[:, :1]))
    tables = Situations.joined(met)
    often, every = np.ones(len(tables)), np.concatenate(offers_met)
    turns = TypicalTurns(tables.against_the_leader(), policy.imagined(tables), often)
    return (
        turns._replace(offered=lambda some: as_chances(every[some])) if terms.has_offers else turns
    )


def _add_banks(banked: Floats, decisions: Decisions) -> None:
    """To the chances by [turn, total, hand]."""
    points, hand, stop = unpack(decisions.move)
    at = decisions.turn, np.minimum(decisions.total + points, banked.shape[1] - 1), hand
    np.add.at(banked, at, decisions.chance * stop * (points > 0))
