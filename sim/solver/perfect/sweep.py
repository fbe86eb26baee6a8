"""The sweep over a board that finds perfect play, for one player, two or three.

Each player plays for their own worth, and banks when indifferent. Where scores can fall, the sweep
is repeated until it changes nothing.

A fine leads to a situation that the sweep has yet to come to. Its *stand-in* is one that the sweep
has been through: the same lead, with both players a little further on. The two change alike, so in
a game of two, a fine is worth what it was plus the change in its stand-in. That halves the sweeps.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Floats, Ints, distinct_rows
from sim.base.errors import NotConverged
from sim.base.limits import cores, using_cores
from sim.base.progress import progress, waiting
from sim.best_turn.backward import Payoffs, space_for
from sim.best_turn.shared_pairs import paired_tree
from sim.best_turn.throw_tree import tree_of
from sim.kernels.share_queue import work_through
from sim.kernels.vectors import WIDTH
from sim.model.classes import Detail
from sim.model.course import Terms, after_turn
from sim.model.hands import hands_of
from sim.model.moves import FARKLE, THROWN_ENDINGS, WIPE
from sim.model.situations import Situations
from sim.rulebook.ruleset import Rules
from sim.solver.board import Board
from sim.solver.exactness import require_a_game
from sim.solver.outlook import NONE, Offers, Outlook, prizes_by_place
from sim.solver.perfect.settling import MOST_PLAYERS, SEARCH, Aim, Circles, Desk, Job, settle
from sim.solver.perfect.stages import Cutter, Stage

GROUP_TOLERANCE = 1e-12
SWEEP_TOLERANCE = 1e-10
_CHOICE_TOLERANCE = 1e-11
"""Where a gap is what the mover could gain by other choices."""
_MOST_STEPS, _MOST_STEPS_OF_THREE = 200, 12
_MOST_SWEEPS = 1000
_USUAL_SWEEPS_WITH_WIPES, _USUAL_SWEEPS_WITH_PENALTY = 7, 10
_REMEMBERED = 6
_SETTLED, _MAY_STALL = 1e-9, 1e-5
"""Mean changes of a sweep for three: one that ends the search, and one that may fail to fall."""

OneSweep = Callable[[Floats, float], float]
"""Updates a table in place, to a tolerance. Returns the residual that is left."""


class Solved(NamedTuple):
    """Perfect play on a board."""

    board: Board
    after: Floats
    """By [side to move, situation, channel]: the chance of the player who has just moved, and for
    three also that of the mover. With the same dice, one side stands for all."""
    offers: Offers
    residual: float
    sweeps: int

    def facing(self, side: int) -> Outlook:
        """What the turns of this side lead to."""
        return Outlook(self.after[(side + 1) % len(self.after)], self.offers)

    def win_chances(self, side: int, situations: Situations) -> Floats:
        """Everyone's chances by [turn, player], when this side is to start a turn afresh."""
        stored: Floats = self.after[side % len(self.after), self.board.number(situations)]
        if self.board.players == 1:
            return stored
        return np.roll(np.column_stack([stored, 1 - stored.sum(axis=1)]), -1, axis=1)


def to_win(players: int) -> Aim:
    """The aim of winning the game."""
    return Aim(prizes_by_place(players, max(1, players - 1)), 0.0, 0.0, 1.0)


def kinds_to_win(terms: Terms, situations: Situations) -> tuple[Ints, Ints]:
    """The situations that are alike to a mover who plays to win, as `distinct_rows` gives them.

    A turn that closes the game depends only on what it needs. Any other depends on everything.
    """
    closes, score = situations.closes_game(terms), situations.score
    lead = situations.stakes(terms)[0]
    to_goal = (terms.goal - score) * (terms.near_goal_differs & (lead < terms.goal))
    stakes = [-situations.useful_bank(terms), to_goal]
    for ending in FARKLE, WIPE:
        stakes.append(after_turn(terms, score, situations.farkles, ending, 0)[0] > lead)
    if situations.players > 2:  # who wins if the mover does not
        stakes.append(situations.scores[:, 1:].argmax(axis=1))
    *standings, seat, round = situations.flat_columns()
    everything = (column * ~closes for column in (round, seat, *standings))
    return distinct_rows(*(column * closes for column in stakes), *everything)


def offers_to_win(board: Board) -> Offers:
    """A blank table for the offers that a side which plays to win can get."""
    kinds = (
        kinds_to_win(board.terms, board.situations(board.listed))[1] if board.has_offers else None
    )
    return Offers.blank(board, max(1, board.players - 1), kinds, up_to_top=True)


