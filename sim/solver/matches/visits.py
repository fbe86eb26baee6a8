"""How often a game of two comes to each situation: the chain, followed forwards."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Floats, Ints, frozen
from sim.base.errors import NotConverged
from sim.base.progress import counted, progress
from sim.base.threads import in_order
from sim.kernels.jit import inline, lean_kernel
from sim.model.hands import FRESH
from sim.model.moves import FARKLE_COLUMN, THROWN_ENDINGS
from sim.policy.policy import Policy
from sim.solver.board import Board, Digits, after_bank
from sim.solver.exactness import board_between
from sim.solver.matches.sides import FollowedSide, results_on
from sim.solver.outlook import NONE, Offers, Outlook, row_of
from sim.solver.turns import following
from sim.solver.turns.results import TurnResults

_TOLERANCE = 1e-13
_MOST_SWEEPS = 10_000


def visits(one: Policy, other: Policy) -> Outlook:
    """How often a game brings the first policy to each situation, with seats balanced.

    One of the two must be sure to finish, as perfect play is.
    """
    board = board_between([one, other])
    order = board.order
    arriving, seen = (
        np.zeros((2, board.size, 1)),
        Outlook(np.zeros((board.size, 1)), Offers.blank(board, 1)),
    )
    arriving[:, board.opening()] = 0.5
    flow: Callable[[], None]
    if board.has_offers:
        outlooks = [Outlook(each, Offers.blank(board, 1)) for each in arriving]
        sides = FollowedSide(one, board), FollowedSide(other, board)
        flow = partial(_flow_with_offers, board, sides, outlooks, seen)
    else:
        turns = frozen(np.concatenate([order.closing[:0], *order.ordinary])[::-1])
        results = results_on(board, one), results_on(board, other)
        fixed = board.digits, board.exits, results, turns, order.has_circles
        flow = partial(_flow, *fixed, arriving[..., 0], seen.fresh[:, 0])
    with progress(f"finding where {one.name} gets to", None, "sweeps") as advance:
        for _ in range(_MOST_SWEEPS):
            flow()
            seen.fresh[order.closing] += arriving[0, order.closing]
            arriving[:, order.closing] = 0
            if arriving.sum() < _TOLERANCE:
                return seen
            advance(1)
    raise NotConverged(float(arriving.sum()))


@lean_kernel
def _flow(
    digits: Digits,
    exits: Array,
    results: tuple[TurnResults, TurnResults],
    turns: Ints,
    in_circles: bool,
    arriving: Floats,
    seen: Floats,
) -> None:
    """Pass on all that arrives at each side's turns, and add the first side's to `seen`."""
    for number in turns:
        partner = exits[number].thrown[FARKLE_COLUMN] if in_circles else number
        ours, theirs = arriving[0, number], arriving[1, partner]
        if ours or theirs:
            arriving[0, number] = arriving[1, partner] = 0.0
            we_stay = _chance_of_staying(exits[number], results[0], number) * in_circles
            they_stay = _chance_of_staying(exits[partner], results[1], partner) * in_circles
            ours = (ours + they_stay * theirs) / (1 - we_stay * they_stay)
            theirs += we_stay * ours
            seen[number] += ours
            _pass_on(digits, exits[number], results[0], number, in_circles, ours, arriving[1])
            _pass_on(digits, exits[partner], results[1], partner, in_circles, theirs, arriving[0])


@inline
def _chance_of_staying(exits: Any, results: TurnResults, number: Any) -> float:
    """One less the chances of all other endings, as the chain counts it."""
    kind, leaves = results.kind[number], 0.0
    for place in range(results.first[kind], results.first[kind + 1]):
        leaves += results.banked[place]
    for column in range(len(THROWN_ENDINGS)):
        if exits.thrown[column] != exits.thrown[FARKLE_COLUMN]:
            leaves += results.endings[kind, column]
    return 1 - leaves


@inline
def _pass_on(
    digits: Digits,
    exits: Any,
    results: TurnResults,
    number: Any,
    in_circles: bool,
    often: float,
    arriving: Floats,
) -> None:
    """Pass a turn's visits on to the situations that follow it, apart from staying."""
    kind = results.kind[number]
    least = results.least_gain[kind] - results.first[kind]
    for place in range(results.first[kind], results.first[kind + 1]):
        reached = after_bank(digits, exits, least + place)
        if reached >= 0:
            arriving[reached] += often * results.banked[place]
    for column in range(len(THROWN_ENDINGS)):
        reached = exits.thrown[column]
        if reached >= 0 and not (in_circles and reached == exits.thrown[FARKLE_COLUMN]):
            arriving[reached] += often * results.endings[kind, column]


