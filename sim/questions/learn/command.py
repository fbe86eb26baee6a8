"""The `learn` function, which trains the reference learner."""

from sim.base.progress import progress
from sim.game.dice import chosen_seed
from sim.learning import learner
from sim.learning.learner import Learner
from sim.questions import options
from sim.questions.options import Count
from sim.rulebook.ruleset import RulesLike

LEARNING_GAMES = 10_000_000


def learn(
    rules: RulesLike = None, *, games: Count = LEARNING_GAMES, seed: Count | None = None
) -> Learner:
    """Learn by temporal differences in so many games of self-play, on one core."""
    rules, games = options.fair_rules(rules, "learning"), options.games(games)
    with progress("learning", games, "games") as advance:
        return learner.train(rules, chosen_seed(seed), games, advance)
