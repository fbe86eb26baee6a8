from collections import Counter

from scipy.stats import chisquare

from sim.game.dice import DiceStream, branch, seating, table_keys
from sim.rulebook.throws import chances


def test_the_generator_is_splitmix64():
    assert [branch(0, n) for n in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_throws_are_fair_within_and_across_games():
    streams = [DiceStream(1, 0, game) for game in range(3000)]
    seen = Counter(stream(3) for stream in streams for _ in range(10))
    expected = [30_000 * chance for chance in chances(3).values()]
    assert chisquare([seen[throw] for throw in chances(3)], expected).pvalue > 0.001


def test_every_run_of_games_gives_each_bot_each_seat():
    for start in range(0, 50, 5):
        seats = zip(*(seating(1, 2, start + game, 5) for game in range(5)), strict=True)
        assert all(sorted(seat) == list(range(5)) for seat in seats)


def test_all_orders_come_up_evenly():
    orders = Counter(tuple(seating(1, 0, game, 4)) for game in range(0, 24_000, 4))
    assert len(orders) == 6
    assert chisquare(list(orders.values())).pvalue > 0.001


def test_each_throw_is_the_high_word_of_its_number_times_the_rolls():
    stream, key = DiceStream(5, 1, 2), branch(table_keys(5, 1)[0], 2)
    for number in range(300):
        dice = number % 6 + 1
        roll = branch(key, number) * 6**dice >> 64
        assert stream(dice) == tuple(sorted(roll // 6**die % 6 + 1 for die in range(dice)))
