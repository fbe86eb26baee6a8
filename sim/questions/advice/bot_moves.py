"""The move that a bot makes in each of many positions, as it would in a game.

A bot decides with dice showing. So where the dice are already kept, it is asked about the throws
that could have come before, and those count in which it keeps its way to that position.
"""

from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from sim.base import options
from sim.base.arrays import Bools, Ints, spread
from sim.base.columns import BadRow, each
from sim.base.errors import BotError, IllegalMove
from sim.base.progress import progress, waiting
from sim.bot.kinds import Bot, PlayerClass
from sim.game import dice
from sim.game.dice import chosen_seed
from sim.game.game import Game, hand_after
from sim.game.record import Offer
from sim.game.staging import game_at, show
from sim.kernels.rolling import branch
from sim.model import moves
from sim.model.classes import Classes, Detail, classes_of
from sim.model.course import terms_of
from sim.model.hands import throws_of
from sim.policy.functions.function_policy import FunctionPolicy, Uncounted
from sim.policy.policy import Policy, Questions
from sim.policy.value_policy import ValuePolicy
from sim.questions.advice.asked import Asked
from sim.questions.advice.choice import BANK, DECLINE, ROLL, TAKE, Options
from sim.rulebook.dice import Loadout, Placed, places_of, same_kinds, spell
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.rulebook.throws import Dice, Keep
from sim.simulator import stepwise

_QUESTIONS_AT_ONCE = 500_000
_NEVER_THERE = "never keeps dice that leave this total and these dice to throw"
_DEPENDS = "banks here after some throws and rolls on after others"


class BotMoves:
    """Asks one bot about positions. `rules` hold both sides' dice."""

    def __init__(self, bot: Bot, rules: Rules, own: Loadout, rivals: Loadout, seed: object) -> None:
        self.name, self._own, self._rivals = bot.label, own, rivals
        self._rules = rules if bot._minds_rivals_dice else rules.with_dice(rules.kinds)
        self._bot, self._step = bot.ready(self._rules), terms_of(rules).step
        self._is_seeded, self._seed = seed is not None, chosen_seed(seed)
        self.is_player = self._has_chance = self._bot.is_player

    def seed_used(self) -> int | None:
        """The seed behind its answers so far, or None if it has left none of them to chance."""
        if self._has_chance:
            return self._seed
        options.refuse(f"with {self.name}, which uses no chance", seed=self._is_seeded)
        return None

    def among(self, asked: Asked, legal: Options) -> Ints:
        """By position: which of the legal moves it makes, or -1 where there is none."""
        try:
            return self._among(asked, legal)
        except Uncounted as missing:
            why = f"{self.name} reads turn.{missing.field}, so give --{missing.field}"
            raise BadRow(asked.rows[0], why) from None

    def _among(self, asked: Asked, legal: Options) -> Ints:
        count = np.bincount(legal.position, minlength=len(asked.total))
        first = np.cumsum(count) - count
        made = np.where(count, first, -1)
        if not count.any():
            return made
        has_kept = each(lambda held: not (held.dice or held.is_offer), asked.in_hand).array(bool)
        waits, may_stop = (count > 0) & ~has_kept, (count > 1) & has_kept
        entrant: stepwise.Entrant
        if isinstance(self._bot, PlayerClass):
            entrant, one_by_one = self._bot, waits | may_stop
        else:
            with waiting(f"preparing {self.name}"):
                entrant = self._bot.policy(self._rules, asked.situations.players)
                entrant.prepare(len(made))
            luck, by_chance = self._luck(asked.rows), may_stop & entrant.has_chance
            sure = may_stop & ~by_chance
            made[sure] += _banks(entrant, asked.take(sure), legal.hand[first[sure]], luck[sure])
            same = np.flatnonzero(_is_made(entrant, asked, legal, waits, luck))
            made[waits] = same[np.unique(legal.position[same], return_index=True)[1]]
            self._has_chance |= entrant.has_chance
            # A packed move does not say which of two equal keeps was drawn, or rated higher.
            one_by_one = np.bincount(legal.position[same], minlength=len(made)) > 1
            one_by_one &= isinstance(entrant, FunctionPolicy) or entrant.has_chance
            one_by_one |= by_chance
            if isinstance(entrant, FunctionPolicy):
                entrant.require_counted(asked.situations)
        with progress(f"asking {self.name}", int(one_by_one.sum()), "positions") as advance:
            for n in np.flatnonzero(one_by_one).tolist():
                own = slice(first[n], first[n] + count[n])
                moves_here = zip(legal.keep[own], legal.action[own], strict=True)
                listed = [(keep, places_of(keep), action) for keep, action in moves_here]
                keep, action = self._in_a_game(entrant, asked, n)
                made[n] = first[n] + listed.index((keep, places_of(keep), action))
                advance(1)
        return made

    def _luck(self, rows: Ints) -> Ints:
        return np.asarray(branch(np.full(len(rows), self._seed, np.uint64), rows))

    def _answer(self, entrant: stepwise.Entrant, game: Game, *key: int) -> Any:
        """What the bot says to the offer or the throw that a game waits on."""
        if isinstance(entrant, PlayerClass):
            player = stepwise.mover(entrant, self._seed, *key)
            return player.take(game) if game.offer else player.move(game)
        luck = reduce(dice.branch, key, self._seed)
        return entrant.take(game, luck) if game.offer else entrant.move(game, luck)

    def _move(self, entrant: stepwise.Entrant, game: Game, *key: int) -> tuple[Keep, int]:
        """The keep as the game lists it, and the action."""
        move = self._answer(entrant, game, *key)
        try:
            kept = game._checked(move).dice
        except IllegalMove as error:
            problem = f"made an illegal move with {spell(game.showing)} thrown: {error}"
            raise BotError(self._bot.label, problem) from None
        keep = next(keep for keep in game.keeps() if same_kinds(keep.dice, kept))
        return keep, BANK if move.bank else ROLL

    def _in_a_game(self, entrant: stepwise.Entrant, asked: Asked, n: int) -> tuple[Dice, int]:
        """The keep and the action. A player's chance depends on the seed and the row."""
        held, total = asked.in_hand.at(n), int(asked.total[n]) * self._step
        table = asked.situations.take(n)
        scores, farkles = (table.scores * self._step).tolist(), table.all_farkles.tolist()
        loadouts = [self._own] + [self._rivals] * (len(scores) - 1)
        clock, row = (max(int(each), 1) for each in (table.seat, table.round)), int(asked.rows[n])
        game = game_at(
            self._rules, scores, farkles, loadouts, *clock, streak=int(table.streak or 0)
        )
        if held.is_offer:
            game.offer = Offer(total, *held.hand[:2])
            return (), TAKE if self._answer(entrant, game, row) else DECLINE
        if held.dice:
            show(game, total, held.hand, held.dice, held.places)
            keep, action = self._move(entrant, game, row)
            return keep.dice, action
        throws, ways = throws_of(self._rules), self._ways
        possible = (ways.hand == throws.hand_number[held.hand]) & (ways.points <= asked.total[n])
        rng = np.random.default_rng((self._seed, row))
        for way in rng.permutation(np.flatnonzero(possible)).tolist():
            throw, points = ways.throw[way], int(ways.points[way]) * self._step
            faces, before = throws.throw(throw, self._own).dice, throws.hand[throw]
            places = faces.places if isinstance(faces, Placed) else range(len(faces))
            show(game, total - points, scorer(self._rules).hands[before], faces, places)
            keep, action = self._move(entrant, game, row, way + 1)
            if (keep.points, hand_after(game, keep)) == (points, held.hand):
                return (), action
        raise _needs_a_throw(asked.rows[n], self.name, _NEVER_THERE)

    @cached_property
    def _ways(self) -> "_Ways":
        return _Ways.of(classes_of(self._rules, Detail.FACES))


