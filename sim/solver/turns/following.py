"""A policy's turns, followed from every total and hand that they can start on.

A turn that always starts afresh comes down to the chances of its endings, as in `results.py`. One
that may start on any offer does not. So its moves are written out, and passed over either way.
"""

from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Bools, Floats, Ints, frozen, runs
from sim.best_turn.backward import Payoffs
from sim.best_turn.cutoffs import reach, top_total
from sim.kernels.jit import inline, kernel, lean_kernel
from sim.model.classes import Classes, classes_of
from sim.model.course import terms_of
from sim.model.hands import FRESH
from sim.model.moves import ASK, FIRST_KEEP, STOP, THROWN_ENDINGS, unpack
from sim.model.situations import Situations
from sim.policy.chance import Mix
from sim.policy.policy import Policy, Questions
from sim.rulebook.playable import totals_by_hand
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.solver.turns.branches import (
    ENDINGS,
    Bounds,
    Branches,
    KnownBranches,
    Play,
    key_of,
    merge_throws,
    slot_for,
)
from sim.solver.turns.forward import bounds, chances_of_taking, play_of
from sim.solver.turns.walking import NEGLIGIBLE

_PAST_THE_WIN = 1e-10
"""A policy that gets no help is followed until it has gone on past a win this rarely at most."""
_MOST_ROUNDS = 100_000


class Moves(NamedTuple):
    """The branches of some turns. The top total of each turn serves all above it."""

    spans: Ints
    """By [turn, total, hand]: where its branches start and end. Many share theirs."""
    move: Ints
    chance: Floats
    """These two are by branch."""
    top: Ints
    takes: Floats
    """By [turn, total, hand]: the chance that such an offer is taken."""


def last_totals(policy: Policy, situations: Situations) -> Ints:
    """The total as at which each turn is played from there on."""
    goes_on = policy.may_go_astray and policy.sees_past_top and not policy.terms.exact
    return top_total(policy.rules, situations) + (
        reach(policy.rules, _PAST_THE_WIN) if goes_on else 0
    )


def moves_in(
    policy: Policy, situations: Situations, largest_offer: Ints, known: KnownBranches
) -> Moves:
    """The moves as the engine makes them, and the answers to offers of up to these totals.

    A series of calls shares `known`, which no walk may use.
    """
    last = last_totals(policy, situations)
    # Most policies bank a win, and then the far more totals past it need not be asked about.
    near = np.clip(largest_offer, top_total(policy.rules, situations), last)
    moves, throws_past_top = _moves_up_to(near, policy, situations, largest_offer, known)
    if throws_past_top and (near < last).any():
        return _moves_up_to(last, policy, situations, largest_offer, known)[0]
    return moves


def _moves_up_to(
    top: Ints, policy: Policy, situations: Situations, largest_offer: Ints, so_far: KnownBranches
) -> tuple[Moves, bool]:
    """The moves as far as these tops, and whether any of them throws on past its top."""
    classes, top = classes_of(policy.rules, policy.detail_with_slips), frozen(top, np.int64)
    totals = int(max(top.max(), largest_offer.max())) + 1
    occurs = _occurring(policy.rules, 1 << totals.bit_length())[:totals]
    play, limits = play_of(policy, situations, classes), bounds(policy, situations)
    spans = np.zeros((len(top), *occurs.shape, 2), np.uint32)
    asks, ring = np.zeros(spans.shape[:3], bool), int(classes.keeps.points.max()) + 1
    for attempt in count():
        known = so_far.lasting(classes, play, int((top + 1).sum()), attempt)
        forgotten = known.used[2]
        goes_past = _look_up(classes, play, limits, top, frozen(occurs), ring, known, spans, asks)
        if known.used[2] == forgotten:  # so that all the spans still hold
            break
    choices, chance = known.choices[: known.used[1]], known.leads["chance"][: known.used[1]]
    takes, total = np.zeros(asks.shape), np.arange(totals)[:, np.newaxis]
    offers = np.nonzero(occurs & (total > 0) & (total <= largest_offer.reshape(-1, 1, 1)))
    takes[offers] = chances_of_taking(policy, situations, *offers)
    moves = Moves(spans, choices["move"].copy(), chance.copy(), top, takes)
    if not asks.any():
        return moves, goes_past
    throws = classes.example.take(choices["number"], mode="clip")
    moves, answers_go_past = _answered(moves, asks, throws, policy, situations, limits.useful)
    return moves, goes_past or answers_go_past


