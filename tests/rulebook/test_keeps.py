"""The keys that change what may be kept, on throws worked out from the rules."""

import pytest

import sim
from sim import Rules
from sim.rulebook.scoring import Hand, scorer

DOUBLED = dict.fromkeys(["four_of_a_kind", "five_of_a_kind", "six_of_a_kind"], "double")


def faces(dice):
    return tuple(sorted(map(int, str(dice))))


def keeps(dice, open_set="", **keys):
    throw = scorer(Rules(**keys)).throw(faces(dice), faces(open_set))
    return {int("".join(map(str, keep.dice))): keep.points for keep in throw.keeps}


@pytest.mark.parametrize(
    ("dice", "worth", "points"),
    [
        (22333, 1500, 1500),
        (122333, 1500, 1600),
        (222233, 1500, 1500),
        (222333, 1500, 1500),
        (22222, 1500, 200),
        (11155, 700, 1100),
        (2333, 1500, 300),
    ],
)
def test_a_full_house_is_three_and_two_of_different_faces(dice, worth, points):
    assert sim.score(str(dice), Rules(full_house=worth)) == points


def test_must_keep_leaves_the_most_points_and_then_the_most_dice():
    assert keeps(112335, must_keep=True) == {115: 250}
    assert keeps(222234, must_keep=True, four_of_a_kind=200) == {2222: 200}
    assert keeps(2346, must_keep=True) == {}


def test_must_keep_leaves_a_choice_among_ties():
    triples = [1000, 200, 300, 400, 500, 600]
    assert keeps(222333, must_keep=True, full_house=900, three_of_a_kind=triples) == {
        22233: 900,
        22333: 900,
    }


@pytest.mark.parametrize(
    ("open_set", "dice", "keys", "expected"),
    [
        (444, 234, DOUBLED, {4: 400}),
        (4444, 24, DOUBLED, {4: 800}),
        (444, 144, DOUBLED, {1: 100, 4: 400, 14: 500, 44: 1200, 144: 1300}),
        (555, 235, DOUBLED, {5: 500}),
        (444, 234, {}, {}),
        (444, 444, {}, {444: 400}),
        (444, 244, {"five_of_a_kind": 2000}, {44: 1600}),
        (111, 123, {"four_of_a_kind": 1000}, {1: 100}),
        (444, 333, DOUBLED, {333: 300}),
        (444, 224, {"four_and_pair": 1500}, {}),
        (444, 145, DOUBLED | {"must_keep": True}, {145: 550}),
    ],
)
def test_dice_earn_what_they_add_to_an_open_set(open_set, dice, keys, expected):
    assert keeps(dice, open_set, grow_sets=True, **keys) == expected


def test_a_die_that_adds_nothing_to_the_set_scores_by_itself():
    scoring = scorer(Rules(grow_sets=True, single_one=0, five_of_a_kind=3000))
    hand = Hand(3, (1, 1, 1))
    (five,) = scoring.throw((1, 2, 5), hand.open_set).keeps
    assert (five.dice, scoring.after(hand, five)) == ((5,), Hand(2, (1, 1, 1)))
