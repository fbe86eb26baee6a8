"""Moves that are left to chance: their chances for exact methods, and draws for the engine.

Each decision has its *luck*, a word that follows from the seed and from how many throws the game
has had. So the same seed gives the same moves wherever a game is played, and the same dice whatever
the bots draw.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Floats, Ints, frozen
from sim.kernels.jit import inline, kernel
from sim.kernels.rolling import CHOOSING, share
from sim.model.classes import Classes
from sim.model.course import Terms, may_bank, room
from sim.model.moves import DECLINE, STOP, TAKE, pack


class Mix(NamedTuple):
    """Packed moves with their chances: one or more for each question, in the questions' order."""

    question: Ints
    move: Ints
    chance: Floats

    @classmethod
    def sure(cls, moves: Ints) -> "Mix":
        """One certain move for each question."""
        return cls(np.arange(len(moves)), moves, np.ones(len(moves)))

    @classmethod
    def of_rows(cls, moves: Ints, chances: Floats) -> "Mix":
        """From moves and chances by [question, option]. Options with no chance are left out."""
        question, option = np.nonzero(chances)
        return cls(question, moves[question, option], chances[question, option])

    @classmethod
    def either(cls, first: Any, second: Any, chance: Floats) -> "Mix":
        """For each question, the first move with this chance, and otherwise the second."""
        if not (chance * (1 - chance)).any():
            return cls.sure(np.where(chance, first, second))
        moves = np.column_stack(np.broadcast_arrays(first, second, chance)[:2])
        return cls.of_rows(moves, np.column_stack([chance, 1 - chance]))

    @classmethod
    def joined(cls, *parts: tuple[Ints, "Mix"]) -> "Mix":
        """From the mixes for some of the questions, each with the numbers of those."""
        columns = [(numbers[mix.question], mix.move, mix.chance) for numbers, mix in parts]
        question, move, chance = map(np.concatenate, zip(*columns, strict=True))
        order = np.argsort(question, kind="stable")
        return cls(question[order], move[order], chance[order])

    def drawn(self, luck: Ints) -> Ints:
        """One move for each question, as its luck decides."""
        if len(self.move) == len(luck):
            return self.move
        return self.move[_drawn(frozen(self.question), frozen(self.chance), frozen(luck))]


@kernel
def _drawn(question: Ints, chance: Floats, luck: Ints) -> Ints:
    """For each question, the first option at which its chances add up to more than its draw."""
    chosen, current, drawn, so_far = np.empty(len(luck), np.int64), -1, 0.0, 0.0
    for option in range(len(question)):
        if question[option] != current:
            current = question[option]
            drawn, so_far = share(luck[current], CHOOSING), 0.0
        if so_far <= drawn and chance[option] > 0:
            chosen[current] = option
        so_far += chance[option]
    return chosen


@inline
def write_legal_moves(
    terms: Terms, classes: Classes, number: Any, score: int, total: int, moves: Ints
) -> int:
    """Write the legal moves of a class in the order of `Game.legal_moves`. Returns their count."""
    if number >= classes.first[-1]:
        moves[0], moves[1] = TAKE, DECLINE
        return 2
    keeps, count = classes.keeps, 0
    for keep in range(uint64(keeps.first[number]), uint64(keeps.first[number + uint64(1)])):
        points, hand = keeps.points[keep], keeps.hand[keep]
        if total + points <= room(terms, score):
            moves[count], moves[count + 1] = pack(points, hand, 0), pack(points, hand, STOP)
            count += 1 + may_bank(terms, classes.hands, score, total + points, hand)
    return count


@kernel
def legal_moves(
    terms: Terms, classes: Classes, scores: Ints, totals: Ints, throws: Ints
) -> tuple[Ints, Ints]:
    """The legal moves of these throws and offers end to end, and how many each has."""
    most = 0
    for throw in throws:
        number = classes.of_throw[throw]
        most += max(2, 2 * (classes.keeps.first[number + 1] - classes.keeps.first[number]))
    moves, counts, end = np.empty(most, np.int64), np.empty(len(throws), np.int64), 0
    for n in range(len(throws)):
        number = uint64(classes.of_throw[throws[n]])
        counts[n] = write_legal_moves(terms, classes, number, scores[n], totals[n], moves[end:])
        end += counts[n]
    return moves[:end], counts