def _answered(
    moves: Moves, asks: Bools, throws: Ints, policy: Policy, situations: Situations, useful: Ints
) -> tuple[Moves, bool]:
    """Give each position that `asks` branches of its own, with the policy's answers.

    `throws` are by branch. Also returns whether any answer throws on past its turn's top.
    """
    (turn, total, _), (start, end) = np.nonzero(asks), moves.spans[asks].T.astype(np.int64)
    position, branch = runs(start, end - start)
    turn, total, is_asked = turn[position], total[position], moves.move[branch] == ASK
    asked, known = np.flatnonzero(is_asked), np.flatnonzero(~is_asked)
    mix = policy.mix(Questions(situations.take(turn[asked]), total[asked], throws[branch[asked]]))
    points, at = unpack(mix.move)[0], asked[mix.question]
    mix.move[total[at] + points < useful[turn[at]]] &= ~STOP
    goes_past = (mix.move & STOP == 0) & (total[at] + points > moves.top[turn[at]])
    old, move, share = Mix.joined((asked, mix), (known, Mix.sure(moves.move[branch[known]])))
    ends = len(moves.move) + np.searchsorted(position[old], np.arange(len(start) + 1))
    moves.spans[asks] = np.column_stack([ends[:-1], ends[1:]])
    chance = np.append(moves.chance, moves.chance[branch[old]] * share)
    return moves._replace(move=np.append(moves.move, move), chance=chance), bool(goes_past.any())


@lru_cache(maxsize=16)
def _occurring(rules: Rules, totals: int) -> Bools:
    """By [total, hand]: the positions that a turn can reach, so that no other is asked about."""
    by_hand = totals_by_hand(scorer(rules), terms_of(rules).step, totals - 1).values()
    occurs: Bools = np.array([list(f"{bits:0{totals}b}"[::-1]) for bits in by_hand]).T == "1"
    occurs[0, FRESH] = True
    return occurs


@lean_kernel
def _look_up(
    classes: Classes,
    play: Play,
    limits: Bounds,
    top: Ints,
    occurs: Bools,
    ring: int,
    known: Branches,
    spans: Ints,
    asks: Bools,
) -> bool:
    """Find the branches of every position, and mark those that have something to ask.

    Returns whether any branch throws on past its turn's top.
    """
    goes_past = False
    for turn in range(uint64(len(top))):
        for total in range(top[turn] + 1):
            slot = slot_for(known, key_of(play, limits, turn, total, ring), play.most_branches)
            for hand in range(occurs.shape[1]):
                if not occurs[total, hand] and total < top[turn]:
                    continue
                span = known.spans[slot, hand]
                if not span.end:
                    merge_throws(classes, (play, play), known, slot, hand, ring)
                spans[turn, total, hand, 0], spans[turn, total, hand, 1] = span.start, span.end
                asks[turn, total, hand] = span.asks
                goes_past |= total + span.furthest > top[turn]
    return goes_past


@inline
def _branches(moves: Moves, turn: Any, total: int, hand: int) -> Any:
    return range(
        uint64(moves.spans[turn, total, hand, 0]), uint64(moves.spans[turn, total, hand, 1])
    )


@inline
def _cells(moves: Moves, turn: Any, total: int, branch: Any) -> tuple[Any, Any, int, Any]:
    """Where a branch leads: its total, its hand, the ending if it was thrown, and any stop."""
    points, hand, stop = unpack(moves.move[branch])
    thrown = hand if points == 0 else 0  # the endings are odd numbers, which read as hands 1 to 3
    return uint64(min(total + points, moves.top[turn])), uint64(hand), thrown, stop


