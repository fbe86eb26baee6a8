import numpy as np
import pytest

import sim
from sim.questions.audit.grading import grade
from sim.roster.naming import Resolver

TINY = sim.Rules(target=600)
LAST_ROUND = sim.Rules(target=400, dice=3, final_round=True, entry=150, three_of_a_kind=[300] * 6)
FALLING = sim.Rules(
    target=400, farkle_penalty=100, four_twos_wipe=True, six_of_a_kind_wins=True, hot_dice="forced"
)


def banks_at_once(observations, masks):
    """Unassisted, it banks even where that is a certain loss."""
    keep = observations[:, 8:14].argmax(axis=1)
    return 2 * keep + masks[np.arange(len(keep)), 2 * keep + 1]


class BanksAtOnce:
    def move(self, game, rng):
        best = game.keeps()[0]
        return sim.Move(best.dice, game.can_bank(best))


def exact_rate(bot, rules, players=2):
    rivals = ["optimal"] if players == 2 else ["optimal-3"] * 2
    return sim.evaluate([bot, *rivals], rules=rules).results["win_rate"][0]


@pytest.mark.parametrize(
    ("name", "games", "most"),
    [
        ("threshold:100", 300, 0.99),
        ("threshold:100", 1, 1),
        ("threshold:100", 10, 1),
        ("catch-up", 50, 1),
    ],
)
def test_intervals_cover_the_exact_rate_as_often_as_they_claim(name, games, most):
    bot, exact = Resolver().one(name), exact_rate(name, TINY)
    grades = [grade(bot, TINY, 2, games, seed) for seed in range(150)]
    assert all(each.low <= each.win_rate <= each.high > each.low for each in grades)
    assert 0.92 <= np.mean([each.low <= exact <= each.high for each in grades]) <= most


@pytest.mark.parametrize("rules", [LAST_ROUND, FALLING])
@pytest.mark.parametrize("bot", ["threshold:300", "threshold:50", sim.action_bot(banks_at_once)])
def test_losses_add_up_to_the_exact_rate_with_and_without_the_engines_help(bot, rules):
    graded = grade(Resolver().one(bot), rules, 2, 5000, 1)
    assert graded.win_rate == pytest.approx(exact_rate(bot, rules), abs=graded.high - graded.low)
    assert graded.high - graded.low < 0.015


@pytest.mark.parametrize("rules", [TINY, LAST_ROUND])
@pytest.mark.parametrize("bot", ["threshold:50", "optimal", sim.action_bot(banks_at_once)])
def test_losses_add_up_to_the_exact_rate_at_a_table_of_three(bot, rules):
    graded = grade(Resolver().one(bot), rules, 3, 5000, 1)
    width = graded.high - graded.low
    assert graded.win_rate == pytest.approx(exact_rate(bot, rules, 3), abs=width)
    assert width < 0.015


@pytest.mark.parametrize("players", [2, 3])
def test_a_player_class_is_graded_like_a_network_that_plays_the_same(players):
    bots = BanksAtOnce, sim.action_bot(banks_at_once)
    one, other = (grade(Resolver().one(bot), LAST_ROUND, players, 200, 1) for bot in bots)
    assert one[:4] == pytest.approx(other[:4])
    assert one.mistakes["loss"] == pytest.approx(other.mistakes["loss"])
