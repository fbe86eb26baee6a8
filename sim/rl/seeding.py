"""Which game comes next: the next of a seed's games, or one drawn from `np_random`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from sim.base.arrays import Array, Ints
from sim.base.errors import InputError
from sim.base.limits import MAX_SEED
from sim.game.dice import branch, chosen_seed, table_keys

_SET_BY_HAND = -1
"""Gymnasium's `np_random_seed` once `np_random` has been set."""


class Seeded:
    """Gymnasium's seeding, for an environment with one or more slots that each hold a game.

    A seed stands for the games of a tournament, so a slot that has one counts through those and
    draws nothing. Setting `np_random` takes the seeds away.
    """

    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None

    def _make_slots(self, count: int) -> None:
        self._has_seed = np.zeros(count, np.bool_)
        self._seeds, self._dealt = np.zeros(count, np.uint64), np.zeros(count, np.int64)
        self._keys = np.zeros((count, 2), np.uint64)

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Once it is set, every later episode is drawn from it."""
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = value, _SET_BY_HAND
        self._has_seed[:] = False

    @property
    def np_random_seed(self) -> int:
        """The seed of `np_random`, or -1 if that was set."""
        if self._np_random_seed is None:
            self._np_random, self._np_random_seed = seeding.np_random()
        return self._np_random_seed

    def _take_seed(self, seed: object) -> None:
        """Seed every slot, slot i with seed + i. With None, slots go on as they were."""
        if seed is not None:
            self._np_random, self._np_random_seed = seeding.np_random(_checked(seed))
        elif self._has_seed.any() or self.np_random_seed == _SET_BY_HAND:
            return
        for slot in range(len(self._seeds)):
            self._start(slot, self.np_random_seed + slot)

    def _take_seeds(self, seeds: Iterable[Any]) -> None:
        """Give each slot its own seed. Those with None go on as they were."""
        checked = [None if seed is None else _checked(seed) for seed in seeds]
        if len(checked) != len(self._seeds):
            raise InputError(f"reset takes one seed or {len(self._seeds)}, not {len(checked)}")
        self._take_seed(None)
        for slot, seed in enumerate(checked):
            if seed is not None:
                self._start(slot, seed)

    def _next_games(self, slots: Ints) -> tuple[Array, Ints]:
        """The keys of each slot's table, and the number of its next game."""
        for slot in slots[~self._has_seed[slots]]:
            # The number is drawn too, because it decides who starts.
            seed, self._dealt[slot] = self.np_random.integers(2**62, size=2).tolist()
            self._seeds[slot], self._keys[slot] = seed, table_keys(seed, 0)
        numbers = self._dealt[slots]
        self._dealt[slots] += 1
        return self._keys[slots], numbers

    def _next_game(self) -> tuple[int, int]:
        """The seed and the number of the next game, where there is one slot."""
        _, numbers = self._next_games(np.zeros(1, np.int64))
        return int(self._seeds[0]), int(numbers[0])

    def _start(self, slot: int, seed: int) -> None:
        word = _in_one_word(seed)
        self._seeds[slot], self._keys[slot] = word, table_keys(word, 0)
        self._has_seed[slot], self._dealt[slot] = True, 0


def _checked(seed: object) -> int:
    return int(seed) if isinstance(seed, int) and seed >= 0 else chosen_seed(seed)


def _in_one_word(seed: int) -> int:
    """Fold one of Gymnasium's seeds, which have any length, into the 64 bits of the dice's."""
    while seed > MAX_SEED:
        seed = (seed >> 128 << 64) | branch(seed & MAX_SEED, seed >> 64 & MAX_SEED)
    return seed
