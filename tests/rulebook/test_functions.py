import itertools

import pytest

import sim
from sim import InputError, Keep, Rules
from tests.examples import few_dice, no_lone_fives, pairs_of_sixes
from tests.rulebook.test_keeps import DOUBLED, keeps


def test_edit_keeps_adds_and_removes():
    assert keeps(1266, edit_keeps=pairs_of_sixes) == {1: 100, 66: 100}
    assert keeps(235, edit_keeps=no_lone_fives) == {}


def test_of_two_keeps_with_the_same_dice_the_higher_counts():
    def fives(thrown, keeps):
        return [Keep([5], 200), *keeps, Keep("5", 100)] if thrown[5] else keeps

    assert keeps(15, edit_keeps=fives) == {15: 150, 5: 200, 1: 100}
    assert keeps(15, edit_keeps=fives, must_keep=True) == {5: 200}


def test_edit_keeps_comes_after_no_score_and_before_sets_grow():
    def doubled(thrown, keeps):
        return [Keep(keep.dice, 2 * keep.points) for keep in keeps]

    assert keeps(223346, edit_keeps=doubled, no_score=500) == {223346: 1000}
    grown = keeps(124, 444, edit_keeps=doubled, grow_sets=True, **DOUBLED)
    assert grown == {1: 200, 4: 400, 14: 600}


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (lambda: 1 / 0, "raised ZeroDivisionError"),
        (lambda: None, "returned nothing, not a list"),
        (lambda: Keep([2], 50), "not a list of keeps"),
        (lambda: [([2], 50)], r"use sim.Keep"),
        (lambda: [Keep([2, 2], 50)], "one or more of those thrown"),
        (lambda: [Keep([], 50)], "impossible"),
        (lambda: [Keep([7], 50)], "impossible"),
        (lambda: [Keep([2], 0)], "its points"),
        (lambda: [Keep([2], 12.5)], "its points"),
        (lambda: [Keep([2], "50")], "its points"),
        (lambda: [Keep([2], True)], "its points"),
        (lambda n=itertools.count(1): [Keep([2], 50 * next(n))], "must be pure"),  # noqa: B008
    ],
)
def test_a_bad_edit_is_named_with_its_throw(answer, why):
    def ours(thrown, keeps):
        return answer() if thrown == (0, 0, 1, 1, 0, 0, 0) else keeps

    with pytest.raises(InputError, match=why) as refusal:
        Rules(dice=3, edit_keeps=ours)
    assert "edit_keeps (ours)" in str(refusal.value)
    assert "for the throw 2 3" in str(refusal.value)


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (lambda: [][0], "raised IndexError"),
        (lambda: None, "returned nothing, not True or False"),
        (lambda: 1, "returned 1, not True or False"),
        (lambda n=itertools.count(): next(n) == 0, "must be pure"),  # noqa: B008
    ],
)
def test_a_bad_bank_rule_is_named_with_its_case(answer, why):
    def ours(total, dice):
        return answer() if (total, dice) == (350, 2) else True

    with pytest.raises(InputError, match=why) as refusal:
        Rules(dice=3, may_bank=ours)
    assert "may_bank (ours)" in str(refusal.value)
    assert "a total of 350 with 2 dice" in str(refusal.value)


def test_an_error_in_may_bank_past_the_target_is_no_answer():
    allowed = dict.fromkeys(range(50, 500, 50), False)
    with pytest.raises(InputError, match=r"KeyError for a total of 500 .*must answer there too"):
        Rules(target=500, may_bank=lambda total, dice: allowed[total])
    assert Rules(target=500, may_bank=lambda total, dice: allowed.get(total, True))


@pytest.mark.parametrize("function", [lambda a: True, lambda a, b, c: True])
@pytest.mark.parametrize(("key", "names"), [("may_bank", "total"), ("edit_keeps", "thrown")])
def test_a_function_with_other_arguments_is_told_which_to_take(key, names, function):
    with pytest.raises(InputError, match=f"{key} .* must take two arguments: {names}"):
        Rules(**{key: function})


def test_rules_that_leave_a_turn_no_way_to_end_are_refused():
    def any_die(thrown, keeps):
        return [Keep([face], 50) for face in range(1, 7) if thrown[face]]

    with pytest.raises(InputError, match=r"never fail.*edit_keeps"):
        Rules(edit_keeps=any_die)
    with pytest.raises(InputError, match="nothing can score"):
        Rules(edit_keeps=lambda thrown, keeps: [])
    Rules(edit_keeps=lambda thrown, keeps: any_die(thrown, keeps) if sum(thrown) > 1 else keeps)


def test_rules_are_equal_when_their_answers_are():
    assert Rules(may_bank=few_dice) == Rules(may_bank=lambda total, dice: dice < 4)
    assert Rules(may_bank=few_dice) != Rules(may_bank=lambda total, dice: dice < 3)


def test_a_function_is_asked_again_for_other_scores():
    rules = Rules.load(Rules(edit_keeps=pairs_of_sixes), single_one=300)
    assert sim.score("166", rules) == 300


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"may_bank": few_dice},
            "(few_dice) lets you bank any total only with 1, 2 or 3 dice left.",
        ),
        ({"may_bank": lambda total, dice: total >= 300}, "may_bank lets you bank 300 or more."),
        ({"may_bank": lambda total, dice: False}, "lets you bank nothing."),
        (
            {"may_bank": lambda total, dice: dice < 3 and total <= 100 * dice},
            "50 to 100 with 1 die left; 50 to 200 with 2 dice left; and nothing otherwise.",
        ),
        ({"edit_keeps": pairs_of_sixes}, "a throw of 6 6 lets you keep 6 6 for 100."),
        ({"edit_keeps": no_lone_fives}, "(no_lone_fives). For example, a throw of 1 5"),
    ],
)
def test_functions_are_put_in_words(keys, words):
    assert words in str(Rules(**keys))
