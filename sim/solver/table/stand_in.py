"""A stand-in for `all-rivals` in games by the thousand, for which its last turns are too slow."""

import numpy as np

from sim.base.arrays import Ints, frozen
from sim.policy.policy import Policy, Questions
from sim.solver.duel.optimal import OptimalPolicy
from sim.solver.table.all_rivals import AllRivalsPolicy


class StandInPolicy(Policy):
    """Plays as `all-rivals`, but in a last turn only to pass the lead."""

    def __init__(self, perfect: OptimalPolicy) -> None:
        super().__init__("all-rivals", perfect.rules, perfect.detail)
        self._perfect, real = perfect, AllRivalsPolicy(perfect)
        real.prepare(np.inf)
        as_one, size = real.playbook.as_one.copy(), self.terms.goal - self.terms.lowest
        as_one[:size, size:] = np.arange(size, len(as_one))
        self.playbook = real.playbook._replace(as_one=frozen(as_one))

    def decide(self, questions: Questions) -> Ints:
        """What the playbook lacks is rare, and is played as against the leader."""
        return self._perfect.decide(questions._replace(others=None))