class _Ways(NamedTuple):
    """Each keep of each class of throws, by the hand that it leaves and then by its points."""

    hand: Ints
    points: Ints
    throw: Ints
    is_forced: Bools
    """Whether the throw has no other keep."""

    @classmethod
    def of(cls, classes: Classes) -> "_Ways":
        keeps, count = classes.keeps, np.diff(classes.keeps.first)
        ways = cls(
            keeps.hand, keeps.points, classes.example.repeat(count), count.repeat(count) == 1
        )
        return ways.take(np.lexsort((~ways.is_forced, ways.points, ways.hand)))

    def take(self, which: Ints | Bools) -> "_Ways":
        return _Ways._make(column[which] for column in self)

    def until_forced(self) -> "_Ways":
        """For each hand, only as far as the first that no bot can avoid."""
        before: Ints = np.cumsum(self.is_forced) - self.is_forced
        return self.take(before == before[np.searchsorted(self.hand, self.hand)])


def _is_made(policy: Policy, asked: Asked, legal: Options, waits: Bools, luck: Ints) -> Bools:
    """By legal move: whether it is the answer to a throw or an offer that waits for one."""
    throws, rows = throws_of(policy.rules), np.flatnonzero(waits)
    throw = each(lambda held: throws.number_of(held.hand, held.dice), asked.in_hand.take(rows))
    answers = np.full(len(waits), -1)
    questions = Questions(asked.situations.take(rows), asked.total[rows], throw.array())
    answers[rows] = policy.moves_made(questions, luck[rows])
    keeps = moves.pack(legal.total - asked.total[legal.position], legal.hand, legal.action == BANK)
    offers = legal.action == TAKE, legal.action == DECLINE
    return np.asarray(
        np.select(offers, [moves.TAKE, moves.DECLINE], keeps) == answers[legal.position]
    )


def _banks(policy: Policy, asked: Asked, hands: Ints, luck: Ints) -> Bools:
    """Whether it banks with these hands to throw, whichever throw it has kept them from."""
    ways, size = _Ways.of(policy.classes), len(hands)
    if isinstance(policy, ValuePolicy):  # it looks only ahead, so one way will do
        ways = ways.until_forced()
    count, seen = (
        np.bincount(ways.hand, minlength=len(policy.hands.dice)),
        np.zeros((2, size), bool),
    )
    at_once = max(1, _QUESTIONS_AT_ONCE // count.max())
    with progress(f"asking {policy.name}", size, "positions") as advance:
        for start in range(0, size, at_once):
            rows, way = spread(count, hands[start : start + at_once])
            fits = ways.points[way] <= asked.total[start + rows]
            rows, (hand, points, throw, _) = start + rows[fits], ways.take(way[fits])
            questions = Questions(asked.situations.take(rows), asked.total[rows] - points, throw)
            made = policy.moves_made(questions, luck[rows])
            kept_so = made & ~moves.STOP == moves.pack(points, hand, 0)
            seen[made[kept_so] & moves.STOP, rows[kept_so]] = True
            advance(min(at_once, size - start))
    rolls, banks = seen
    if (rolls == banks).any():
        n = (rolls == banks).argmax()
        raise _needs_a_throw(asked.rows[n], policy.name, _DEPENDS if banks[n] else _NEVER_THERE)
    return np.asarray(banks)


def _needs_a_throw(row: int, bot: str, why: str) -> BadRow:
    return BadRow(row, f"{bot} {why}; give the dice thrown in place of --throwing")
