"""Every decision that one bot makes in seeded games against a table of one rival."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Bools, Ints
from sim.base.errors import IllegalMove
from sim.game.dice import DiceStream, seating, table_keys
from sim.game.game import Game, rules_of
from sim.game.record import Move
from sim.kernels import jit
from sim.model import moves
from sim.model.course import terms_of
from sim.model.hands import throws_of
from sim.policy.policy import Policy, Questions, question_of
from sim.rulebook.ruleset import rivals_rules
from sim.simulator import stepwise
from sim.simulator.counts import NOBODY, no_counts
from sim.simulator.engine.lanes import GameLanes
from sim.simulator.engine.memory import LANES
from sim.simulator.engine.shelf import Shelf

GAMES_AT_ONCE = LANES


class MovesMade(NamedTuple):
    """Questions, each with the packed move that was made and its game, counted within the span."""

    questions: Questions
    move: Ints
    game: Ints


class RecordedGames(NamedTuple):
    """A span's decisions, and by game how many turns it took and whether it was cut off.

    `decisions` is None if no throw left the bot a move.
    """

    decisions: MovesMade | None
    turns: Ints
    unfinished: Bools


class Recorder:
    """Plays the games of a tournament's first table, with the bot in the first place."""

    def __init__(
        self, bot: stepwise.Entrant, rival: Policy, players: int, seed: int, max_turns: int
    ) -> None:
        self._bot, self._rival, self._players = bot, rival, players
        self._seed, self._max_turns = seed, max_turns
        # The engine must ask about every throw, also those in which it would help the bot.
        self._asker = Policy("asker", rivals_rules(rival.rules), rival.detail)
        self._asker.assisted = False
        self._lanes = GameLanes(Shelf([self._asker, rival]), max_turns)

    def play(self, span: range) -> RecordedGames:
        """Play up to `GAMES_AT_ONCE` games side by side, so that policies answer in batches."""
        if isinstance(self._bot, Policy) and not jit.DISABLED:
            return self._in_lanes(self._bot, span)
        return self._stepwise(span)

    def _in_lanes(self, bot: Policy, span: range) -> RecordedGames:
        lanes, players = self._lanes, self._players
        found: list[MovesMade] = []
        lanes.seat([self._asker, *[self._rival] * (players - 1)], no_counts(players), len(span))
        keys = np.tile(np.array(table_keys(self._seed, 0), np.uint64), (len(span), 1))
        lanes.deal(np.arange(len(span)), keys, np.array(span))
        while True:
            while lanes.advance():
                pass
            turns, over, winner = lanes.outcomes()
            if over.all():
                return RecordedGames(_joined(found), turns, winner == NOBODY)
            lanes.ask(range(1, players))
            waiting, questions = lanes.questions(0)
            if len(waiting):
                found.append(MovesMade(questions, bot.moves_made(questions), waiting))
                lanes.answer(waiting, found[-1].move)

    def _stepwise(self, span: range) -> RecordedGames:
        seed = self._seed
        seats = [seating(seed, 0, number, self._players).index(0) for number in span]
        games = [self._game(number, seat) for number, seat in zip(span, seats, strict=True)]
        found: list[MovesMade] = []
        movers = [stepwise.mover(self._bot, seed, 0, number, 0) for number in span]
        going = list(enumerate(games))
        while going:
            rivals_games = [game for number, game in going if game.player != seats[number]]
            for number, game in going:
                if game.player == seats[number]:
                    stepwise.take_step(game, _Noting(movers[number], number, found))
            _take_steps(self._rival, rivals_games)
            going = [
                (n, game) for n, game in going if not game.over and game.turns < self._max_turns
            ]
        turns, over = np.array([(game.turns, game.over) for game in games]).T
        return RecordedGames(_joined(found), turns, over == 0)

    def _game(self, number: int, seat: int) -> Game:
        loadouts = [stepwise.loadout_for(self._rival)] * self._players
        loadouts[seat] = stepwise.loadout_for(self._bot)
        rules, dice = self._rival.rules.with_dice(), DiceStream(self._seed, 0, number)
        return Game(rules, self._players, first=0, dice=dice, loadouts=loadouts)


class _Noting:
    """A mover that notes each question, with its packed answer."""

    def __init__(self, mover: stepwise.Mover, number: int, found: list[MovesMade]) -> None:
        self.name, self._mover, self._number, self._found = mover.name, mover, number, found

    def move(self, game: Game) -> Move:
        move, question = self._mover.move(game), question_of(game)
        with suppress(IllegalMove):  # which the game will refuse when it is played
            keep = game._checked(move)
            hand = throws_of(rules_of(game)).hand_after(question.throw[0], keep)
            steps = keep.points // terms_of(game.rules).step
            self._note(question, moves.pack(steps, hand, bool(move.bank)))
        return move

    def take(self, game: Game) -> bool:
        takes = self._mover.take(game)
        self._note(question_of(game), moves.TAKE if takes else moves.DECLINE)
        return takes

    def _note(self, question: Questions, move: int) -> None:
        self._found.append(MovesMade(question, np.array([move]), np.array([self._number])))


def _take_steps(policy: Policy, games: Sequence[Game]) -> None:
    """Play one throw of a policy's in each of these games."""
    for game, _, move in _answers(policy, [game for game in games if game.offer]):
        if move == moves.TAKE:
            game.take()
    for game in games:
        game.throw()
    for game, throw, move in _answers(policy, [game for game in games if game.showing]):
        steps, hand, bank = moves.unpack(move)
        keep = throws_of(policy.rules).keep_of(throw, game.keeps(), steps * policy.terms.step, hand)
        game.play(Move(keep.dice, bool(bank)))


def _answers(policy: Policy, games: Sequence[Game]) -> Iterable[tuple[Game, int, int]]:
    """Each game with its throw and the policy's packed move."""
    if not games:
        return []
    questions = Questions.joined([question_of(game) for game in games])
    return zip(games, questions.throw, policy.moves_made(questions).tolist(), strict=True)


def _joined(parts: Sequence[MovesMade]) -> MovesMade | None:
    if not parts:
        return None
    questions, made, game = zip(*parts, strict=True)
    return MovesMade(Questions.joined(questions), np.concatenate(made), np.concatenate(game))
