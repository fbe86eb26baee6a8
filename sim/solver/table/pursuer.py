"""Last turns from a table, against one imagined pursuer who stands for all that are still to come.

Once someone is at the target, only two numbers then matter: the points that are needed to pass the
lead, and the pursuer's *gap*, which is what they would need to pass the mover in turn. A turn that
needs less is one that needs more and has come part of the way. So one pass for each gap solves all
turns, by *position*: the total less what is needed, counted from the most that can be.
"""

from functools import cached_property

import numpy as np

from sim.base.arrays import Floats, Ints, frozen
from sim.base.limits import require_memory
from sim.best_turn.backward import Payoffs, roll_values
from sim.best_turn.cutoffs import highest_score, highest_total, reach, top_total
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import Detail
from sim.model.course import terms_of, useful_bank
from sim.model.hands import FRESH
from sim.model.moves import ASK
from sim.model.situations import Situations
from sim.policy.grid import grid_of
from sim.policy.playbook import Playbook
from sim.policy.playbook_writer import NO_OFFERS, Answers, PlaybookWriter, keep_tree
from sim.policy.value_policy import TablePolicy, TurnValues
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver.table.last_turns import WINS, fails_to_gain

_MOST_GAPS = 64
"""So many pursuers are imagined at most. They lie closest together near the lead."""


def one_pursuer_serves(rules: Rules) -> bool:
    """Whether these rules have last turns that two numbers describe.

    An offer adds a third, which is what the next player needs after taking it. In a last round, so
    do the way to the target and the chance of winning with no more points.
    """
    terms = terms_of(rules)
    return terms.has_last_turns and not (terms.has_offers or terms.rounds)


class PursuerPolicy(TablePolicy):
    """Plays last turns against one pursuer, who is as much of a threat as all the real ones."""

    def __init__(self, rules: Rules) -> None:
        super().__init__("last turn", rules, Detail.ALL_KEEPS)
        self._most = most = highest_total(rules)
        fails = fails_to_gain(rules)[:, FRESH]
        self._threat = _threats(fails, 2 * reach(rivals_rules(rules), 0.5))
        gaps = np.geomspace(1, most, _MOST_GAPS).round().astype(np.int64)
        ahead = np.arange(highest_score(rules) + 2 - self.terms.goal)
        holds = fails.take(gaps[:, np.newaxis] + ahead, mode="clip")
        holds = np.vstack([np.ones(len(ahead)), holds])  # the first pursuer is nobody
        threats, first = np.unique(np.append(0, self._threat[gaps]), return_index=True)
        self._midway = (threats[:-1] + threats[1:]) / 2
        self._bank = np.hstack([np.full((len(first), most), -np.inf), holds[first]])
        """By [pursuer, position], from the least threat up."""

    def payoffs(self, situations: Situations) -> Payoffs:
        top = top_total(self.rules, situations)
        pursuer, position = self._places(situations, np.arange(top.max() + 1)[:, np.newaxis])
        bank = self._bank[pursuer, position].T[..., np.newaxis]
        return Payoffs(bank, top, np.tile(WINS, (len(top), 1)))

    def worth(self, situations: Situations, total: Ints, hand: Ints) -> tuple[Floats, Floats]:
        at = *self._places(situations, total), hand
        return self._values.bank[at], self._values.roll[at]

    def _places(self, turns: Situations, total: Ints) -> tuple[Ints, Ints]:
        """The pursuer in each of these turns, and the position of each total."""
        terms, needed = self.terms, turns.useful_bank(self.terms)
        gaps = useful_bank(terms, turns.scores[:, 1:], (turns.score + needed + 1)[:, np.newaxis])
        threats = self._threat.take(gaps, mode="clip") * turns.have_turns_left(terms)
        pursuer = np.searchsorted(self._midway, threats.sum(axis=1))
        return pursuer, np.clip(self._most + total - needed, 0, self._bank.shape[1] - 1)

    @cached_property
    def _values(self) -> TurnValues:
        """By [pursuer, position, hand]."""
        require_memory(16 * self._bank.size * len(self.hands.dice), "preparing all-rivals")
        pursuers, positions = self._bank.shape
        bank, top = self._bank[..., np.newaxis], np.full(pursuers, positions - 1)
        payoffs = Payoffs(bank, top, np.tile(WINS, (pursuers, 1)))
        roll = roll_values(tree_of(self.rules, self.detail), payoffs)
        return TurnValues.of(self.hands, bank, roll)

    def written_into(self, playbook: Playbook) -> Playbook:
        """A playbook for two, with the moves of last turns that are the same against any pursuer.

        A playbook does not see who is still to come. But few moves depend on that, so few are left
        to be asked about.
        """
        agreed, width = self._agreed_moves(), playbook.width
        position = np.arange(self._most, -1, -1)[:, np.newaxis] + np.arange(width + 1)
        rows = len(playbook.moves) + np.minimum(position, len(agreed) - 1) * agreed.shape[1]
        rows[:, width] = 0
        every, plans = grid_of(self.rules).situations(), playbook.plans.copy()
        last = np.flatnonzero(every.is_last_turn(self.terms))
        plans[last] = len(playbook.rows) + every.take(last).useful_bank(self.terms) * (width + 1)
        return playbook._replace(
            plans=frozen(plans),
            rows=frozen(np.append(playbook.rows, rows.astype(playbook.rows.dtype))),
            moves=frozen(np.append(playbook.moves, agreed.astype(playbook.moves.dtype))),
        )

    def _agreed_moves(self) -> Ints:
        """By [position, class]: the move against every pursuer, or else `ASK`."""
        (bank, roll), classes, (pursuers, positions) = self._values, self.classes, self._bank.shape
        writer = PlaybookWriter(self.terms, classes, keep_tree(classes), pursuers, positions)
        ratings, banks = np.maximum(bank, roll), (bank >= roll).view(np.int8)
        at_goal, widths = np.array([self.terms.goal]), np.array([positions])
        for pursuer in np.arange(pursuers)[:, np.newaxis]:  # the writer makes room for all it gets
            where = classes.keeps.hand, pursuer
            writer.add(Answers(ratings, *where), Answers(banks, *where), NO_OFFERS, at_goal, widths)
        book = writer.finish(grid_of(self.rules, frozenset()), np.arange(pursuers))
        moves = book.moves.reshape(-1, len(classes.chance))
        first, *others = book.rows.reshape(-1, positions + 1)[1:, :-1] // moves.shape[1]
        agreed: Ints = moves[first]
        for rows in others:
            agreed[moves[rows] != agreed] = ASK
        return agreed


def _threats(fails: Floats, further: int) -> Floats:
    """By gap: how much safer a lead becomes, in logarithms, from up to so many more points.

    Chances of failing multiply, so the threats of several pursuers add up. Matching the chance of
    the least lead instead loses twice as much: the play depends on how the chance grows.
    """
    logs = np.log(np.maximum(fails, 1e-300))
    beyond = logs.take(np.arange(len(logs))[:, np.newaxis] + np.arange(further) + 1, mode="clip")
    return np.asarray(np.maximum((beyond - logs[:, np.newaxis]).mean(axis=1), 0))
