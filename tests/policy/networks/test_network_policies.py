import numpy as np
import pytest

import sim
from sim.model.situations import Situations
from sim.rulebook.scoring import scorer
from sim.solver.perfect.optimal import optimal_policy
from tests.agents import HOUSE_RULES
from tests.examples import SHORT, close_to

TINY = sim.Rules(target=600, entry=300, farkle_penalty=200, hot_dice="forced")


def most_points_and(bank_from):
    def choose(seen, masks):
        keep = seen[:, 8:14].argmax(axis=1)
        total = np.round(1000 * (seen[:, 2] + seen[:, 8:14].max(axis=1)))
        return 2 * keep + ((total >= bank_from) & masks[np.arange(len(keep)), 2 * keep + 1])

    return sim.action_bot(choose)


def rate(bot, other, rules=SHORT):
    return sim.evaluate([bot, other], rules=rules).results["win_rate"][0]


def test_no_winning_move_is_made_for_a_batched_bot():
    assert rate(most_points_and(10**6), "threshold", sim.Rules(target=200)) == 0
    assert rate(most_points_and(50), "threshold:50") == pytest.approx(0.5, abs=1e-12)
    assert rate(most_points_and(400), "threshold:400") < 0.49


def test_a_batched_bot_is_called_for_batches_and_graded_as_it_plays():
    sizes, inner = [], most_points_and(350)._function.args[0]
    bot = sim.action_bot(lambda seen, masks: sizes.append(len(seen)) or inner(seen, masks))
    played = sim.audit(bot, rules=SHORT, games=20_000, seed=1, jobs=1)
    assert np.mean(sizes) > 100
    exact = sim.audit(bot, rules=SHORT)
    assert close_to(played.win_rate_vs_optimal, exact.win_rate_vs_optimal, 20_000)
    assert played.ci_low < played.win_rate_vs_optimal < played.ci_high
    assert exact.losses.to_numpy().sum() == pytest.approx(0.5 - exact.win_rate_vs_optimal)


@pytest.mark.parametrize(
    "rules",
    [TINY, sim.Rules(target=300, dice=3, final_round=True), *HOUSE_RULES.values()],
    ids=["tiny", "final_round", *HOUSE_RULES],
)
def test_the_solvers_own_values_make_a_perfect_value_bot(rules):
    perfect, numbers = optimal_policy(rules), np.zeros((7, 7, 7), int)
    for number, (dice, open_set, *_) in enumerate(scorer(rules).hands):
        numbers[dice, max(open_set, default=0), len(open_set)] = number

    def values(positions):
        score, rival, total = positions[:, :3].T // 50
        assert positions.shape[1] == (8 if rules.grow_sets else 6)
        hand = numbers[tuple(np.pad(positions, [(0, 0), (0, 2)])[:, [3, 6, 7]].T)]
        return perfect.worth(Situations.of_two(score, rival, *positions[:, 4:6].T), total, hand)[1]

    assert rate(sim.value_bot(values), "optimal", rules) == pytest.approx(0.5, abs=1e-8)
    asked = sim.audit(sim.value_bot(values), rules=rules, games=20, seed=1)  # with no playbook
    assert asked.win_rate_vs_optimal == pytest.approx(0.5, abs=1e-8)


@pytest.mark.parametrize("bank_from", [100, 450])
def test_a_bot_that_may_throw_past_a_win_is_graded_as_it_plays_with_offers(bank_from):
    inner = most_points_and(bank_from)._function.args[0]
    bot = sim.action_bot(
        lambda seen, masks: np.where(masks[:, -1], masks.shape[1] - 2, inner(seen, masks))
    )
    rules = sim.Rules(target=200, dice=3, piggyback=True)
    played = sim.tournament([bot, "threshold"], games=40_000, rules=rules, seed=1, keep_games=True)
    assert close_to(
        (played.game_rows["winner"] == "actions").mean(), rate(bot, "threshold", rules), 40_000
    )


def test_an_illegal_answer_to_an_offer_is_refused():
    bot = sim.action_bot(lambda seen, masks: masks[:, :-2].argmax(axis=1))
    with pytest.raises(sim.BotError, match=r"illegal action 0 .* offered \d+ with"):
        sim.tournament([bot, "threshold"], games=100, rules=HOUSE_RULES["piggyback"], seed=1)


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        (sim.action_bot(lambda seen, masks: masks.argmin(axis=1)), "illegal action .* thrown"),
        (sim.action_bot(lambda seen, masks: 0), "shape"),
        (sim.action_bot(lambda seen, masks: seen[:, 0]), "whole-number action"),
        (sim.action_bot(lambda seen, masks: masks.argmax(axis=1), players=3), "observes 3"),
        (sim.value_bot(lambda positions: positions[:, 0] * np.nan), "no finite number"),
        (sim.value_bot(lambda positions: np.random.random(len(positions))), "different answers"),
    ],
)
def test_a_faulty_batched_bot_is_refused(bot, message):
    with pytest.raises(sim.BotError, match=message):
        sim.tournament([bot, "threshold"], games=100, rules=SHORT, seed=1)
