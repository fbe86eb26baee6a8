"""The Python side of the kernel: it runs the lanes and answers their questions."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Bools, Ints, aligned, frozen
from sim.base.errors import RunError
from sim.game import dice
from sim.kernels.rolling import GAMMA, OFFER_LUCK
from sim.model import moves
from sim.model.course import NEVER, Terms
from sim.model.hands import FRESH, throws_of
from sim.model.situations import Situations
from sim.policy.policy import Policy, Questions
from sim.simulator.counts import TURN_BINS, Counts
from sim.simulator.engine.kernel import play_ticks
from sim.simulator.engine.memory import (
    BANKED,
    CACHED_LANES,
    COPIES,
    LANE_RECORD,
    LANES,
    LARGEST_TOTAL,
    OFFERED,
    THROWS_ON,
)
from sim.simulator.engine.shelf import Shelf
from sim.simulator.engine.steering import (
    deal_games,
    give_answers,
    note_throws,
    open_questions,
    places_waiting,
)

_THROWS_PER_CALL = 4_000_000
"""About a hundredth of a second, so that Ctrl-C is never kept waiting."""


class Starts(NamedTuple):
    """The positions that a table's games start from: at most `MOST_STARTS`."""

    scores: Ints
    """In steps, by [start, place]."""
    farkles: Ints
    games: Ints
    """How many games in a row each start has. The last one also has all that follow."""
    in_order: bool = False
    """Whether the places move in their own order, and not in one that is drawn for each game."""
    offers: tuple[Ints, Ints] | None = None
    """By start: the total and the hand that the first to move may take. A total of 0 is none."""
    clock: tuple[int, int] = 1, 1
    """The seat and the round of the first turn."""

    @classmethod
    def from_scores(cls, steps: Sequence[int]) -> "Starts":
        """One start for all games, with each place on its own score."""
        return cls.from_nothing(len(steps))._replace(scores=np.array([steps]))

    @classmethod
    def from_nothing(cls, players: int) -> "Starts":
        nothing = np.zeros((1, players), np.int64)
        return cls(nothing, nothing, np.ones(1, np.int64))


