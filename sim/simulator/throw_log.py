"""Every turn and every decision of some games at one table, as arrays.

The engine and the plain game both give only each throw and its move. All the rest is found by
going through those again under the rules.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array, Bools, Ints, frozen
from sim.game.game import Game
from sim.kernels import jit
from sim.model import moves
from sim.model.classes import Classes, Detail, classes_of
from sim.model.course import Terms, after_turn, may_take, terms_of
from sim.model.hands import throws_of
from sim.model.keeps import FACES_NUMBER
from sim.model.situations import Situations
from sim.policy.policy import Policy, Questions
from sim.rulebook.dice import Kinds, places_of, same_kinds
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand, scorer
from sim.rulebook.throws import Dice
from sim.simulator import stepwise
from sim.simulator.counts import GAME_ROW, no_counts
from sim.simulator.engine.lanes import GameLanes, Starts
from sim.simulator.engine.memory import LANES
from sim.simulator.engine.shelf import Shelf
from sim.simulator.field import Conditions
from sim.simulator.reading import Reader

NO_KEEP = -1
_PLAIN_GAMES_AT_ONCE = 256
_ENDINGS = {"farkle": moves.FARKLE, "penalty": moves.FARKLE, "wipe": moves.WIPE}
_ENDINGS["six alike"] = moves.SIX_ALIKE


class LoggedTurns(NamedTuple):
    """Turns in the order of their games. Points are in steps."""

    game: Ints
    """Counted from 0 among the games that were played together."""
    place: Ints
    situations: Situations
    ending: Ints
    gain: Ints
    """The change in the mover's score."""


class LoggedMoves(NamedTuple):
    """The throws and offers that left a move to make, in the order of their turns."""

    turn: Ints
    total: Ints
    throw: Ints
    """Throws and keeps are numbered as they are for the mover's dice, at `Detail.FACES`."""
    keep: Ints
    move: Ints


class ThrowLog(NamedTuple):
    """Some games: a `GAME_ROW` for each, their turns and their decisions."""

    games: Array
    turns: LoggedTurns
    decisions: LoggedMoves

    def made_by(self, place: int) -> Ints:
        """The numbers of one place's decisions."""
        return np.flatnonzero((self.turns.place == place)[self.decisions.turn])

    def questions(self, which: Ints) -> Questions:
        turn, total, throw, _, _ = self.decisions
        return Questions(self.turns.situations.take(turn[which]), total[which], throw[which])