def values_of(moves: Moves, payoffs: Payoffs) -> Floats:
    """The worth of throwing, by [turn, total, hand, channel], for up to four channels."""
    _, totals, hands = moves.takes.shape
    roll = np.empty((*moves.takes.shape, payoffs.bank.shape[3]))
    _carry(moves, payoffs.bank, payoffs.endings, np.zeros((totals, ENDINGS + 2 * hands, 4)), roll)
    return roll


@lean_kernel
def _carry(moves: Moves, bank: Floats, endings: Floats, worths: Floats, roll: Floats) -> None:
    """Fill in `roll`. `worths` is room for one turn, by [total, `_place` of a move, channel]."""
    turns, totals, hands, channels = roll.shape
    for turn in range(uint64(turns)):
        top = moves.top[turn]
        for total in range(top, -1, -1):
            here = worths[total]
            for channel in range(uint64(channels)):
                for kind in range(len(THROWN_ENDINGS)):
                    here[THROWN_ENDINGS[kind], channel] = endings[turn, kind, channel]
                for hand in range(hands):
                    here[uint64(ENDINGS + 2 * hand), channel] = 0.0
                    here[uint64(ENDINGS + 2 * hand + STOP), channel] = bank[
                        turn, total, hand, channel
                    ]
            for _ in range(_MOST_ROUNDS if total == top else 1):  # the top leads back to itself
                change = 0.0
                for hand in range(hands):
                    a = b = c = d = 0.0
                    for branch in _branches(moves, turn, total, hand):
                        move, chance = moves.move[branch], moves.chance[branch]
                        worth = worths[uint64(min(total + unpack(move)[0], top)), _place(move)]
                        a, b = a + chance * worth[0], b + chance * worth[1]
                        c, d = c + chance * worth[2], d + chance * worth[3]
                    own = here[uint64(ENDINGS + 2 * hand)]
                    change += abs(a - own[0]) + abs(b - own[1]) + abs(c - own[2]) + abs(d - own[3])
                    own[0], own[1], own[2], own[3] = a, b, c, d
                if change < NEGLIGIBLE:
                    break
        for total in range(uint64(totals)):
            served = worths[min(total, uint64(top))]
            for hand in range(hands):
                for channel in range(uint64(channels)):
                    roll[turn, total, hand, channel] = served[uint64(ENDINGS + 2 * hand), channel]


@inline
def _place(move: Any) -> Any:
    """An ending stands at its own number. After those come each hand's throw and its bank."""
    return uint64((move & FIRST_KEEP - 1) + ENDINGS * (move >= FIRST_KEEP))


@kernel
def endings_of(moves: Moves, starts: Floats) -> tuple[Floats, Floats]:
    """How often turns end each way, if they start so often by [turn, total, hand].

    The banks are by [turn, total, hand] too, and the rest by [turn, each of `THROWN_ENDINGS`].
    """
    going, banked = np.zeros(starts.shape), np.zeros(starts.shape)
    endings = np.zeros((len(starts), len(THROWN_ENDINGS)))
    for turn, total, hand in np.ndindex(starts.shape):
        going[turn, min(total, moves.top[turn]), hand] += starts[turn, total, hand]
    for turn in range(len(starts)):
        total = 0
        while total < moves.top[turn] or going[turn, total].sum() > NEGLIGIBLE:
            for hand in range(starts.shape[2]):
                often, going[turn, total, hand] = going[turn, total, hand], 0.0
                if often == 0:
                    continue
                for branch in _branches(moves, turn, total, hand):
                    after, left, thrown, stop = _cells(moves, turn, total, branch)
                    if thrown:
                        endings[turn, thrown - 1] += often * moves.chance[branch]
                    elif stop:
                        banked[turn, after, left] += often * moves.chance[branch]
                    else:
                        going[turn, after, left] += often * moves.chance[branch]
            total = min(total + 1, moves.top[turn])
    return banked, endings
