import itertools
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings

import sim
from sim.model.classes import Detail, classes_of
from sim.rulebook.presets import PRESETS
from sim.rulebook.scoring import odds, scorer, sudden_ending
from tests.examples import rule_sets

KNOWN = {
    "1111": 1100,
    "11111": 1200,
    "55555": 600,
    "111111": 2000,
    "222222": 400,
    "222233": 200,
    "111555": 1500,
    "113355": 1500,
    "1222": 300,
    "22235": 250,
    "333344": 300,
    "234566": 50,
}


def brute_force(rules):
    """Tries every way to group the dice, and shares no code with the product."""

    def as_one(dice):
        shape = sorted(dice.count(face) for face in set(dice))
        if len(shape) == 1 and len(dice) >= 3:
            triple = rules.three_of_a_kind[dice[0] - 1]
            value = [triple, rules.four_of_a_kind, rules.five_of_a_kind, rules.six_of_a_kind]
            value, extra = value[len(dice) - 3], len(dice) - 3
            named = {"double": triple * 2**extra, "add": triple * (extra + 1)}
            return value[dice[0] - 1] if isinstance(value, tuple) else named.get(value, value)
        by_shape = {(2, 2, 2): "three_pairs", (2, 4): "four_and_pair", (3, 3): "two_triples"}
        by_shape[2, 3] = "full_house"
        by_dice = {"1": "single_one", "5": "single_five", "123456": "straight"}
        by_dice |= {"12345": "low_straight", "23456": "high_straight"}
        key = by_shape.get(tuple(shape)) or by_dice.get("".join(map(str, dice)))
        return getattr(rules, key) if key else 0

    @cache
    def best(dice):
        options = [0]
        for taken in itertools.product([True, False], repeat=len(dice)):
            group = tuple(itertools.compress(dice, taken))
            if group and as_one(group):
                rest = tuple(die for die, gone in zip(dice, taken, strict=True) if not gone)
                options.append(as_one(group) + best(rest))
        return max(options)

    def score(dice):
        if rules.six_of_a_kind_wins and dice.count(dice[0]) == 6:
            return 0
        if rules.four_twos_wipe and dice.count(2) >= 4:
            return 0
        return best(tuple(sorted(dice))) or rules.no_score * (len(dice) == rules.dice)

    return score


def check_every_throw(rules):
    expected = brute_force(rules)
    for dice in range(1, rules.dice + 1):
        throws = list(itertools.product(range(1, 7), repeat=dice))
        assert sim.score(np.array(throws), rules).tolist() == list(map(expected, throws))


@pytest.mark.parametrize("preset", PRESETS)
def test_every_throw_under_every_preset(preset):
    check_every_throw(sim.Rules.load(preset))


@settings(max_examples=10)
@given(rule_sets(edit_keeps=None))
def test_every_throw_under_random_rules(rules):
    check_every_throw(rules)


def test_known_scores():
    assert {dice: sim.score(dice) for dice in KNOWN} == KNOWN
    assert sim.score("223366", sim.Rules(three_pairs=0, no_score=500)) == 500


def test_every_kept_die_must_score():
    keeps = scorer(sim.Rules()).read("112335").keeps
    assert {keep.dice for keep in keeps} == {(5,), (1,), (1, 5), (1, 1), (1, 1, 5)}


@pytest.mark.parametrize(("preset", "with_six"), [("classic", 1080), ("minimal", 1440)])
def test_known_farkle_counts(preset, with_six):
    counts = [round(row.farkle * 6**row.dice) for row in odds(sim.Rules.load(preset))]
    assert counts == [4, 16, 60, 204, 600, with_six]


def test_classes_cover_every_throw():
    for detail, size in [(Detail.BEST_KEEPS, 178), (Detail.FACES, 923)]:
        classes = classes_of(sim.Rules(), detail)
        assert len(classes.chance) == size
        assert np.add.reduceat(classes.chance, classes.first[:-1]) == pytest.approx(1)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i8", ">i4", "f8"])
def test_arrays_of_any_number_type_keep_their_shape(dtype):
    assert sim.score(np.array([[[1, 5], [2, 3]]], dtype)).tolist() == [[150, 0]]


@pytest.mark.parametrize(
    "dice", [[7], [], [1] * 7, [1.5], [[1, 7]], [[0, 1]], [[-255, 1]], [[1], [1, 2]], [[1.5]], 5]
)
def test_impossible_dice_are_refused(dice):
    with pytest.raises(sim.InputError, match=r"die|dice"):
        sim.score(dice)


def test_six_alike_change_no_hand():
    """Playing for points shares its tables with rules in which they do not win."""
    keys = {"grow_sets": True, "must_keep": True, "four_of_a_kind": 800, "five_of_a_kind": "double"}
    hands = [scorer(sim.Rules(six_of_a_kind_wins=wins, **keys)).hands for wins in (False, True)]
    assert hands[0] == hands[1]


@settings(max_examples=15)
@given(rule_sets())
def test_rule_sets_share_their_throws_only_where_they_score_alike(rules):
    scoring = scorer(rules)
    for hand in scoring.hands:
        for throw, _ in scoring.throws(hand):
            assert throw == scoring._resolve(
                throw.dice, hand.open_set, sudden_ending(rules, throw.dice)
            )
