"""Which rules `exact_target` can go with."""

import random
from collections import Counter

import pytest

from sim import InputError, Rules
from sim.rulebook.scoring import scorer
from tests.examples import no_lone_fives, pairs_of_sixes, round_totals


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"final_round": True}, "cannot go with final_round"),
        ({"target": 1025}, "steps of 50"),
        ({"single_five": 0, "straight": 1550}, "on 9,950, from which no turn makes exactly the 50"),
    ],
)
def test_refusals_say_why(keys, why):
    with pytest.raises(InputError, match=why):
        Rules(exact_target=True, **keys)


def can_get_stuck(rules):
    """By visiting every score, and every position of a turn. The rules lack `exact_target`."""
    scoring, furthest = scorer(rules), rules.target - rules.lowest_score
    ways = {hand: set(scoring.ways_on(hand)) for hand in scoring.hands}
    positions, new = set(), {(0, scoring.fresh)}
    while new:
        new = {(total + points, left) for total, hand in new for points, left in ways[hand]}
        new = {position for position in new - positions if position[0] <= furthest}
        positions |= new
    banks = {
        total
        for total, hand in positions
        if total >= rules.min_bank
        and (rules.hot_dice != "forced" or hand.dice < rules.dice)
        and (not rules.may_bank or rules.may_bank(total, hand.dice))
    }
    scores, new = set(), {0}
    while new:
        scores |= new
        fined = {max(score - rules.farkle_penalty, rules.lowest_score) for score in new}
        banked = {s + total for s in new for total in banks if s > 0 or total >= rules.entry}
        new = {score for score in fined | banked if score < rules.target} - scores
    return not {rules.target - score for score in scores} <= {total for total, _ in positions}


def test_refusals_agree_with_a_plain_search():
    one, verdicts = random.Random(1).choice, Counter()
    for _ in range(150):
        keys = {
            "target": one(range(100, 1300, 50)),
            "dice": one([2, 3, 3, 4]),
            "entry": one([0, 0, 250, 600, 2000]),
            "min_bank": one([0, 0, 175, 400, 700]),
            "hot_dice": one(["optional", "forced"]),
            "farkle_penalty": one([0, 0, 50, 200, 350]),
            "lowest_score": one([0, -150, -400]),
            "single_one": one([100, 150, 200, 300]),
            "single_five": one([0, 50, 100, 250]),
            "three_of_a_kind": one([0, [300, 200, 300, 400, 500, 600], [350] * 6]),
            "four_of_a_kind": one([0, "double", 450]),
            "must_keep": one([False, True]),
            "grow_sets": one([False, True]),
            "edit_keeps": one([None, None, pairs_of_sixes, no_lone_fives]),
            "may_bank": one([None, None, round_totals, lambda total, dice: total in (200, 450)]),
        }
        stuck = can_get_stuck(Rules(**keys))
        verdicts[stuck] += 1
        if stuck:
            with pytest.raises(InputError, match="exact_target"):
                Rules(exact_target=True, **keys)
        else:
            Rules(exact_target=True, **keys)
    assert min(verdicts[True], verdicts[False]) > 30
