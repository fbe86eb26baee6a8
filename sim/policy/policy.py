"""The one form in which the simulator and the exact methods meet every bot."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from sim.base.arrays import Bools, Floats, Ints, distinct_rows, frozen
from sim.best_turn.cutoffs import OVERSHOOT_CHANCE, highest_total, reach
from sim.game import dice
from sim.game.game import Game, hand_of, luck_of, rules_of
from sim.game.record import Move
from sim.kernels.rolling import CHOOSING, SLIPPING, share
from sim.model import moves
from sim.model.classes import Classes, Detail, classes_of, keeps_in
from sim.model.course import NEVER, Terms, least_bank, room, terms_of
from sim.model.hands import hands_of, throws_of
from sim.model.situations import Situations
from sim.policy.chance import Mix, legal_keeps_of, legal_moves
from sim.policy.grid import BEYOND_THE_GRID, EVERYTHING, aspect_of
from sim.policy.playbook import Playbook, blank_playbook
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand
from sim.rulebook.throws import Keep

DECISIONS_PER_GAME = 50
"""About how many a bot makes, for telling `prepare` the length of a run."""
_WIDEST_TABLE = 4096


class Questions(NamedTuple):
    """Throws and offers that wait for a move, with the turn's total before each, in steps."""

    situations: Situations
    total: Ints
    throw: Ints

    @classmethod
    def joined(cls, parts: Sequence["Questions"]) -> "Questions":
        """Several batches, end to end."""
        situations, total, throw = zip(*parts, strict=True)
        return cls(Situations.joined(situations), np.concatenate(total), np.concatenate(throw))

    def take(self, which: Any) -> "Questions":
        return Questions(self.situations.take(which), self.total[which], self.throw[which])

    def room_left(self, terms: Terms) -> Ints:
        """The most points that a keep may be worth."""
        return np.asarray(room(terms, self.situations.score) - self.total)

    def keeps(self, terms: Terms, classes: Classes) -> tuple[Ints, Ints, Ints]:
        """The legal keeps, as `keeps_in` gives them."""
        return keeps_in(classes, self.throw, self.room_left(terms))