class _Ended(NamedTuple):
    """How often some turns end each way."""

    banked: Floats
    """By [turn, total, hand]."""
    thrown: Floats
    """By [turn, each of `THROWN_ENDINGS`]."""


def _flow_with_offers(
    board: Board, sides: tuple[FollowedSide, FollowedSide], arriving: list[Outlook], seen: Outlook
) -> None:
    """As `_flow`, where a turn that takes an offer ends in other ways than a fresh one."""
    in_circles = board.order.has_circles
    batches = [each for group in reversed(board.order.ordinary) for each in sides[0].batches(group)]
    for batch in counted("following the offers", batches, "batches"):
        numbers = batch, board.after_farkle(batch) if in_circles else batch
        stays = [board.staying(each, in_circles) for each in numbers]
        each_side = zip(sides, numbers, arriving, strict=True)
        taking, fresh, often = zip(*in_order(lambda each: _ends(*each), each_side), strict=True)
        back, stay = (
            [(each.thrown * mask).sum(axis=1) for each, mask in zip(kind, stays, strict=True)]
            for kind in (taking, fresh)
        )
        ours = (often[0] + back[1] + stay[1] * (often[1] + back[0])) / (1 - stay[0] * stay[1])
        started = ours, often[1] + back[0] + stay[0] * ours
        seen.fresh[batch, 0] += ours - (often[0] - arriving[0].fresh[batch, 0])
        for side in range(2):
            arriving[side].fresh[numbers[side]] = 0
        for side, times in enumerate(started):
            banked = taking[side].banked + times.reshape(-1, 1, 1) * fresh[side].banked
            thrown = taking[side].thrown + times.reshape(-1, 1) * fresh[side].thrown
            ended, exits = _Ended(banked, thrown * ~stays[side]), board.exits[numbers[side]]
            _pass_offers_on(board.digits, exits, ended, arriving[1 - side])
    seen.offers.table[:] += arriving[0].offers.table
    for each in arriving:
        each.offers.table[:] = 0


def _ends(side: FollowedSide, numbers: Ints, arriving: Outlook) -> tuple[_Ended, _Ended, Floats]:
    """How the turns that take an offer end, how one fresh turn does, and how many are fresh."""
    moves = side.moves(numbers)
    offered = arriving.offers.read(numbers, moves.takes.shape[1])
    taken, once = offered * moves.takes, np.zeros_like(offered)
    once[:, 0, FRESH] = 1
    taking, fresh = (_Ended(*following.endings_of(moves, s)) for s in (taken, once))
    return taking, fresh, arriving.fresh[numbers, 0] + (offered - taken).sum(axis=(1, 2))


@lean_kernel
def _pass_offers_on(digits: Digits, exits: Array, ended: _Ended, arriving: Outlook) -> None:
    for turn in range(len(exits)):
        for total in range(ended.banked.shape[1]):
            reached = after_bank(digits, exits[turn], total)
            row = row_of(arriving.offers, reached, total)
            for hand in range(ended.banked.shape[2]):
                if row != NONE:
                    arriving.offers.table[row, hand, 0] += ended.banked[turn, total, hand]
                elif reached >= 0:
                    arriving.fresh[reached, 0] += ended.banked[turn, total, hand]
        for column in range(len(THROWN_ENDINGS)):
            reached = exits[turn].thrown[column]
            if reached >= 0:
                arriving.fresh[reached, 0] += ended.thrown[turn, column]
