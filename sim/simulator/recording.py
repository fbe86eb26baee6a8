"""The questions that come up when a policy plays itself."""

from collections.abc import Iterator

import numpy as np

from sim.base.limits import DEFAULT_MAX_TURNS
from sim.game.dice import table_keys
from sim.policy.policy import Policy, Questions
from sim.simulator.counts import no_counts
from sim.simulator.engine.lanes import GameLanes
from sim.simulator.engine.shelf import Shelf

GAMES_AT_ONCE = 2112


def questions_in_play(policy: Policy, seed: int, games: int) -> Iterator[Questions]:
    """Batches of questions, one from each game in play, with those of the first place first.

    Seeded training data depends on this order, and so on which lane gets which game. The places
    take their turns by an alternating clock, and the lane that is free earliest is dealt first.
    """
    asker, size, dealt = Policy("asker", policy.rules, policy.detail), min(games, GAMES_AT_ONCE), 0
    asker.assisted = False
    lanes = GameLanes(Shelf([asker]), DEFAULT_MAX_TURNS)
    lanes.seat([asker, asker], no_counts(2), size)
    keys = np.tile(np.array(table_keys(seed, 0), np.uint64), (size, 1))
    clock_at_start = np.full(size, -1)
    while True:
        while lanes.advance():
            pass
        turns, free, _ = lanes.outcomes()
        clock = clock_at_start + turns
        if dealt < games and free.any():
            now = clock[free].min()
            chosen = np.flatnonzero(free & (clock == now))[: games - dealt]
            numbers, dealt = dealt + np.arange(len(chosen)), dealt + len(chosen)
            lanes.deal(chosen, keys, numbers)
            clock_at_start[chosen] = now + (numbers - now - 1) % 2
        elif free.all():
            return
        else:
            for place in range(2):
                waiting, questions = lanes.questions(place)
                yield questions
                lanes.answer(waiting, policy.moves_for(questions, lanes.luck(waiting)))
                clock_at_start[waiting] = place - 1 - turns[waiting]