class Policy:
    """Answers batches of questions, and can write its answers into a playbook in advance."""

    assisted = True
    """Whether the engine takes winning keeps for it, and throws on where banking is no use."""

    aspects: frozenset[str] = EVERYTHING
    """The aspects of a situation that its moves may depend on."""

    sees_table = False
    """Whether they depend on the other scores too, beyond the highest."""

    sees_losers = False
    """Whether they depend even on the scores of those who have had their last turn and lost."""

    sees_past_top = True
    """Whether it can tell apart the totals from `top_total` on, if it gets no help."""

    sees_history = False
    """Whether it may ask for the seat, the round and the streak, which the engine then counts."""

    wavers = False
    """Whether it is known to leave some of its own moves to chance."""

    slip = 0.0
    """Its chance, at each decision, of a legal move that is drawn evenly and gets no help."""

    def __init__(self, name: str, rules: Rules, detail: Detail) -> None:
        self.name, self.rules, self.terms, self.detail = name, rules, terms_of(rules), detail
        self.hands, self.classes = hands_of(rules), classes_of(rules, detail)
        self.playbook = blank_playbook(self.classes)

    @property
    def has_chance(self) -> bool:
        return self.wavers or self.slip > 0

    @property
    def may_go_astray(self) -> bool:
        """Whether it can pass up a win, or bank a certain loss."""
        return self.slip > 0 or not self.assisted

    @property
    def detail_with_slips(self) -> Detail:
        """How much of a throw its moves depend on, those that are slips included."""
        return max(self.detail, Detail.ALL_MOVES) if self.slip else self.detail

    def mix(self, questions: Questions) -> Mix:
        """Its own moves with their chances: with no playbook, no help and no slips."""
        return Mix.sure(self.decide(questions))

    def ratings_in(self, situations: Situations) -> Floats | None:
        """For a policy that weighs every legal move, the logarithms of the weights in these turns.

        They are by [turn, total after the keep, hand, whether it banks].
        """
        return None

    def decide(self, questions: Questions) -> Ints:
        """A packed move for each question. A policy that wavers has only its `mix`."""
        if not self.terms.has_offers:
            return self._choose(questions)
        throws, packed = throws_of(self.rules), np.empty(len(questions.throw), np.int64)
        if (is_offer := questions.throw >= throws.first_offer).any():
            offers = questions.take(is_offer)
            takes = self._takes(offers, throws.hand[offers.throw])
            packed[is_offer] = np.where(takes, moves.TAKE, moves.DECLINE)
        if not is_offer.all():
            packed[~is_offer] = self._choose(questions.take(~is_offer))
        return packed

    def _choose(self, questions: Questions) -> Ints:
        raise NotImplementedError

    def _takes(self, offers: Questions, hands: Ints) -> Bools:
        raise NotImplementedError

    def _identity(self) -> object:
        """A word for its kind and all that its play depends on, for a bot's fingerprint."""
        raise NotImplementedError

    def kinds(self, situations: Situations) -> tuple[Ints, Ints]:
        """One index for each group of situations played alike, and each situation's group."""
        aspects = sorted(self.aspects - BEYOND_THE_GRID)  # one that has those `sees_table`
        columns = (aspect_of(situations, aspect, self.terms) for aspect in aspects)
        return distinct_rows(0 * situations.score, *columns)

    def prepare(self, decisions: float) -> None:
        """Write the playbook, if that is quicker than being asked about so many decisions."""
        if not self.playbook.width:
            self.playbook = self._playbook_for(decisions) or self.playbook

    def _playbook_for(self, decisions: float) -> Playbook | None:
        return None

    def playbook_in(self, situations: Situations) -> tuple[Playbook, Ints]:
        """A playbook for following these turns to the end, and the plan of each."""
        return self.playbook, self.playbook.plan_of(situations)

    def move(self, game: Game, luck: int | None = None) -> Move:
        """The move for a game that waits for one, with the engine's help if it gets any."""
        luck = luck_of(game) if luck is None else luck
        if self.slip and dice.share(luck, dice.SLIPPING) < self.slip:
            legal = game.legal_moves()
            return legal[int(dice.share(luck, dice.CHOOSING) * len(legal))]
        if self.assisted:
            for keep in game.keeps():
                if game.wins_at_once(keep) and _is_helped(game, keep):
                    return Move(keep.dice, bank=True)
        return self._own_move(game, luck)

    def take(self, game: Game, luck: int | None = None) -> bool:
        """Whether it takes the offer that a game waits on."""
        luck = luck_of(game) if luck is None else luck
        if self.slip and dice.share(luck, dice.SLIPPING) < self.slip:
            return dice.share(luck, dice.CHOOSING) < 0.5
        return self._own_answer(game, luck)

    def moves_made(self, questions: Questions, luck: Ints) -> Ints:
        """Its moves as the engine makes them: with slips, with help, and with no barred bank."""
        if not self.slip:
            return self._helped_moves(questions, luck)
        legal, counts = self.legal_moves(questions)
        packed = legal[np.cumsum(counts) - counts + (share(luck, CHOOSING) * counts).astype(int)]
        if (own := share(luck, SLIPPING) >= self.slip).any():
            packed[own] = self._helped_moves(questions.take(own), luck[own])
        return np.asarray(packed)

    def legal_moves(self, questions: Questions) -> tuple[Ints, Ints]:
        """The packed moves that are legal, end to end, and how many each question has."""
        numbers = classes_of(self.rules, Detail.ALL_MOVES).of_throw[questions.throw]
        columns = questions.situations.score, questions.total, numbers
        scores, totals, numbers = (frozen(column, np.int64) for column in columns)
        keeps = legal_keeps_of(self.rules, Detail.ALL_MOVES)
        return legal_moves(self.terms, keeps, scores, totals, numbers)

    def _helped_moves(self, questions: Questions, luck: Ints) -> Ints:
        situations, total, throw = questions
        terms, classes = self.terms, self.classes
        made = classes.best_bank[classes.of_throw[throw]]
        if terms.exact:
            rows = classes.row_of_room.take(questions.room_left(terms), mode="clip")
            made = classes.fitting[rows, classes.of_throw[throw]]
        least, winning = self.bounds(situations)
        own = total + moves.unpack(made)[0] < winning
        made[own] = self.moves_for(questions.take(own), luck[own])
        return np.where(total + moves.unpack(made)[0] >= least, made, made & ~moves.STOP)

    def bounds(self, situations: Situations) -> tuple[Ints, Ints]:
        """The totals from which the engine lets it bank, and from which the engine banks for it."""
        if self.assisted:
            return situations.useful_bank(self.terms), situations.winning_bank(self.terms)
        return least_bank(self.terms, situations.score), np.full(len(situations), NEVER)

    def ready_for(self, situations: Situations) -> Self:
        """The same policy for these turns alone, where that makes many questions quicker."""
        return self

    def moves_for(self, questions: Questions, luck: Ints) -> Ints:
        """Its own moves, from the playbook as far as that goes."""
        (situations, total, throw), book = questions, self.playbook
        plans = book.plan_of(situations)
        packed = book.look_up(plans, total, self.classes.of_throw[throw])
        if book.bank_chances.size:
            banks = np.flatnonzero((packed >= moves.FIRST_KEEP) & (packed & moves.STOP > 0))
            points, hand, _ = moves.unpack(packed[banks])
            chance = book.chance_of_banking(plans[banks], total[banks] + points, hand)
            packed[banks] -= share(luck[banks], CHOOSING) >= chance
        if (asked := packed == moves.ASK).any():
            packed[asked] = self.mix(questions.take(asked)).drawn(luck[asked])
        return packed

    def _own_answer(self, game: Game, luck: int) -> bool:
        return bool(self.moves_for(question_of(game), np.array([luck], np.uint64))[0] == moves.TAKE)

    def _own_move(self, game: Game, luck: int) -> Move:
        question = question_of(game)
        packed = self.moves_for(question, np.array([luck], np.uint64))
        steps, hand, bank = moves.unpack(int(packed[0]))
        keep = throws_of(self.rules).keep_of(
            question.throw[0], game.keeps(), steps * self.terms.step, hand
        )
        return Move(keep.dice, bool(bank) and (not self.assisted or worth_banking(game, keep)))


