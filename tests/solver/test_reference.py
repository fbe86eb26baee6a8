"""The model and the solver against a slow solver that shares no code with them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.policy.points import PointsPolicy
from sim.rulebook.scoring import scorer
from tests.examples import rule_sets
from tests.reference import Reference


def reference(rules):
    def edit_keeps(thrown, keeps):
        edited = rules.edit_keeps(thrown, [sim.Keep(keep.dice, keep.points) for keep in keeps])
        return [sim.Keep(tuple(keep.dice), keep.points) for keep in edited]

    return Reference(rules.to_dict(), rules.edit_keeps and edit_keeps, rules.may_bank)


@settings(max_examples=15)
@given(rule_sets(four_twos_wipe=False, six_of_a_kind_wins=False))
def test_every_keep_of_every_hand(rules):
    scoring, known = scorer(rules), reference(rules)
    for hand in scoring.hands:
        open_set = (hand.open_set[0], len(hand.open_set)) if hand.open_set else None
        for throw, _ in scoring.throws(hand):
            expected = {dice: keep[0] for dice, keep in known.keeps(throw.dice, open_set).items()}
            assert {keep.dice: keep.points for keep in throw.keeps} == expected


@settings(max_examples=12)
@given(
    st.sampled_from([3, 4, 5]).flatmap(lambda n: rule_sets(dice=n, target=400, final_round=False))
)
def test_the_first_players_chance(rules):
    known = reference(rules).first_player_win()
    assert sim.solve(rules).first_player_win == pytest.approx(known, abs=1e-8)


def test_offers_go_on_through_a_final_round():
    rules = sim.Rules(target=300, dice=3, final_round=True, piggyback=True, entry=100)
    known = reference(rules).first_player_win()
    assert sim.solve(rules).first_player_win == pytest.approx(known, abs=1e-7)


@settings(max_examples=6)
@given(rule_sets(dice=4, entry=0, farkle_penalty=0, six_of_a_kind_wins=False, exact_target=False))
def test_points_per_turn(rules):
    assert PointsPolicy(rules).mean_points() == pytest.approx(reference(rules).turn_points(), 1e-6)
