"""The one form in which the simulator and the exact methods meet every bot."""

from typing import Any, NamedTuple, Self

import numpy as np

from sim.base.arrays import Bools, Ints, distinct_rows
from sim.best_turn.cutoffs import OVERSHOOT_CHANCE, highest_total, reach
from sim.game.game import Game, hand_of, rules_of
from sim.game.record import Move
from sim.model import moves
from sim.model.classes import Classes, Detail, classes_of, keeps_in
from sim.model.course import Terms, room, terms_of, useful_bank, winning_bank
from sim.model.hands import hands_of, throws_of
from sim.policy.playbook import Playbook, blank_playbook
from sim.policy.situations import EVERYTHING, Situations
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import Hand
from sim.rulebook.throws import Keep

_WIDEST_TABLE = 4096


class Questions(NamedTuple):
    """Throws and offers that wait for a move, with the turn's total before each, in steps."""

    situations: Situations
    total: Ints
    throw: Ints
    others: Ints | None = None
    """At a table of three or more: the other scores, by [question, seat after the mover]."""

    def take(self, which: Any) -> "Questions":
        others = None if self.others is None else self.others[which]
        return Questions(self.situations.take(which), self.total[which], self.throw[which], others)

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

    def __init__(self, name: str, rules: Rules, detail: Detail) -> None:
        self.name, self.rules, self.terms, self.detail = name, rules, terms_of(rules), detail
        self.hands, self.classes = hands_of(rules), classes_of(rules, detail)
        self.playbook = blank_playbook(self.classes)

    def decide(self, questions: Questions) -> Ints:
        """A packed move for each question."""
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
        columns = situations.aspects(self.terms)
        return distinct_rows(0 * situations.score, *(columns[a] for a in sorted(self.aspects)))

    def prepare(self, decisions: float) -> None:
        """Write the playbook, if that is quicker than being asked about so many decisions."""
        if not self.playbook.width:
            self.playbook = self._playbook_for(decisions) or self.playbook

    def _playbook_for(self, decisions: float) -> Playbook | None:
        return None

    def playbook_in(self, situations: Situations, others: Ints | None) -> tuple[Playbook, Ints]:
        """A playbook for following these turns to the end, and the plan of each."""
        return self.playbook, self.playbook.plan_of(situations, others)

    def move(self, game: Game) -> Move:
        """The move for a game that waits for one, with the engine's help if it gets any."""
        if self.assisted:
            for keep in game.keeps():
                if game.wins_at_once(keep):
                    return Move(keep.dice, bank=True)
        return self._own_move(game)

    def take(self, game: Game) -> bool:
        """Whether it takes the offer that a game waits on."""
        return bool(self.moves_for(question_of(game))[0] == moves.TAKE)

    def moves_made(self, questions: Questions) -> Ints:
        """Its moves as the engine makes them: with its help, and with no bank that is barred."""
        situations, total, throw, others = questions
        terms, classes, (score, lead, _, _) = self.terms, self.classes, situations
        made = classes.best_bank[classes.of_throw[throw]]
        if terms.exact:
            rows = classes.row_of_room.take(questions.room_left(terms), mode="clip")
            made = classes.fitting[rows, classes.of_throw[throw]]
        winning = winning_bank(terms, score, lead, lead if others is None else others[:, 0])
        own = (total + moves.unpack(made)[0] < winning) | (not self.assisted)
        made[own] = self.moves_for(questions.take(own))
        useful = total + moves.unpack(made)[0] >= useful_bank(terms, score, lead * self.assisted)
        return np.where(useful, made, made & ~moves.STOP)

    def ready_for(self, situations: Situations) -> Self:
        """The same policy for these turns alone, where that makes many questions quicker."""
        return self

    def moves_for(self, questions: Questions) -> Ints:
        """Like `decide`, but from the playbook as far as that goes."""
        situations, total, throw, others = questions
        plans = self.playbook.plan_of(situations, others)
        packed = self.playbook.look_up(plans, total, self.classes.of_throw[throw])
        if (asked := packed == moves.ASK).any():
            packed[asked] = self.decide(questions.take(asked))
        return packed

    def _own_move(self, game: Game) -> Move:
        question = question_of(game)
        steps, hand, bank = moves.unpack(int(self.moves_for(question)[0]))
        keep = throws_of(self.rules).keep_of(
            question.throw[0], game.keeps(), steps * self.terms.step, hand
        )
        return Move(keep.dice, bool(bank) and (not self.assisted or worth_banking(game, keep)))


def question_of(game: Game) -> Questions:
    step, scores = terms_of(game.rules).step, game.scores
    others = np.array([scores[game.player + 1 :] + scores[: game.player]]) // step
    points, hand = (
        (game.offer.total, Hand(*game.offer[1:])) if game.offer else (game.total, hand_of(game))
    )
    throw = throws_of(rules_of(game)).number_of(hand, game.showing)
    total, thrown = np.array([points // step]), np.array([throw])
    return Questions(Situations.of_game(game), total, thrown, others if game.players > 2 else None)


def worth_banking(game: Game, keep: Keep) -> bool:
    """Whether banking is legal and no certain loss."""
    terms = terms_of(game.rules)
    least = useful_bank(terms, *(game.scores[p] // terms.step for p in (game.player, game.rival)))
    return game.can_bank(keep) and bool(game.total + keep.points >= least * terms.step)


def table_width(rules: Rules) -> int:
    """How many totals a playbook covers. Rarer ones are asked about."""
    return min(highest_total(rules), 2 * reach(rules, OVERSHOOT_CHANCE), _WIDEST_TABLE)
