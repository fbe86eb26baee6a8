import zlib

import gymnasium
import numpy as np
import pytest

import sim
from tests.rl.playing import ID, KINDS, make, play


def run(env, seed):
    env.reset(seed=seed)
    return play(env)


@pytest.mark.parametrize(
    ("kind", "checksum"), [("single", 2282643138), ("vector", 3330548400), ("aec", 1096291478)]
)
def test_a_seed_keeps_its_episodes(kind, checksum):
    played = [run(make(kind), seed) for seed in (0, 7, 2**64 - 3)]
    assert zlib.crc32(np.array(played, "<f4").tobytes()) == checksum


@pytest.mark.parametrize("kind", KINDS)
def test_setting_np_random_governs_later_episodes(kind):
    def played(seed, generator):
        env = make(kind)
        env.reset(seed=seed)
        env.np_random = np.random.default_rng(generator)
        assert env.np_random_seed == -1
        first = run(env, None)
        assert run(env, 3) == run(make(kind), 3)
        return first

    assert played(1, 5) == played(2, 5) != played(1, 6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_generator_that_is_wound_back_repeats_its_episodes(kind):
    env = make(kind)
    env.np_random = np.random.default_rng(1)
    state, first = env.np_random.bit_generator.state, run(env, None)
    env.np_random.bit_generator.state = state
    assert run(env, None) == first


def test_drawn_games_put_the_learner_in_either_seat():
    env, seats = make("single", render_mode="ansi"), set()
    env.np_random = np.random.default_rng(1)
    for _ in range(20):
        env.reset()
        seats.add(env.render()[-2])
    assert seats == {"0", "1"}


@pytest.mark.parametrize("kind", KINDS)
def test_np_random_seed_repeats_an_unseeded_run(kind):
    env = make(kind)
    assert run(env, None) == run(make(kind), env.np_random_seed)


@pytest.mark.parametrize("kind", KINDS)
def test_every_bit_of_a_long_seed_counts(kind):
    env, seeds = make(kind), [0, 2**64, 2**65, 2**128, 2**200, 2**200 + 2**64]
    assert len({str(run(env, seed)) for seed in seeds}) == len(seeds)
    assert run(env, 2**200) == run(make(kind), 2**200)


@pytest.mark.parametrize("seed", [2**64 - 2, 2**100, [2**70, None, 4], [None] * 3])
def test_the_vector_environment_takes_seeds_as_gymnasiums_own_does(seed):
    ours, theirs = (
        gymnasium.make_vec(ID, 3, mode, opponents="threshold") for mode in (None, "sync")
    )
    for each in (1, seed, None):
        np.testing.assert_array_equal(ours.reset(seed=each)[0], theirs.reset(seed=each)[0])


@pytest.mark.parametrize("seed", [-1, [1, 2], [1, 2, -3]])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(sim.InputError, match="seed"):
        make("vector").reset(seed=seed)
