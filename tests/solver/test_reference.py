"""The model and the solver against a slow solver that shares no code with them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.policy.points import PointsPolicy
from sim.rulebook.scoring import scorer
from tests.examples import round_totals, rule_sets, sets_roll_on
from tests.reference import Reference

WON_AT_ONCE = {"final_round": False, "equal_turns": False}


def reference(rules):
    def edit_keeps(thrown, keeps):
        edited = rules.edit_keeps(thrown, [sim.Keep(keep.dice, keep.points) for keep in keeps])
        return [sim.Keep(tuple(keep.dice), keep.points, 0, keep.must_roll) for keep in edited]

    return Reference(rules.to_dict(), rules.edit_keeps and edit_keeps, rules.may_bank)


@settings(max_examples=15)
@given(rule_sets(four_twos_wipe=False, six_of_a_kind_wins=False))
def test_every_keep_of_every_hand(rules):
    scoring, known = scorer(rules), reference(rules)
    for hand in scoring.hands:
        open_set = (hand.open_set[0], len(hand.open_set)) if hand.open_set else None
        for throw, _ in scoring.throws(hand):
            expected = {dice: keep[::2] for dice, keep in known.keeps(throw.dice, open_set).items()}
            assert {keep.dice: (keep.points, keep.must_roll) for keep in throw.keeps} == expected


@settings(max_examples=12)
@given(st.sampled_from([3, 4, 5]).flatmap(lambda n: rule_sets(dice=n, target=400, **WON_AT_ONCE)))
def test_the_first_players_chance(rules):
    known = reference(rules).first_player_win()
    assert sim.solve(rules).first_player_win == pytest.approx(known, abs=1e-8)


@pytest.mark.parametrize(
    "keys",
    [
        {"farkle_penalty": 100, "penalty_after": 2, "four_twos_wipe": True},
        {"piggyback": True, "entry": 150, "edit_keeps": sets_roll_on},
        {"exact_target": True, "hot_dice": "forced"},
        {"may_bank": round_totals, "farkle_penalty": 100, "penalty_after": 1},
    ],
)
def test_the_first_players_chance_in_two_rounds(keys):
    rules = sim.Rules(target=600, dice=4, rounds=2, **keys)
    known = reference(rules).first_player_win()
    assert sim.solve(rules).first_player_win == pytest.approx(known, abs=1e-9)


def test_offers_go_on_through_a_final_round():
    rules = sim.Rules(target=300, dice=3, final_round=True, piggyback=True, entry=100)
    known = reference(rules).first_player_win()
    assert sim.solve(rules).first_player_win == pytest.approx(known, abs=1e-7)


@settings(max_examples=6)
@given(rule_sets(dice=4, entry=0, farkle_penalty=0, six_of_a_kind_wins=False, exact_target=False))
def test_points_per_turn(rules):
    assert PointsPolicy(rules).mean_points() == pytest.approx(reference(rules).turn_points(), 1e-6)
