"""Turns under the keys on keeping and banking, worked out from the rules."""

import pytest

from sim import IllegalMove, Move
from tests.examples import few_dice
from tests.game.test_game import FARKLE, played
from tests.rulebook.test_keeps import DOUBLED


def points(game):
    return [keep.points for keep in game.keeps()]


def test_must_keep_holds_where_it_forces_hot_dice():
    game = played(111555, must_keep=True, hot_dice="forced")
    assert game.legal_moves() == [Move("111555", False)]
    with pytest.raises(IllegalMove, match="must keep the most points"):
        game.play(Move("111", True))


def test_no_keep_may_pass_an_exact_target():
    game = played((122346, 1, True), FARKLE, 112335, target=300, exact_target=True)
    assert points(game) == [200, 150, 100, 50]
    with pytest.raises(IllegalMove, match="past 300"):
        game.play(Move("115", True))
    game.play(Move("11", True))
    assert game.winner == 0


def test_a_keep_is_not_scored_lower_to_fit():
    assert points(played(111234, target=300, exact_target=True)) == [200, 100]


def test_an_overshoot_is_a_farkle_like_any_other():
    keys = {"target": 200, "exact_target": True, "farkle_penalty": 100, "lowest_score": -100}
    game = played(*[333246] * 5, **keys)
    assert (game.scores, game.farkles) == ((-100, 0), (0, 2))


def test_must_keep_comes_before_the_exact_target():
    game = played(112335, target=200, exact_target=True, must_keep=True)
    assert game.history[-1].action == "farkle"


def test_nothing_bars_a_bank_that_lands_exactly():
    bars = {"entry": 5000, "min_bank": 4000, "hot_dice": "forced", "may_bank": few_dice}
    assert played((123456, 123456, True), target=3000, exact_target=True, **bars).winner == 0


def test_throwing_on_from_the_exact_target_is_a_farkle():
    game = played((122346, 1, False), 11155, target=100, exact_target=True)
    assert (game.over, game.history[-1].action) == (False, "farkle")


def test_six_alike_win_past_an_exact_target():
    assert played(444444, target=100, exact_target=True, six_of_a_kind_wins=True).winner == 0


def test_a_set_grows_until_hot_dice():
    steps = (444236, 444, False), (423, 4, False), (41, 14, False), 422336
    game = played(*steps, grow_sets=True, three_pairs=0, **DOUBLED)
    assert [step.total for step in game.history] == [400, 800, 1700, 0]


def test_a_set_closes_with_the_turn():
    game = played((444236, 444, True), FARKLE, grow_sets=True, **DOUBLED)
    assert game.history[-1].action == "farkle"


def test_earlier_singles_are_no_part_of_a_set():
    steps = (522346, 5, False), (55523, 555, False), (52, 5, True)
    assert played(*steps, grow_sets=True, **DOUBLED).scores == (50 + 500 + 500, 0)


def test_singles_never_open_a_set():
    steps = (112346, 11, False), (1234, 1, False), (123, 1, True)
    assert played(*steps, grow_sets=True, **DOUBLED).scores == (400, 0)


def test_may_bank_adds_to_what_the_keys_forbid():
    game = played(111523, may_bank=few_dice, entry=1050)
    assert [keep.points for keep in game.keeps() if game.can_bank(keep)] == [1050]
    with pytest.raises(IllegalMove, match="bank 100 with 5 dice"):
        played((122346, 1, True), may_bank=few_dice)


@pytest.mark.parametrize("final_round", [False, True])
def test_may_bank_has_no_say_at_the_target(final_round):
    game = played((122346, 1, True), target=100, may_bank=few_dice, final_round=final_round)
    assert game.scores == (100, 0)
