"""The vector environment's games on one set of lanes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sim.base.arrays import Array, Bools, Ints
from sim.model.hands import throws_of
from sim.policy.policy import Policy
from sim.rl.frame import learners_frame
from sim.rl.scene import Scene
from sim.rl.table import COLLECT, LOSS, WIN, Table
from sim.rulebook.scoring import scorer
from sim.simulator.counts import NOBODY, no_counts
from sim.simulator.engine.lanes import Lanes, Starts
from sim.simulator.engine.shelf import Shelf

Dealer = Callable[[Ints], tuple[Array, Ints]]
"""From slots of the environment to the keys and the numbers of their next games."""
_LEARNER = 0


class Block:
    """As many games as one set of lanes holds. Between steps, each waits for the learner.

    A game that is forfeited or truncated is left waiting until the next is dealt over it.
    """

    def __init__(
        self, table: Table, shelf: Shelf, policies: list[Policy], part: slice, most_steps: float
    ) -> None:
        self._table, self.part, self._most_steps = table, part, most_steps
        self._size = part.stop - part.start
        self._lanes = Lanes(shelf, table.last_turn_played)
        self._lanes.seat(policies, no_counts(table.players), self._size)
        self._steps = np.zeros(self._size, np.int64)
        self.playing = np.zeros(self._size, np.bool_)

    @property
    def deciding(self) -> Bools:
        """The games whose next action counts."""
        return self.playing & ~self._ended_early

    def reset(self, dealer: Dealer, scores: Sequence[int]) -> None:
        """Start every game from these scores. Those that follow by themselves start from 0."""
        everywhere, usual = np.ones(self._size, np.bool_), Starts.from_nothing(len(scores))
        steps = np.array([scores]) // self._table.observer.terms.step
        self._lanes.start_from(usual._replace(scores=steps))
        self._play_on(everywhere, dealer)
        self._lanes.start_from(usual)
        self._settle(~everywhere)

    def step(self, actions: Ints, illegal: Bools, dealer: Dealer) -> None:
        moving, waiting = self.deciding & ~illegal, self._waiting
        moves = self._table.actions.moves(self._questions, (actions * moving)[waiting])
        self._lanes.answer(waiting[moving[waiting]], moves[moving[waiting]])
        self._steps += 1
        self._play_on(~self.playing, dealer)
        self._settle(illegal)

    def in_words(self) -> list[str]:
        lines, step = ["The game is over."] * self._size, self._table.observer.terms.step
        scores, rivals, _, _ = self._questions.situations
        for game, score, rival, scene in zip(
            self._waiting, scores * step, rivals * step, self._scenes(), strict=True
        ):
            if self.deciding[game]:
                lines[game] = f"The learner has {score:,} against {rival:,}, {scene}."
        return lines

    def frames(self) -> Iterator[Array]:
        scenes = self._scenes()
        for game in range(self._size):
            scores = self._lanes.scores(game, _LEARNER)
            if self._over[game]:
                winner = self._winner[game]
                player = None if winner == NOBODY else [*scores].index(winner)
                yield learners_frame([*scores.values()], player, None)
            else:
                yield learners_frame([*scores.values()], _LEARNER, next(scenes))

    def _scenes(self) -> Iterator[Scene]:
        """One for each game that waits."""
        throws, hands = throws_of(self._table.rules), scorer(self._table.rules).hands
        totals = self._questions.total * self._table.observer.terms.step
        for total, throw in zip(totals.tolist(), self._questions.throw, strict=True):
            dice, open_set, _ = hands[throws.hand[throw]]
            yield Scene(total, dice, open_set, throws.throw(throw).dice)

    def _play_on(self, anew: Bools, dealer: Dealer) -> None:
        """Deal the games that start `anew`, and play every game to the learner's next move."""
        lanes, opponents = self._lanes, range(1, self._table.players)
        self._steps[anew] = 0
        empty = np.flatnonzero(anew)
        lanes.deal(empty, *dealer(empty + self.part.start))
        while lanes.advance() or lanes.ask(opponents):
            pass
        turns, self._over, self._winner = lanes.outcomes()
        self._cut_short = self._table.passes_limit(turns, self._over)
        self._ended_early: Bools = anew & (self._over | self._cut_short)
        self._waiting, self._questions = lanes.questions(_LEARNER)

    def _settle(self, illegal: Bools) -> None:
        """Work out what the step returns."""
        table, observer, early = self._table, self._table.observer, self._ended_early
        self.terminated = illegal | (self._over & ~self._cut_short & ~early)
        # Like Gymnasium's TimeLimit, the last step truncates even a game that it also ends.
        self.truncated = (self._cut_short & ~early) | (self._steps >= self._most_steps)
        self.playing = ~(self.terminated | self.truncated)
        won = (self._winner == _LEARNER) & ~illegal
        self.rewards = self.terminated * np.where(won, WIN, LOSS) + 0.0
        self.observations = np.zeros((self._size, observer.size), np.float32)
        self.masks = np.zeros((self._size, len(table.actions)), np.bool_)
        self.observations[self._waiting] = observer.observe(self._questions)
        self.masks[self._waiting] = table.actions.masks(self._questions)
        self.observations[illegal], self.masks[illegal | early] = 0, False
        self.masks[early, COLLECT] = True
        for game in np.flatnonzero(early | (self._over & self._cut_short)).tolist():
            scores = self._lanes.scores(game, _LEARNER)
            self.observations[game] = table.see_scores([*scores.values()])[0]