class Logger:
    """Plays games of one table of a tournament, and logs them."""

    def __init__(
        self,
        entrants: Sequence[stepwise.Entrant],
        conditions: Conditions,
        table: int,
        scores: Sequence[int] = (),
        shelf: Callable[[], Shelf] | None = None,
    ) -> None:
        """`scores` are the places' to start from, in points. `shelf` has the bots' playbooks."""
        self._entrants, self._conditions, self._table = entrants, conditions, table
        rules, self._terms, self._scores = conditions.rules, terms_of(conditions.rules), scores
        self._starts = [score // self._terms.step for score in scores] or [0] * len(entrants)
        self._rules = [rules.with_dice(stepwise.loadout_for(each).kinds) for each in entrants]
        self._policies = [each for each in entrants if isinstance(each, Policy)]
        self._readers = [Reader(each) if isinstance(each, Policy) else None for each in entrants]
        self._lanes, self._numbered = None, cache(partial(_numbered, rules))
        if len(self._policies) == len(entrants) and not jit.DISABLED:
            self._lanes = GameLanes(
                shelf() if shelf else Shelf(self._policies), conditions.max_turns
            )

    @property
    def games_at_once(self) -> int:
        return LANES if self._lanes else _PLAIN_GAMES_AT_ONCE

    def play(self, games: range) -> ThrowLog:
        """Play up to `games_at_once` games, by their numbers at the table."""
        counts = no_counts(len(self._entrants))
        counts = counts._replace(rows=np.zeros(len(games), GAME_ROW), first_row=games.start)
        if not self._lanes:
            played = [(number, *self._plain_game(number)) for number in games]
            stepwise.count_games(played, counts)
            rows = [(n, *row) for n, each in enumerate(played) for row in self._throws(*each[1:])]
            game, throw, move, keep = np.array(rows, np.int64).T
            turns, turn, total = self._retraced(counts.rows, game, move)
            return _logged(counts.rows, turns, LoggedMoves(turn, total, throw, keep, move))
        self._lanes.seat(self._policies, counts, len(games), Starts.from_scores(self._starts))
        noted = self._lanes.play_noting(self._conditions.seed, self._table, games)
        game, roll, move = noted.take(np.argsort(noted[0].astype(np.uint16), kind="stable"), axis=1)
        turns, turn, total = self._retraced(counts.rows, game, move)
        every = LoggedMoves(turn, total, np.empty_like(roll), np.empty_like(roll), move)
        has_twin, place = np.zeros(len(roll), bool), turns.place[turn].astype(np.int64)
        for own, policy in enumerate(self._policies):
            tells_twins = policy.has_chance or policy.detail == Detail.FACES
            classes = classes_of(policy.rules, Detail.FACES)
            _find_keeps(classes, place == own, roll, tells_twins, every, has_twin)
        # A move does not say which of two equal keeps was made, but the plain game does.
        for doubtful in np.unique(game[has_twin]).tolist():
            again = self._throws(*self._plain_game(games[doubtful]))
            every.keep[game == doubtful] = [keep for _, _, keep in again]
        return _logged(counts.rows, turns, every)

    def _plain_game(self, number: int) -> tuple[Game, list[int]]:
        rules, _, _, _, seed, max_turns, *_ = self._conditions
        game = self._entrants, rules, seed, self._table, number, max_turns
        return stepwise.play_game(*game, scores=self._scores, readers=self._readers)

    def _throws(self, game: Game, seats: list[int]) -> list[tuple[int, int, int]]:
        """The throw, the move and the keep of each step of a plain game, and of each offer."""
        scores, rows = [self._starts[place] for place in seats], []
        held = offered = None
        for step in game.history:
            rules = self._rules[seats[step.player]]
            if offered and may_take(self._terms, scores[step.player]):
                answer = moves.TAKE if step.action == "take" else moves.DECLINE
                rows.append((throws_of(rules).number_of(offered, ()), answer, NO_KEEP))
            if step.action in ("roll", "bank"):
                places = places_of(step.dice), places_of(step.keep)
                throw, move, keep, held = self._numbered(
                    rules.kinds, held, step.dice, step.keep, places
                )
                rows.append((throw, move | (step.action == "bank"), keep))
            elif step.action in _ENDINGS:
                rows.append((0, _ENDINGS[step.action], NO_KEEP))
            scores[step.player] = step.score // self._terms.step
            if step.action == "take":
                held, offered = offered, None
            elif step.action == "roll":
                offered = None
            else:
                held, offered = None, held if step.action == "bank" else None
        return rows

    def _retraced(self, games: Array, game: Ints, move: Ints) -> tuple[LoggedTurns, Ints, Ints]:
        """The turns of these moves, and for each move its turn and the total before it."""
        players, lengths = len(self._entrants), games["turns"].astype(np.int64)
        seats = frozen(games["seats"][:, :players], np.int64)
        found = np.empty((lengths.sum(), 3 + 2 * players), np.int64)
        turn, total = np.empty((2, len(move)), np.int64)
        starts = frozen(np.take(self._starts, seats))
        _retrace(self._terms, starts, frozen(game), frozen(move), turn, total, found)
        of_turn = np.repeat(np.arange(len(games)), lengths)
        round, seat = np.divmod(
            np.arange(len(found)) - (lengths.cumsum() - lengths)[of_turn], players
        )
        (ending, gain, streak), standings = found.T[:3], np.split(found[:, 3:], 2, axis=1)
        scores, farkles = map(np.ascontiguousarray, standings)
        situations = Situations(scores, farkles, seat + 1, round + 1, streak.copy())
        return LoggedTurns(of_turn, seats[of_turn, seat], situations, ending, gain), turn, total


def _logged(games: Array, turns: LoggedTurns, every: LoggedMoves) -> ThrowLog:
    """A log without the throws that ended a turn by themselves."""
    kept = np.flatnonzero((every.move >= moves.FIRST_KEEP) | (every.move & moves.STOP == 0))
    return ThrowLog(games, turns, LoggedMoves._make(column[kept] for column in every))


def _numbered(
    rules: Rules, kinds: Kinds, held: Hand | None, dice: Dice, kept: Dice, places: object
) -> tuple[int, int, int, Hand]:
    """The numbers of a throw, of throwing on after a keep, and of that keep, and the hand left.

    `places` only tell a cache that equal faces are on different dice.
    """
    rules = rules.with_dice(kinds)
    scoring, throws, keeps = scorer(rules), throws_of(rules), classes_of(rules, Detail.FACES).keeps
    held = held or scoring.fresh
    keep = next(k for k in scoring.throw(dice, held.open_set).keeps if same_kinds(k.dice, kept))
    throw, left = throws.number_of(held, dice), scoring.after(held, keep)
    wanted = throws.hand_number[left], FACES_NUMBER[tuple(keep.dice)]
    own = range(keeps.first[throw], keeps.first[throw + 1])
    number = next(n for n in own if (keeps.hand[n], keeps.kept[n]) == wanted)
    return throw, moves.pack(int(keeps.points[number]), wanted[0], 0), number, left


@jit.kernel
def _retrace(
    terms: Terms, starts: Ints, games: Ints, made: Ints, turn: Ints, totals: Ints, found: Ints
) -> None:
    """Follow the moves of some games from their `starts`, which are by [game, seat].

    Each move gets its turn and the total before it. Each turn gets a row of `found`: its ending,
    gain and streak, then everyone's scores before it, and then their farkle counts.
    """
    players, game, turns, seat, total = starts.shape[1], -1, 0, 0, 0
    scores, farkles, streaks = np.zeros((3, players), np.int64)
    for n in range(len(made)):
        if games[n] != game:
            game, seat, total = games[n], 0, 0
            for each in range(players):
                scores[each], farkles[each], streaks[each] = starts[game, each], 0, 0
        points, _, stop = moves.unpack(made[n])
        turn[n], totals[n] = turns, total
        total = 0 if made[n] == moves.DECLINE else total + points
        if not stop:
            continue
        ending, gain = (moves.BANK, total) if points else (made[n], 0)
        for gap in range(players):
            other = seat + gap - players * (seat + gap >= players)
            found[turns, 3 + gap], found[turns, 3 + players + gap] = scores[other], farkles[other]
        score, farkles[seat] = after_turn(terms, scores[seat], farkles[seat], ending, gain)
        found[turns, 0], found[turns, 1], found[turns, 2] = (
            ending,
            score - scores[seat],
            streaks[seat],
        )
        scores[seat], streaks[seat] = score, streaks[seat] + 1 if ending == moves.FARKLE else 0
        turns, seat = turns + 1, seat + 1 if seat + 1 < players else 0
        total = gain if may_take(terms, scores[seat]) else 0


@jit.lean_kernel
def _find_keeps(
    classes: Classes, is_own: Bools, rolls: Ints, tells_twins: bool, found: Any, has_twin: Bools
) -> None:
    """Fill in the throw and the keep of one place's moves, and mark those with an equal keep."""
    keeps = classes.keeps
    for n in range(len(rolls)):
        if not is_own[n]:
            continue
        throw, (points, hand, stop) = classes.of_roll[rolls[n]], moves.unpack(found.move[n])
        chosen = first_legal = NO_KEEP
        for keep in range(keeps.first[throw], keeps.first[throw + 1]):
            if keeps.points[keep] != points or (
                stop and not classes.hands.bankable[keeps.hand[keep]]
            ):
                continue
            first_legal = keep if first_legal == NO_KEEP else first_legal
            if keeps.hand[keep] == hand:
                has_twin[n] = tells_twins and chosen != NO_KEEP
                chosen = keep if chosen == NO_KEEP else chosen
        if chosen == NO_KEEP and first_legal != NO_KEEP:  # a win that the engine took for the bot
            chosen, found.move[n] = first_legal, moves.pack(points, keeps.hand[first_legal], stop)
        found.throw[n], found.keep[n] = throw, chosen