def situation_of(game: Game) -> Situations:
    """The situation of the turn that a game is in."""
    order = [*range(game.player, game.players), *range(game.player)]
    step, scores, farkles = terms_of(game.rules).step, game.scores, game.farkles
    standings = [scores[p] // step for p in order], [farkles[p] for p in order]
    return Situations.at(*standings, game.seat, game.round)


def question_of(game: Game) -> Questions:
    """The throw or the offer that a game waits on."""
    step = terms_of(game.rules).step
    points, hand = (
        (game.offer.total, Hand(*game.offer[1:])) if game.offer else (game.total, hand_of(game))
    )
    throw = throws_of(rules_of(game)).number_of(hand, game.showing)
    total, thrown = np.array([points // step]), np.array([throw])
    return Questions(situation_of(game), total, thrown)


def _is_helped(game: Game, keep: Keep) -> bool:
    """Whether the engine makes a winning bank. Short of the target, some rules bar that."""
    score = game.scores[game.player] + game.total + keep.points
    return score >= game.rules.target or not terms_of(game.rules).near_goal_differs


def worth_banking(game: Game, keep: Keep) -> bool:
    """Whether banking is legal and no certain loss."""
    if not game.can_bank(keep):
        return False
    if not game.last_turn:
        return True
    terms = terms_of(game.rules)
    return bool(game.total + keep.points >= situation_of(game).useful_bank(terms)[0] * terms.step)


def table_width(rules: Rules) -> int:
    """How many totals a playbook covers. Rarer ones are asked about."""
    return min(highest_total(rules), 2 * reach(rules, OVERSHOOT_CHANCE), _WIDEST_TABLE)
