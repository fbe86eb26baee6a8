"""The game alone, against the plain game and against the evaluation of its own bot."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.game.dice import DiceStream
from sim.roster.naming import Resolver
from sim.solver.matches.exact_chances import exact_policy
from tests import examples
from tests.examples import SHORT, rule_sets
from tests.solver.test_reference import reference

BOTS = st.sampled_from(["threshold:300", "expected-value", examples.chaser, examples.drops_fives])


def turns_played(bot, rules, games):
    """Each game's turns in the plain game, with a rival who is never given the dice."""
    policy, dice = exact_policy(Resolver().one(bot), rules), DiceStream(1)
    for _ in range(games):
        game = sim.Game(rules, first=0, dice=dice)
        while not game.over:
            game.player, game.offer = 0, None
            game.throw()
            if game.showing:
                game.play(policy.move(game))
        yield game.turns


@settings(max_examples=8)
@given(
    rule_sets(final_round=False, equal_turns=False, rounds=0, dice=6, target=1000),
    st.one_of(st.none(), BOTS),
)
def test_the_plain_game_takes_as_many_turns(rules, bot):
    bot = bot or sim.solve(rules, players=1).bot
    played = np.array(list(turns_played(bot, rules, 300)))
    error = played.std() / len(played) ** 0.5
    assert abs(played.mean() - sim.evaluate(bot, rules=rules).turns) <= 4.5 * error + 0.01


@settings(max_examples=12)
@given(rule_sets(rounds=0), BOTS)
def test_the_solved_bot_takes_the_solved_turns_and_no_bot_fewer(rules, bot):
    solution = sim.solve(rules, players=1)
    assert sim.evaluate(solution.bot, rules=rules).turns == pytest.approx(solution.turns, rel=1e-9)
    assert sim.evaluate(bot, rules=rules).turns >= solution.turns * (1 - 1e-9)
    advice = sim.advise(throwing=rules.dice, goal="turns", rules=rules)
    assert list(advice.moves["value"]) == pytest.approx([solution.turns], rel=1e-9)


@pytest.mark.parametrize(
    "keys",
    [
        {"exact_target": True, "entry": 300, "hot_dice": "forced", "piggyback": True},
        {"exact_target": True, "must_keep": True, "may_bank": examples.round_totals},
        {"may_bank": examples.few_dice, "edit_keeps": examples.no_lone_fives},
        {"grow_sets": True, "four_of_a_kind": "double", "full_house": 400, "farkle_penalty": 200},
    ],
)
def test_the_fewest_turns_are_those_of_the_reference(keys):
    rules = sim.Rules(target=600, dice=5, **keys)
    assert sim.solve(rules, players=1).turns == pytest.approx(reference(rules).fewest_turns())


def test_a_dead_end_that_nobody_banks_does_not_stop_the_game():
    keys = {"single_one": 200, "single_five": 0, "min_bank": 600, "piggyback": True}
    rules = sim.Rules(target=600, exact_target=True, **keys)
    solution = sim.solve(rules, players=1)
    assert solution.turns == pytest.approx(reference(rules).fewest_turns())
    assert list(np.isinf(solution.turns_left[0])) == [False] * 5 + [True]
    with pytest.raises(sim.InputError, match="from 500, a player alone can never"):
        sim.advise(throwing=6, scores=[500], goal="turns", rules=rules)


def test_a_bank_into_a_dead_end_never_finishes():
    rules = sim.Rules(target=600, exact_target=True, single_one=200, single_five=0, entry=600)
    advice = sim.advise("333246", scores=[200], goal="turns", rules=rules)
    assert [move["value"] is None for move in advice.to_dict()["moves"]] == [False, True]
    assert "never" in str(advice)


def test_any_score_finishes_the_shortest_game():
    turns = sim.solve(sim.Rules(target=50), players=1).turns
    assert turns == pytest.approx(1 / (1 - 1080 / 6**6), rel=1e-12)


def test_a_final_round_means_nothing_alone():
    final = sim.Rules.load(SHORT, final_round=True)
    turns = sim.solve(SHORT, players=1).turns
    assert sim.solve(final, players=1).turns == pytest.approx(turns, abs=1e-13)
    without = sim.evaluate("threshold:2000", rules=SHORT).turns
    assert sim.evaluate("threshold:2000", rules=final).turns == pytest.approx(without, rel=1e-12)


def test_the_rival_of_a_bot_alone_stays_on_0():
    chaser, plain = (sim.evaluate(b, rules=SHORT).turns for b in (examples.chaser, "threshold:300"))
    assert chaser == pytest.approx(plain, rel=1e-12)


def test_the_solved_bot_sits_at_a_table_with_a_final_round():
    rules = sim.Rules(target=1000, final_round=True)
    bots = [sim.solve(rules, players=1).bot, "threshold:300"]
    exact = sim.evaluate(bots, rules=rules).results["win_rate"][0]
    played = sim.tournament(bots, rules=rules, games=20_000, seed=1).standings.set_index("bot")
    assert examples.close_to(played["win_rate"]["fewest-turns"], exact, 20_000)


@pytest.mark.parametrize("keys", [{"entry": 200_000}, {"entry": 30_000, "four_twos_wipe": True}])
def test_a_bot_that_all_but_never_finishes_gets_no_figure(keys):
    evaluation = sim.evaluate("threshold", rules=sim.Rules.load(SHORT, **keys))
    assert evaluation.turns is None and "No mean is given" in str(evaluation)
    assert evaluation.to_dict()["results"] == [{"bot": "threshold", "turns": None}]


def test_thresholds_are_where_advice_starts_to_bank():
    rules = sim.Rules(target=3000, farkle_penalty=500)
    lowest = sim.solve(rules, players=1).thresholds(farkles=2).loc[1000, 4]
    position = {"throwing": 4, "scores": [1000], "farkles": [2], "goal": "turns", "rules": rules}
    best = [sim.advise(total=t, **position).moves["action"][0] for t in (lowest - 50, lowest)]
    assert best == ["roll", "bank"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": 10**6}, "states, past the limit"),
        ({"entry": 50_000}, "no game to solve"),
        ({"dice": 2, "farkle_penalty": 5000, "target": 30_000}, "over 10,000,000 turns"),
    ],
)
def test_hopeless_and_huge_rules_are_refused(keys, message):
    with pytest.raises(sim.InputError, match=message):
        sim.solve(sim.Rules(**keys), players=1)
