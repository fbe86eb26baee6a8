"""Bots that are prepared from the rules."""

import sim

KNOWN_BY_NAME = True
"""Saved runs know these bots by name, so an edit here must not change how they play."""


@sim.prepared
def expected_value(rules: sim.Rules, depth: int | None = None) -> sim.Bot:
    """Maximises the expected points of each turn; depth limits how far it looks ahead."""
    return sim.most_points(rules, depth)


@sim.prepared
def dynamic_programming(rules: sim.Rules) -> sim.Bot:
    """Maximises the chance of winning a two-player game against a perfect opponent."""
    return sim.solve(rules).bot


optimal = dynamic_programming


@sim.prepared
def all_rivals(rules: sim.Rules) -> sim.Bot:
    """Plays to win at a table of any size, weighing every rival."""
    return sim.most_wins(rules)


@sim.prepared
def optimal_3(rules: sim.Rules) -> sim.Bot:
    """Plays the game of three perfectly, and sits at no other table."""
    return sim.most_wins(rules, players=3)


@sim.prepared
def softmax(rules: sim.Rules, temperature: float = 0.01) -> sim.Bot:
    """Makes each move with a chance that grows with its win chance, the faster the colder it is."""
    return sim.softmax_of(rules, temperature)
