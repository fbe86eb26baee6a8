"""Solving the turns of a stage, for one chooser or for two with different dice."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Bools, Floats, Ints
from sim.base.errors import NotConverged
from sim.best_turn.backward import Payoffs, Space, keeps_its_worth, solve_turns, space_for
from sim.best_turn.throw_tree import ThrowTree
from sim.kernels.jit import inline, lean_kernel
from sim.kernels.share_queue import finish, open_up_to, take, work_through
from sim.kernels.vectors import WIDTH
from sim.model.hands import FRESH, Hands, hands_of
from sim.model.moves import THROWN_ENDINGS
from sim.solver.duel.board import Board, situation_at, staying
from sim.solver.duel.chooser import Chooser
from sim.solver.duel.endings import TO_WIN, Outlook, fill_turn
from sim.solver.duel.farkle_cycle import SEARCH, Line, guess, step
from sim.solver.duel.offers import NONE, Offers, write_choice
from sim.solver.duel.stages import Stage

_MOST_STEPS = 200


class _Desk(NamedTuple):
    """What one core needs for one side. From `payoffs` on, it is that core's own."""

    tree: ThrowTree
    hands: Hands
    least: Ints
    top: Ints
    slopes: Floats
    """These three are by situation, and all cores share them."""
    payoffs: Payoffs
    space: Space
    chosen: Ints
    found: Floats
    rolls: Floats
    """As `found`, but on every total, and for one row of turns."""


class _Job(NamedTuple):
    board: Board
    stays: Bools
    """By [situation, each of `THROWN_ENDINGS`]. Empty where there are no partners."""
    offers: Offers
    has_victim: bool
    stage: Stage
    searches: Any
    """By [side, place in the stage]."""
    replies: Floats
    tolerance: float


class Settler:
    def __init__(
        self,
        choosers: Sequence[Chooser],
        stages: list[Stage],
        offers: Offers,
        *,
        has_victim: bool = False,
    ) -> None:
        """A victim plays the other side, and the same whatever the chooser does.

        `offers` get the chooser's chance with each offer if there is one, and else its rival's.
        """
        self._board = board = choosers[0].board
        self._offers, self._has_victim = offers, has_victim
        paired = np.arange(len(board.partner) * board.has_partners)
        self._stays = np.ascontiguousarray(staying(board, paired))
        slopes = np.full((len(choosers), len(paired)), np.nan)
        turns = max(int(np.diff(stage.shares).max()) for stage in stages)
        self._desks = [
            [_desk(*side, turns) for side in zip(choosers, slopes, strict=True)]
            for _ in range(max(stage.cores for stage in stages))
        ]

    def settle(
        self, afters: Sequence[Outlook], stage: Stage, tolerance: float, replies: Line | None = None
    ) -> tuple[Floats, float]:
        """Update each chooser's `after`, unless a victim's turns have to be worked out for that.

        `replies` are the lines of the victim's turns that are partners to these. Returns the first
        chooser's worth of the turns, and the size of the last step.
        """
        searches = np.zeros((len(afters), len(stage.turns)), SEARCH)
        lines = np.empty((2, 0)) if replies is None else np.array(replies)
        fixed = self._board, self._stays, self._offers, self._has_victim
        job = _Job(*fixed, stage, searches, lines, tolerance)
        # Always two sides, so that the kernel is compiled once.
        workers = [
            partial(_settle, job, (afters[0], afters[-1]), (desks[0], desks[-1]))
            for desks in self._desks[: stage.cores]
        ]
        work_through(stage.groups[-1], stage.groups[1], workers)
        if (gap := float(searches["gap"].max())) > tolerance:
            raise NotConverged(gap)
        first = searches[0]
        return first["found"] + first["slope"] * (first["farkle"] - first["tried"]), gap


def _desk(chooser: Chooser, slopes: Floats, turns: int) -> _Desk:
    tree, hands, terms = chooser.tree, hands_of(chooser.rules), chooser.board.terms
    top = int(chooser.top[chooser.board.order].max())
    columns = len(hands.dice) if terms.has_offers or terms.near_goal_differs else 1
    payoffs = Payoffs(
        np.zeros((turns, top + 1, columns, 1)),
        np.zeros(turns, np.int64),
        np.zeros((turns, len(THROWN_ENDINGS), 1)),
    )
    found = np.empty((turns, 1, len(hands.dice), 1))
    rolls = np.empty((WIDTH * terms.has_offers, top + 1, len(hands.dice), 1))
    own = payoffs, space_for(tree, top), np.empty(turns, np.int64), found, rolls
    return _Desk(tree, hands, chooser.least, chooser.top, slopes, *own)