class Sweep:
    """Finds perfect play on a board. `sides` have each player's dice, or once those of all."""

    has_victim = False

    def __init__(self, board: Board, sides: Sequence[Rules], detail: Detail, aim: Aim) -> None:
        require_a_game(
            *sides, *(side.with_dice(side.rival_kinds) for side in sides if board.players > 1)
        )
        self.board, self._sides, self._aim = board, len(sides), aim
        self.offers = self._next_offers = offers_to_win(board)
        order, nodes = board.order, tree_of(sides[0], detail).nodes
        first, which = kinds_to_win(board.terms, board.situations(order.closing))
        self._closing_as = order.closing[first][which]
        examples = np.union1d(order.closing[first], self.offers.one_of_each(order.closing))
        examples = examples[np.argsort(-board.exits["top"][examples], kind="stable")]
        cutter = Cutter(board, len(sides), nodes, self.has_victim)
        self._closing = cutter.stages([examples] if len(examples) else [], in_circles=False)
        self._last = cutter.stages(order.last, in_circles=False)
        self._ordinary = cutter.stages(order.ordinary, order.has_circles)
        self.work = sum(stage.work for stage in self._ordinary)
        """What `once` counts."""
        self._slopes = np.full((len(sides), board.size * order.has_circles), np.nan)
        self._before: Floats = np.empty((0, 0, 0))
        self._stand_ins: Ints = np.empty(0, np.int32)
        self._change = np.inf
        stages = [*self._closing, *self._last, *self._ordinary]
        turns = max(int(np.diff(stage.shares).max()) for stage in stages) // len(sides)
        self._desks = [
            [self._desk(side, detail, turns) for side in sides]
            for _ in range(max(stage.cores for stage in stages))
        ]

    def _desk(self, rules: Rules, detail: Detail, turns: int) -> Desk:
        board, hands = self.board, len(hands_of(rules).dice)
        top, channels = int(board.exits["top"].max()), self._aim.prizes.shape[1]
        carried = channels + (board.order.has_circles and board.players != 2)
        tree = (tree_of if carried > 1 else paired_tree)(rules, detail)
        columns = hands if board.has_offers or board.terms.near_goal_differs else 1
        payoffs = Payoffs(
            np.zeros((turns, top + 1, columns, carried)),
            np.zeros(turns, np.int64),
            np.zeros((turns, len(THROWN_ENDINGS), carried)),
        )
        found, checked = (np.empty((turns, 1, hands, count)) for count in (carried, 1))
        rolls = np.empty((WIDTH * board.has_offers, top + 1, hands, channels))
        space, chosen = space_for(tree, top, carried), np.empty(turns, np.int64)
        return Desk(tree, hands_of(rules), payoffs, space, chosen, found, checked, rolls)

    def solve(self, task: str) -> Solved:
        """Perfect play, as closely as the board allows. `task` is shown with the progress."""
        board, sides = self.board, self._sides + self.has_victim
        table = np.full((sides, board.size, self._aim.prizes.shape[1]), 1 / board.players)
        usual = _USUAL_SWEEPS_WITH_PENALTY if board.terms.penalty else _USUAL_SWEEPS_WITH_WIPES
        usual *= 2 if board.terms.penalty and board.players > 2 else 1  # which have no stand-ins
        expected = self.work * (usual if board.leads_back else 1)
        expected += sum(stage.work for stage in [*self._closing, *self._last])
        # The cores are counted once, since that takes as long as solving a group.
        with using_cores(cores()), progress(task, expected, "totals") as advance:
            self._solve_last_turns(table, advance)
            once = partial(self.once, advance=advance)
            if not board.leads_back:
                return Solved(board, table, self.offers, once(table, GROUP_TOLERANCE), 1)
            if board.players > 2:
                table, residual, sweeps = _until_stalled(once, table)
            else:
                self._stand_ins = _stand_ins(board)
                table, residual, sweeps = _until_settled(once, table)
            return Solved(board, table, self.offers, residual, sweeps)

    def _solve_last_turns(self, table: Floats, advance: Callable[[int], object]) -> None:
        self._through(self._closing, table, GROUP_TOLERANCE, advance)
        choosers = table[: self._sides]
        choosers[:, self.board.order.closing] = choosers[:, self._closing_as]
        self._through(self._last, table, GROUP_TOLERANCE, advance)

    def once(
        self, table: Floats, tolerance: float, advance: Callable[[int], object] = int
    ) -> float:
        """Solve each ordinary turn for what the table says of those that it leads to."""
        if not len(self._stand_ins):
            return self._through(self._ordinary, table, tolerance, advance)
        self._before = table.copy()
        residual = self._through(self._ordinary, table, tolerance, advance)
        last_change, self._change = self._change, float(abs(table - self._before).mean())
        if self._change > last_change / 2:  # where players mostly fall back, stand-ins mislead
            self._stand_ins = self._stand_ins[:0]
        return residual

    def _through(
        self, stages: list[Stage], table: Floats, tolerance: float, advance: Callable[[int], object]
    ) -> float:
        residual = 0.0
        for stage in stages:
            searches = np.zeros(max(len(stage.turns), len(stage.onward)), SEARCH)
            residual = max(residual, self._solve_stage(table, stage, searches, tolerance))
            advance(stage.work)
        return residual

    def _solve_stage(self, table: Floats, stage: Stage, searches: Array, tolerance: float) -> float:
        """Write a stage into the table. Returns the largest gap that is left."""
        board, players = self.board, self.board.players
        if players != 2:
            tolerance = max(tolerance, _CHOICE_TOLERANCE) if players == 1 else _CHOICE_TOLERANCE
        fixed = board.digits, board.exits, self._aim.prizes, self._sides
        tables = table, self._slopes, self._before, self._stand_ins
        most_steps = _MOST_STEPS_OF_THREE if players == 3 else _MOST_STEPS
        circles = Circles(searches, stage.onward, players, *self._aim[1:], tolerance)
        job = Job(*fixed, *tables, self._next_offers, self.offers, stage, circles, most_steps)
        # Always as many desks, so that the kernel is compiled once.
        desks: Any = (
            tuple((own * MOST_PLAYERS)[:MOST_PLAYERS]) for own in self._desks[: stage.cores]
        )
        work_through(stage.groups[-1], stage.groups[1], [partial(settle, job, d) for d in desks])
        gap = float(searches["gap"].max())
        if players == 2 and gap > tolerance:
            raise NotConverged(gap)
        return gap if players == 2 else max(gap, tolerance)


