"""The Python side of the game kernel: it runs the lanes and answers their questions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sim.base.arrays import Bools, Ints
from sim.base.errors import RunError
from sim.game import dice
from sim.model import moves
from sim.model.classes import throw_of_roll
from sim.policy.policy import Policy, Questions
from sim.policy.situations import Situations
from sim.simulator.engine.kernel import play_rounds
from sim.simulator.engine.memory import (
    ASKING,
    EMPTY,
    LANE_RECORD,
    LANES,
    LARGEST_HAND,
    Counts,
    book_of,
    full_table,
)
from sim.simulator.engine.steering import deal_games, make_moves, open_questions

_ROUNDS_PER_CALL = 200
"""Some hundredths of a second, so that Ctrl-C is never kept waiting."""


class Lanes:
    """Up to `LANES` games at one table. The memory can be used for table after table."""

    def __init__(self, max_turns: int) -> None:
        self.block = np.zeros(1, LANE_RECORD)
        self.fields = self.block[0]
        self.fields["max_turns"] = max_turns

    def __getstate__(self) -> dict[str, Any]:
        """Without the views of the block and the policies, which a copy would cut loose."""
        return {k: v for k, v in vars(self).items() if k not in ("fields", "_books")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.fields = self.block[0]
        if "_policies" in state:
            self._books = full_table([book_of(policy) for policy in self._policies])

    def seat(self, policies: Sequence[Policy], counts: Counts, games: int) -> None:
        """Clear the lanes for a table that will have so many games in play at once."""
        self._policies, self._counts = policies, counts
        self._books = full_table([book_of(policy) for policy in policies])
        self.fields["mover"], self.fields["live"] = EMPTY, 0
        # Idle lanes throw along with the rest, so they must hold nothing from another table.
        self.fields["hand"], self.fields["leader"] = moves.pack(0, 1, 0), 0
        self.fields["used"] = min(games, LANES)

    def play(self, seed: int, table: int, games: range, stopped: Callable[[], bool]) -> None:
        """Play these games of the table to the end."""
        fields = self.fields
        fields["dice_key"], fields["seat_key"] = dice.table_keys(seed, table)
        fields["next_game"], fields["end_game"] = games.start, games.stop
        while not stopped():
            self.advance()
            if not fields["live"]:
                return
            self.ask(range(len(self._policies)))

    def advance(self) -> bool:
        """Play on for a while. False once every lane is empty or waits for an answer."""
        terms = self._policies[0].terms
        going = play_rounds(self.block, self._books, terms, self._counts, _ROUNDS_PER_CALL)
        if not 0 <= self.fields["hand_bits"] < LARGEST_HAND:
            most = moves.unpack(LARGEST_HAND)[0] * terms.step
            raise RunError(f"a turn's total passed {most:,}, the most that can be simulated")
        return going

    def questions(self, place: int) -> tuple[Ints, Questions]:
        """The lanes that wait for this place, and what they ask."""
        players = len(self._policies)
        found = open_questions(self.block, place, players)
        lanes, *situation, total, roll = found[:7]
        others = found[7:].T if players > 2 else None
        return lanes, Questions(Situations(*situation), total, throw_of_roll()[roll], others)

    def outcomes(self) -> tuple[Ints, Bools, Ints]:
        """For each lane: the turns played, whether its game has ended, and if so who won."""
        turns, mover, winner = (
            self.fields[name][: self.fields["used"]] for name in ("turns", "mover", "winner")
        )
        return turns.copy(), mover == EMPTY, winner.copy()

    def scores(self, lane: int, place: int) -> dict[int, int]:
        """Each place's points in a lane's game, ended or not, in playing order from this place."""
        scores, step = {}, self._policies[0].terms.step
        for _ in self._policies:
            scores[place] = int(self.fields["score"][place, lane]) * step
            place = int(self.fields["next"][place, lane])
        return scores

    def deal(self, lanes: Ints, keys: Ints, games: Ints) -> None:
        deal_games(self.block, self._policies[0].terms, len(self._policies), lanes, keys, games)

    def answer(self, place: int, lanes: Ints, answers: Ints) -> None:
        policy = self._policies[place]
        make_moves(self.block, policy.terms, lanes, answers.astype(np.int64), policy.assisted)
        self._counts.bots["throws"][place] += len(lanes)

    def ask(self, places: range) -> bool:
        """Have the policies in these places answer. True if there was anything to ask."""
        waiting = self.fields["mover"][: self.fields["used"]]
        asked = [place for place in places if (waiting == place + ASKING).any()]
        for place in asked:
            lanes, questions = self.questions(place)
            self.answer(place, lanes, self._policies[place].decide(questions))
        return bool(asked)