@lean_kernel
def _settle(
    job: _Job, afters: tuple[Outlook, Outlook], desks: tuple[_Desk, _Desk], queue: Ints
) -> int:
    """Solve shares for as long as the queue has any."""
    stage, sides, group = job.stage, len(job.searches), 0
    while True:
        share = take(queue)
        if share < 0:
            return share
        start, end = stage.shares[share], stage.shares[share + 1]
        for side in range(sides):
            _set_up(job, afters[side], desks[side], job.searches[side], start, end)
        for _ in range(_MOST_STEPS):
            for side in range(sides):
                _solve_moved(job, desks[side], job.searches[side], start, end)
            if not len(job.stays):
                break
            if step(job.searches, start, end, job.replies, job.tolerance) <= job.tolerance:
                break
        if job.board.terms.has_offers:  # which never go with different dice
            _write_offers(job, desks[0], job.searches[0], start, end)
        if finish(queue):
            while stage.groups[group + 1] <= share:
                group += 1
            for side in range(sides):
                _write_group(job, afters[side].fresh, desks[side].slopes, side, group)
            open_up_to(queue, stage.groups[min(group + 2, len(stage.groups) - 1)])


@inline
def _set_up(job: _Job, after: Outlook, desk: _Desk, searches: Any, start: int, end: int) -> None:
    """Put a share's payoffs on the desk. A pass reads none above a turn's top."""
    board, terms, payoffs = job.board, job.board.terms, desk.payoffs
    for lane in range(end - start):
        turn, search = job.stage.turns[start + lane], searches[start + lane]
        here, payoffs.top[lane] = situation_at(board.situations, turn), desk.top[turn]
        bank, endings = payoffs.bank[lane, : desk.top[turn] + 1, :, 0], payoffs.endings[lane, :, 0]
        fill_turn(terms, board.rivals, after, here, desk.least[turn], TO_WIN, bank, endings)
        for total in range(len(bank) * terms.near_goal_differs):
            for hand in range(bank.shape[1] - 1, -1, -1):  # the first may stand for all
                is_kept = keeps_its_worth(terms, desk.hands, here[0], total, hand)
                bank[total, hand] = bank[total, hand * terms.has_offers] if is_kept else -np.inf
        if len(job.stays):
            search.tried = search.gap = np.inf
            guess(board, after.fresh, desk.slopes, turn, search)


@inline
def _solve_moved(job: _Job, desk: _Desk, searches: Any, start: int, end: int) -> None:
    """A pass over the turns whose worth after a farkle has moved, or that have no partner."""
    count = 0
    for lane in range(end - start):
        if searches[start + lane].gap > job.tolerance or not len(job.stays):
            desk.chosen[count], count = lane, count + 1
    _pass_over(job, desk, searches, start, desk.chosen[:count], desk.found)
    for place in range(count):
        searches[start + desk.chosen[place]].found = desk.found[place, 0, FRESH, 0]


@inline
def _write_offers(job: _Job, desk: _Desk, searches: Any, start: int, end: int) -> None:
    """One more pass over a settled share, for the worth of starting on each total."""
    turns, count = job.stage.turns, 0
    for lane in range(end - start):
        if job.offers.kind[turns[start + lane]] != NONE:
            desk.chosen[count], count = lane, count + 1
    for first in range(0, count, WIDTH):
        lanes = desk.chosen[first : min(first + WIDTH, count)]
        _pass_over(job, desk, searches, start, lanes, desk.rolls)
        for place, lane in enumerate(lanes):
            write_choice(job.offers, turns[start + lane], desk.rolls[place], not job.has_victim)


@inline
def _pass_over(
    job: _Job, desk: _Desk, searches: Any, start: int, lanes: Ints, found: Floats
) -> None:
    """Solve these turns of a share, each with its latest worth after a farkle."""
    for lane in lanes:
        for kind in range(len(THROWN_ENDINGS)):
            if len(job.stays) and job.stays[job.stage.turns[start + lane], kind]:
                desk.payoffs.endings[lane, kind, 0] = searches[start + lane].farkle
    may_go_on = start >= 0  # a literal would compile the pass twice
    solve_turns(desk.tree, desk.payoffs, desk.space, lanes, may_go_on, found)


@inline
def _write_group(job: _Job, after: Floats, slopes: Floats, side: int, group: int) -> None:
    """Only once all of it is solved: where scores fall, one of its turns may lead to another."""
    stage, searches = job.stage, job.searches
    for place in range(stage.shares[stage.groups[group]], stage.shares[stage.groups[group + 1]]):
        turn, search = stage.turns[place], searches[side, place]
        if len(job.stays):
            after[job.board.partner[turn]], slopes[turn] = search.farkle, search.slope
        elif not job.has_victim:
            after[turn] = 1 - searches[len(searches) - 1 - side, place].found
