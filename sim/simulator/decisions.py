"""Every decision that one bot makes in seeded games against a table of one rival."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim import jit
from sim.base.arrays import Bools, Ints
from sim.game.dice import DiceStream, seating, table_keys
from sim.game.game import Game
from sim.game.record import Move
from sim.model import moves
from sim.model.course import terms_of, useful_bank, winning_bank
from sim.model.hands import throws_of
from sim.policy.policy import Policy, Questions, question_of
from sim.policy.situations import Situations
from sim.rulebook.ruleset import Rules
from sim.simulator import stepwise
from sim.simulator.counts import NOBODY, no_counts
from sim.simulator.engine.lanes import Lanes
from sim.simulator.engine.memory import LANES
from sim.simulator.engine.shelf import Shelf

GAMES_AT_ONCE = LANES


class Decisions(NamedTuple):
    """Questions, each with the packed move that was made and its game, counted within the span."""

    questions: Questions
    move: Ints
    game: Ints


class Played(NamedTuple):
    """`decisions` is None if no throw left the bot a move. The rest is by game."""

    decisions: Decisions | None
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
        self._asker = Policy("asker", rival.rules, rival.detail)
        self._asker.assisted = False
        self._lanes = Lanes(Shelf([self._asker, rival]), max_turns)

    def play(self, span: range) -> Played:
        """Play up to `GAMES_AT_ONCE` games side by side, so that policies answer in batches."""
        if isinstance(self._bot, Policy) and not jit.DISABLED:
            return self._in_lanes(self._bot, span)
        return self._stepwise(span)

    def _in_lanes(self, bot: Policy, span: range) -> Played:
        lanes, players = self._lanes, self._players
        found: list[Decisions] = []
        lanes.seat([self._asker, *[self._rival] * (players - 1)], no_counts(players), len(span))
        keys = np.tile(np.array(table_keys(self._seed, 0), np.uint64), (len(span), 1))
        lanes.deal(np.arange(len(span)), keys, np.array(span))
        while True:
            while lanes.advance():
                pass
            turns, over, winner = lanes.outcomes()
            if over.all():
                return Played(_joined(found), turns, winner == NOBODY)
            lanes.ask(range(1, players))
            waiting, questions = lanes.questions(0)
            if len(waiting):
                found.append(Decisions(questions, _moves_made(bot, questions), waiting))
                lanes.answer(waiting, found[-1].move)

    def _stepwise(self, span: range) -> Played:
        rules, seed, players = self._rival.rules, self._seed, self._players
        games = [Game(rules, players, first=0, dice=DiceStream(seed, 0, n)) for n in span]
        seats = [seating(seed, 0, number, players).index(0) for number in span]
        movers = [stepwise.mover(self._bot, seed, 0, number, 0) for number in span]
        found, going = [], list(enumerate(games))
        while going:
            for number, game in going:
                if game.player != seats[number]:
                    game.throw()
                elif step := _noted_step(game, movers[number], stepwise.name_of(self._bot)):
                    found.append(Decisions(step[0], np.array([step[1]]), np.array([number])))
            _answer(self._rival, [game for _, game in going if game.showing])
            going = [
                (n, game) for n, game in going if not game.over and game.turns < self._max_turns
            ]
        turns, over = np.array([(game.turns, game.over) for game in games]).T
        return Played(_joined(found), turns, over == 0)


def _moves_made(policy: Policy, questions: Questions) -> Ints:
    """A policy's moves as the engine makes them: with its help, and with no bank that is barred."""
    situations, total, throw, others = questions
    terms, score, lead = policy.terms, situations.score, situations.rival
    made = policy.classes.best_bank[policy.classes.of_throw[throw]]
    winning = winning_bank(terms, score, lead, lead if others is None else others[:, 0])
    own = (total + moves.unpack(made)[0] < winning) | (not policy.assisted)
    made[own] = policy.moves_for(questions.take(own))
    useful = total + moves.unpack(made)[0] >= useful_bank(terms, score, lead * policy.assisted)
    return np.where(useful, made, made & ~moves.STOP)


def _noted_step(game: Game, choose: stepwise.Mover, name: str) -> tuple[Questions, int] | None:
    """Take one step, and give its question and packed move if it had any."""
    noted = []

    def noting(game: Game) -> Move:
        noted.append((question_of(game), choose(game)))
        return noted[0][1]

    stepwise.take_step(game, noting, name)
    return next(((asked, _packed(game.rules, asked.throw[0], move)) for asked, move in noted), None)


def _packed(rules: Rules, throw: int, move: Move) -> int:
    throws = throws_of(rules)
    keeps = zip(throws.each[throw].keeps, throws.next_hands[throw], strict=True)
    points, hand = next((keep.points, hand) for keep, hand in keeps if keep.dice == move.keep)
    return int(moves.pack(points // terms_of(rules).step, hand, bool(move.bank)))


def _answer(policy: Policy, games: Sequence[Game]) -> None:
    """Make a policy's move in each of these games."""
    if games:
        questions, throws = _all_of([question_of(game) for game in games]), throws_of(policy.rules)
        made = _moves_made(policy, questions).tolist()
        for game, throw, move in zip(games, questions.throw, made, strict=True):
            steps, hand, bank = moves.unpack(move)
            game.play(Move(throws.keep_of(throw, steps * policy.terms.step, hand).dice, bool(bank)))


def _joined(parts: Sequence[Decisions]) -> Decisions | None:
    if not parts:
        return None
    questions, made, game = zip(*parts, strict=True)
    return Decisions(_all_of(questions), np.concatenate(made), np.concatenate(game))


def _all_of(batches: Sequence[Questions]) -> Questions:
    situations, total, throw, others = zip(*batches, strict=True)
    return Questions(
        Situations(*map(np.concatenate, zip(*situations, strict=True))),
        np.concatenate(total),
        np.concatenate(throw),
        None if others[0] is None else np.concatenate(others),
    )
