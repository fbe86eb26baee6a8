"""Advice for points and for reaching a total, and advice before a throw."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.game.legal import bar_to_banking, room_to_keep
from sim.rulebook.scoring import scorer
from sim.rulebook.throws import Ending, chances
from tests.examples import SHORT, few_dice, round_totals, rule_sets
from tests.solver.test_reference import reference


def values(*dice, **options):
    return dict(sim.advise(*dice, **options).moves[["action", "value"]].to_numpy())


def plain_worth(rules, score, worth, six_alike, most):
    """The worth of throwing a hand on a total, by a recursion that gives up past `most`."""
    scoring = scorer(rules)

    @cache
    def throwing(total, hand):
        room, mean = room_to_keep(rules, score, total), 0
        for throw, chance in scoring.throws(hand) if total <= most else ():
            keeps = throw.within(room).keeps
            ways = (after(total + keep.points, scoring.after(hand, keep)) for keep in keeps)
            mean += chance * max(ways, default=six_alike * (throw.ending is Ending.SIX_ALIKE))
        return mean

    @cache
    def after(total, hand):
        is_barred = hand.must_roll or bar_to_banking(rules, score, total, hand.dice)
        banked = 0 if is_barred else worth(total)
        return banked if banked and banked == worth(most) else max(banked, throwing(total, hand))

    return throwing


@settings(max_examples=15)
@given(rule_sets(), st.sampled_from([1, 330, 600]), st.sampled_from([0, 200]))
def test_reaching_agrees_with_a_plain_recursion(rules, points, score):
    throwing = plain_worth(rules, score, lambda total: total >= points, 1, 20_000)
    found = values(throwing=rules.dice, scores=[score], goal=f"reach:{points}", rules=rules)
    assert found == pytest.approx({"roll": throwing(0, scorer(rules).fresh)}, abs=1e-8)


@pytest.mark.parametrize(
    "keys",
    [
        {"exact_target": True, "hot_dice": "forced", "min_bank": 300},
        {"exact_target": True, "must_keep": True, "may_bank": round_totals},
        {"may_bank": few_dice, "dice": 4},
    ],
)
def test_points_for_an_offered_set_agree_with_a_plain_recursion(keys):
    house = {"target": 1500, "grow_sets": True, "four_of_a_kind": "double", "piggyback": True}
    rules = sim.Rules(**house, **keys)
    throwing = plain_worth(rules, 500, lambda total: total, 0, 12_000)
    position = {"offered": True, "throwing": 1, "open_set": "222", "scores": [500]}
    for total in (300, 800, 1000, 1200):
        fresh, taken = (0, scorer(rules).fresh), (total, scorer(rules).hand(1, (2, 2, 2)))
        exact = {"fresh": throwing(*fresh), "take": throwing(*taken)}
        assert values(total=total, goal="points", rules=rules, **position) == pytest.approx(exact)


@settings(max_examples=15)
@given(rule_sets(exact_target=True, entry=0, farkle_penalty=0, six_of_a_kind_wins=False))
def test_points_short_of_an_exact_target_agree_with_the_reference(rules):
    found = values(throwing=rules.dice, goal="points", rules=rules)
    assert found == pytest.approx({"roll": reference(rules).turn_points(0)})


@settings(max_examples=10)
@given(rule_sets(farkle_penalty=0, exact_target=False, equal_turns=False, rounds=0))
def test_a_first_turn_is_worth_the_mean_of_the_bot_that_plays_for_points(rules):
    rules = sim.Rules.load(rules, target=100_000, final_round=False, six_of_a_kind_wins=False)
    mean = sim.turns("expected-value", exact=True, rules=rules).mean
    assert values(throwing=rules.dice, goal="points", rules=rules) == pytest.approx({"roll": mean})


@pytest.mark.parametrize(
    ("score", "farkles", "loss"), [(0, 0, 0), (0, 1, 0), (0, 2, 500), (-2400, 2, 100)]
)
def test_points_count_only_the_penalty_that_this_turn_risks(score, farkles, loss):
    rules = sim.Rules(farkle_penalty=500, lowest_score=-2500)
    position = {"scores": [score], "farkles": [farkles], "total": 50_000}
    found = values(throwing=1, goal="points", rules=rules, **position)
    assert found == pytest.approx({"bank": 50_000, "roll": (50_100 + 50_050 - 4 * loss) / 6})


def test_points_count_the_score_that_a_wipe_takes():
    position = {"throwing": 4, "total": 100_000, "goal": "points", "rules": "variations"}
    low, high = (values(scores=[score], **position)["roll"] for score in (1000, 9000))
    assert low - high == pytest.approx(8000 / 6**4)


@pytest.mark.parametrize("goal", ["win", "points", "turns", "reach:700"])
def test_throwing_is_worth_the_mean_of_the_best_moves(goal):
    position = {"scores": [500, 900], "total": 400, "goal": goal, "rules": SHORT}
    farkle = {
        "win": 1 - sim.solve(SHORT).win_chance(900, 500),
        "turns": 1 + sim.solve(SHORT, players=1).turns_left.loc[500, 0],
    }.get(goal, 0)
    mean = 0
    for dice, chance in chances(2).items():
        moves = sim.advise(dice, **position).moves
        assert ("win_chance" in moves) == (goal == "win")
        mean += chance * (moves["value"][0] if len(moves) else farkle)
    assert values(throwing=2, **position)["roll"] == pytest.approx(mean)


@pytest.mark.parametrize("scores", [[0, 200], [0, 200, 400], [0, 0, 200, 400], [900, 0, 1000]])
def test_throwing_agrees_with_the_keep_that_leads_there_at_any_table(scores):
    table = {"scores": scores, "rules": sim.Rules(target=1000, final_round=max(scores) == 1000)}
    assert values(throwing=2, total=400, **table) == values("123", total=300, **table)


@pytest.mark.parametrize(
    ("keys", "total"), [({}, 0), ({"entry": 500}, 450), ({"hot_dice": "forced"}, 1000)]
)
def test_a_bank_that_is_illegal_is_not_listed(keys, total):
    assert list(values(throwing=6, total=total, goal="points", rules=sim.Rules(**keys))) == ["roll"]


def test_a_bank_that_finishes_takes_one_turn_and_comes_first():
    advice = sim.advise("152346", scores=[1400], goal="turns", rules=SHORT)
    assert list(advice.moves.iloc[0][["action", "value"]]) == ["bank", 1]
    assert advice.moves["value"].is_monotonic_increasing


def test_a_hope_too_small_for_floats_is_still_played_for():
    assert sim.advise("1", total=250, goal="reach:1M").moves["action"][0] == "roll"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give the dice thrown, or --throwing"),
        ({"dice": "15", "throwing": 2}, "not both"),
        ({"throwing": 0}, "throwing must be from 1 to 6"),
        ({"throwing": 2, "goal": "pionts"}, "did you mean 'points'"),
        ({"throwing": 2, "goal": "reach"}, "as in reach:1000"),
        ({"throwing": 2, "goal": "reach:0"}, "points to reach must be from 1"),
        ({"throwing": 2, "goal": "turns:3"}, "takes no number"),
        ({"throwing": 2, "goal": "reach:500", "farkles": [0]}, "--farkles has no effect"),
        ({"throwing": 2, "goal": "turns", "scores": [10_000]}, "the mover's score"),
    ],
)
def test_an_unclear_question_is_refused(options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.advise(**options)