def _stand_ins(board: Board) -> Ints:
    """By situation of a game of two: the stand-in for where its fine leads, or `NONE`."""
    terms, stand_ins = board.terms, np.full(board.size, NONE, np.int32)
    if not (terms.penalty and board.players == 2):
        return stand_ins[:0]
    turns = np.concatenate(board.order.ordinary)
    turns = turns[board.situations(turns).farkles == terms.farkle_counts - 1]
    fined = board.situations(board.after_farkle(turns))
    # Between them, the players make up for the fine and the count that it clears, and gain a step.
    lost = board.situations(turns).score - fined.rival + terms.farkle_counts
    to_mover = np.minimum(lost // 2, terms.goal - 1 - fined.score)
    further = replace(fined, scores=fined.scores + np.column_stack([to_mover, lost - to_mover]))
    goes_on = further.scores.max(axis=1) < terms.goal
    stand_ins[turns[goes_on]] = board.number(further.take(goes_on))
    return stand_ins


def _until_settled(once: OneSweep, table: Floats) -> tuple[Floats, float, int]:
    """Repeat a sweep with Anderson mixing. Returns the table, the residual and the count."""
    results: deque[Floats] = deque(maxlen=_REMEMBERED)
    changes: deque[Floats] = deque(maxlen=_REMEMBERED)
    residual = 1.0
    for sweeps in range(1, _MOST_SWEEPS + 1):
        result = table.copy()
        so_far = f", at {residual:.0e} of {SWEEP_TOLERANCE:.0e}" if sweeps > 1 else ""
        with waiting(f"sweep {sweeps} over all scores{so_far}"):
            within = once(result, max(GROUP_TOLERANCE, residual / 1000))
        results.append(result.ravel())
        changes.append((result - table).ravel())
        residual = max(within, float(abs(changes[-1]).max()))
        if residual < SWEEP_TOLERANCE:
            return result, residual, sweeps
        table = np.clip(_mixed(np.array(results), np.array(changes)), 0, 1).reshape(table.shape)
    raise NotConverged(residual)


def _mixed(results: Floats, changes: Floats) -> Floats:
    """The blend of recent sweeps whose changes cancel best. `einsum` keeps to one thread."""
    steps = np.diff(changes, axis=0)
    sizes = np.sqrt(np.einsum("ij,ij->i", steps, steps)) + 1e-300
    steps /= sizes[:, np.newaxis]
    overlap, aim = np.einsum("ij,kj->ik", steps, steps), np.einsum("ij,j->i", steps, changes[-1])
    weights = np.linalg.lstsq(overlap, aim, rcond=1e-10)[0] / sizes if len(steps) else sizes
    return np.asarray(results[-1] - np.einsum("i,ij->j", weights, np.diff(results, axis=0)))


def _until_stalled(once: OneSweep, table: Floats) -> tuple[Floats, float, int]:
    """Repeat a sweep for three, where some choices never settle, until the change stops falling."""
    change = np.inf
    for sweeps in range(1, _MOST_SWEEPS + 1):
        moved = table.copy()
        with waiting(f"sweep {sweeps} over all scores"):
            within = once(table, GROUP_TOLERANCE)
        np.abs(np.subtract(moved, table, out=moved), out=moved)
        last_change, change = change, float(moved.sum() / max(1, np.count_nonzero(moved)))
        if change < _SETTLED or _MAY_STALL > change > 0.95 * last_change:
            return table, within + float(moved[..., 0].max()), sweeps
    raise NotConverged(change)
