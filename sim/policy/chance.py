"""Moves that are left to chance: their chances for exact methods, and draws for the engine.

Each decision has its *luck*, a word that follows from the seed and from how many throws the game
has had. So the same seed gives the same moves wherever a game is played, and the same dice whatever
the bots draw.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from sim.base.arrays import Bools, Floats, Ints, frozen
from sim.kernels.jit import inline, kernel
from sim.kernels.rolling import CHOOSING, share
from sim.model.classes import Classes, Detail, classes_of
from sim.model.course import Terms, may_bank, room
from sim.model.moves import DECLINE, STOP, TAKE, pack
from sim.rulebook.keys import by_own_dice
from sim.rulebook.ruleset import Rules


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
        is_first = chance > 0
        if (is_first == chance).all():  # every chance is 0 or 1
            return cls.sure(second + is_first * (first - second))  # quicker than `np.where`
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


class LegalKeeps(NamedTuple):
    """What tells the legal moves of each class, for one kind of dice or for several end to end."""

    first: Ints
    points: Ints
    hand: Ints
    """These three are as in `Keeps`."""
    column: Ints
    """By keep: where the last two have its hand."""
    bankable: Bools
    allows: Bools

    @classmethod
    def none(cls) -> "LegalKeeps":
        """For a kernel that will not read them."""
        empty = frozen([], np.int64)
        return cls(empty, empty, empty, empty, frozen([], bool), frozen([[]], bool))

    @classmethod
    def of(cls, *kinds: Classes) -> "LegalKeeps":
        keeps, hands = [each.keeps for each in kinds], [each.hands for each in kinds]
        counts = np.concatenate([np.diff(each.first) for each in keeps])
        columns = np.cumsum([0, *(len(each.dice) for each in hands)])
        return cls(
            frozen(np.append(0, counts.cumsum())),
            frozen(np.concatenate([each.points for each in keeps])),
            frozen(np.concatenate([each.hand for each in keeps])),
            frozen(np.concatenate([k.hand + at for k, at in zip(keeps, columns, strict=False)])),
            frozen(np.concatenate([each.bankable for each in hands])),
            frozen(np.hstack([each.allows for each in hands])),
        )


@by_own_dice(maxsize=16)
def legal_keeps_of(rules: Rules, detail: Detail) -> LegalKeeps:
    return LegalKeeps.of(classes_of(rules, detail))


@inline
def write_legal_moves(
    terms: Terms, keeps: Any, number: Any, score: int, total: int, moves: Ints
) -> int:
    """Write the legal moves of a class of `LegalKeeps`, in the order of `Game.legal_moves`.

    Returns their count. `moves` needs room for one more.
    """
    count = 0
    for keep in range(uint64(keeps.first[number]), uint64(keeps.first[number + uint64(1)])):
        points, hand = keeps.points[keep], keeps.hand[keep]
        if total + points <= room(terms, score):
            moves[count], moves[count + 1] = pack(points, hand, 0), pack(points, hand, STOP)
            count += 1 + may_bank(terms, keeps, score, total + points, keeps.column[keep])
    return count


@kernel
def legal_moves(
    terms: Terms, keeps: LegalKeeps, scores: Ints, totals: Ints, numbers: Ints
) -> tuple[Ints, Ints]:
    """The legal moves of these classes end to end, and how many each has. An offer has two."""
    most = 0
    for number in numbers:
        most += max(2, 2 * (keeps.first[number + 1] - keeps.first[number]))
    moves, counts, end = np.empty(most, np.int64), np.empty(len(numbers), np.int64), 0
    for n in range(len(numbers)):
        moves[end], moves[end + 1] = TAKE, DECLINE
        count = write_legal_moves(
            terms, keeps, uint64(numbers[n]), scores[n], totals[n], moves[end:]
        )
        counts[n] = count or 2
        end += counts[n]
    return moves[:end], counts