class GameLanes:
    """Up to `LANES` games at one table. The memory can be used for table after table."""

    def __init__(self, shelf: Shelf, max_turns: int) -> None:
        self._shelf, self._block = shelf, aligned(LANE_RECORD)
        self._fields["max_turns"], self._fields["own_copy"] = max_turns, np.arange(LANES) % COPIES

    @property
    def _fields(self) -> Any:
        return self._block[0]

    def seat(
        self, policies: Sequence[Policy], counts: Counts, games: int, starts: Starts | None = None
    ) -> None:
        """Clear the lanes for a table that will have so many games in play at once."""
        self._policies, self._counts, fields = policies, counts, self._fields
        narrow: Any = (np.int32(term) if type(term) is int else term for term in policies[0].terms)
        self._terms = Terms(*narrow)
        kinds = BANKED + (TURN_BINS << counts.bin_shift)
        self._histogram = np.zeros((len(policies), kinds, COPIES), np.int64)
        # Idle lanes throw along with the rest, so they must hold nothing from another table.
        for name in (
            "playing",
            "waiting",
            "answer",
            "hand",
            "lead",
            "rival_farkles",
            "live",
            "is_eager",
        ):
            fields[name] = 0
        fields["place"][: len(policies)], fields["used"] = 0, min(games, LANES)
        fields["needed"], fields["finish"] = -NEVER, self._terms.goal
        self.start_from(starts or Starts.from_nothing(len(policies)))
        distinct = list(dict.fromkeys(policies))
        shares_plans, numberings = self._shelf.numberings(distinct)
        fields["shares_plans"], fields["numbering"][: len(distinct)] = shares_plans, numberings
        for book, policy in enumerate(distinct):
            fields["axes"][book] = policy.playbook.axes
            fields["first_as_one"][book] = self._shelf.first_as_one[policy]
            fields["as_one_size"][book] = len(policy.playbook.as_one)
            fields["places"][book] = _bits(each is policy for each in policies)
        for place, policy in enumerate(policies):
            first = policy.hands.first_roll + self._shelf.first_roll[policy]
            hands = np.arange(len(first) - 1)
            thrown, offered = place * moves.HANDS + hands, place * moves.HANDS + OFFERED + hands
            fields["first_roll"][thrown], fields["rolls"][thrown] = first[:-1], np.diff(first)
            fields["first_roll"][offered], fields["rolls"][offered] = first[-1] + hands, 1
        fields["playbooks"], fields["assisted"] = len(distinct), _bits(p.assisted for p in policies)
        fields["slip"][: len(policies)] = slips = [policy.slip for policy in policies]
        fields["slips"] = fields["offers_tick"] = any(slips)
        fields["wavers"] = any(policy.playbook.bank_chances.size for policy in policies)
        fields["counts_streaks"] = any(policy.sees_history for policy in policies)

    def start_from(self, starts: Starts) -> None:
        """Set where the games start that are dealt from now on."""
        fields, (count, players) = self._fields, starts.scores.shape
        fields["start_score"][:count, :players] = starts.scores
        fields["start_farkles"][:count, :players] = starts.farkles
        fields["start_seat"], fields["start_round"] = np.multiply(
            starts.clock, self._terms.has_clock
        )
        total, hand = starts.offers or (0, FRESH)
        fields["start_total"][:count] = total
        fields["start_hand"][:count] = np.where(total, hand + OFFERED, FRESH)
        fields["start_until"][:count], fields["in_order"] = starts.games.cumsum(), starts.in_order
        fields["start_until"][count - 1] = np.iinfo(np.int64).max

    def play(
        self,
        seed: int,
        table: int,
        games: range,
        stopped: Callable[[], bool],
        count: Callable[[int], object] | None = None,
    ) -> None:
        """Play these games of the table to the end. `count` hears of those that have ended."""
        fields, most = self._fields, int(self._fields["used"])
        fields["dice_key"], fields["seat_key"] = dice.table_keys(seed, table)
        fields["next_game"], fields["end_game"] = games.start, games.stop
        fields["used"], fields["is_eager"] = min(most, CACHED_LANES), True
        counted = games.start
        while not stopped():
            self.advance()
            if count:
                ended = int(fields["next_game"] - fields["live"])
                count(ended - counted)
                counted = ended
            if not fields["live"]:
                return self._add_up()
            if self.ask(range(len(self._policies))):
                fields["used"] = most
        return None

    def play_noting(self, seed: int, table: int, games: range) -> Ints:
        """Play a game in each lane. Returns the lane, roll and move of every throw and offer."""
        fields, lanes = self._fields, np.arange(len(games))
        keys = np.tile(np.array(dice.table_keys(seed, table), np.uint64), (len(games), 1))
        self.deal(lanes, keys, np.array(games))
        fields["offers_tick"], totals, noted = True, np.zeros(LANES, np.int64), []
        while fields["live"]:
            self.advance(1)
            tick = np.empty((3, len(games)), np.int64)
            noted.append(tick[:, : note_throws(self._block, self._shelf.tables, totals, tick)])
            self.ask(range(len(self._policies)))
        return np.concatenate(noted, axis=1)

    def advance(self, ticks: int | None = None) -> bool:
        """Play on for a while. False once every lane is empty or waits for an answer."""
        shelf, most = self._shelf, ticks or _THROWS_PER_CALL // int(self._fields["used"])
        fixed = shelf.tables, shelf.draws, self._terms
        going = play_ticks(self._block, *fixed, self._counts, self._histogram, most)
        if not 0 <= self._fields["total_bits"] < LARGEST_TOTAL:
            most = LARGEST_TOTAL * int(self._terms.step)
            raise RunError(f"a turn's total passed {most:,}, the most that can be simulated")
        return going

    def questions(self, place: int) -> tuple[Ints, Questions]:
        """The lanes that wait for this place, and what they ask."""
        players, policy = len(self._policies), self._policies[place]
        found = open_questions(self._block, self._shelf.tables, place, players)
        lanes, total, roll, seat, round, streak = found[:6]
        throw = throws_of(policy.rules).of_roll.take(roll - self._shelf.first_roll[policy])
        standings = found[6 : 6 + players].T, found[6 + players :].T
        situations = Situations(*standings, seat, round, streak if policy.sees_history else None)
        return lanes, Questions(situations, total, throw)

    def luck(self, lanes: Ints) -> Ints:
        """The luck of the decisions that these lanes wait on."""
        fields = self._fields
        luck: Ints = fields["counter"][lanes] + GAMMA
        if self._terms.has_offers:
            luck[fields["hand"][lanes] >= OFFERED] ^= OFFER_LUCK
        return luck

    def answer(self, lanes: Ints, answers: Ints) -> None:
        """Give waiting lanes their moves, which the next tick makes."""
        give_answers(self._block, frozen(lanes, np.int64), frozen(answers, np.int64))

    def ask(self, places: range) -> bool:
        """Have the policies in these places answer. True if there was anything to ask."""
        waiting = places_waiting(self._block)
        asked = [place for place in places if waiting >> place & 1]
        for place in asked:
            lanes, questions = self.questions(place)
            mix = self._policies[place].mix(questions)
            is_sure = len(mix.move) == len(lanes)
            self.answer(lanes, mix.move if is_sure else mix.drawn(self.luck(lanes)))
        return bool(asked)

    def deal(self, lanes: Ints, keys: Ints, games: Ints) -> None:
        """Start chosen games in chosen lanes, over whatever they hold."""
        deal_games(self._block, len(self._policies), lanes, keys, games)

    def outcomes(self) -> tuple[Ints, Bools, Ints]:
        """For each lane: the turns played, whether its game has ended, and if so who won."""
        turns, playing, winner = (
            self._fields[name][: self._fields["used"]] for name in ("turns", "playing", "winner")
        )
        return turns.copy(), playing == 0, winner.copy()

    def standings(self) -> tuple[Ints, Ints]:
        """The places and their points by [lane, row], in the order of their coming turns."""
        used = slice(len(self._policies)), slice(self._fields["used"])
        places, scores = (self._fields[name][used].T for name in ("place", "score"))
        return places.astype(np.int64), scores * np.int64(self._terms.step)

    def _add_up(self) -> None:
        kinds, bots = self._histogram.sum(axis=2), self._counts.bots
        banks, lost = kinds[:, BANKED:], kinds[:, moves.THROWN_ENDINGS].sum(axis=1)
        bots["throws"] += banks.sum(axis=1) + lost + kinds[:, THROWS_ON]
        bots["turns"] += banks.sum(axis=1) + lost
        bots["steps"] += banks @ np.arange(banks.shape[1])
        bots["farkles"] += kinds[:, moves.FARKLE]
        bots["wipes"] += kinds[:, moves.WIPE]
        bots["turn_scores"] += banks.reshape(len(kinds), TURN_BINS, -1).sum(axis=2)
        bots["turn_scores"][:, 0] += lost


def _bits(flags: Any) -> int:
    return sum(flag << place for place, flag in enumerate(flags))
