from contextlib import nullcontext
from itertools import combinations

import pytest

import sim
from sim.model.course import terms_of
from sim.rulebook.dice import FAIR
from sim.rulebook.loadouts import read_loadout
from sim.solver.loadouts import search
from sim.solver.loadouts.bounds import bounds_hold, least_turns
from sim.solver.loadouts.fewest_turns import fewest_turns
from sim.solver.loadouts.lanes import Lanes
from sim.solver.loadouts.owned import Owned
from sim.solver.loadouts.ranking import Ranking
from sim.solver.loadouts.search import rank
from sim.solver.loadouts.seats import is_allowed, seat_of
from sim.solver.loadouts.shapes import Shape, shape_of
from sim.solver.perfect.alone import alone_policy

PENALTY = {"farkle_penalty": 300, "lowest_score": -300}
CHANGES = [
    {},
    {"entry": 500, "min_bank": 200},
    {"entry": 1500},
    {"min_bank": 300, **PENALTY},
    {"four_twos_wipe": True, "six_of_a_kind_wins": True, "entry": 300},
    {"four_twos_wipe": True, **PENALTY},
    {"hot_dice": "forced"},
    {"hot_dice": "forced", "must_keep": True},
    {"exact_target": True},
    {"exact_target": True, "must_keep": True, "hot_dice": "forced", "entry": 300},
    {"exact_target": True, "four_twos_wipe": True, **PENALTY},
    {"may_bank": lambda total, dice: dice <= 2 or total == 300},
    {"edit_keeps": lambda thrown, keeps: keeps + [sim.Keep([2], 50)] * (thrown[2] >= 2)},
    {"grow_sets": True},
    {"no_score": 500},
    {"dice": 4},
]


def kingdom_come(**keys):
    return sim.Rules.load("kingdom-come", **{"target": 1000} | keys)


def set_of(text, rules):
    return tuple(sorted(die.kind for die in read_loadout(text).filled(rules.dice)))


def turns_alone(rules, dice):
    return alone_policy(seat_of(rules, dice)).turns[-terms_of(rules).lowest, 0]


def ranked(rules, text, places, exhaustive):
    ranking = Ranking(rules, places)
    rank(ranking, Owned(read_loadout(text), rules.dice), exhaustive=exhaustive)
    return ranking


@pytest.mark.parametrize("keys", CHANGES, ids=lambda keys: "+".join(keys))
@pytest.mark.parametrize("texts", [("pie", "grozavs-lucky"), ("2xdevils-head", "2x1/5/0/1/2/1/3")])
def test_lanes_agree_with_the_game_alone_and_bounds_lie_below(keys, texts):
    rules = kingdom_come(**keys)
    sets = [dice for text in texts if is_allowed(rules, dice := set_of(text, rules))]
    if not sets:
        assert "grow_sets" in keys or "edit_keeps" in keys
        return
    lanes = Lanes.of(Shape(rules, shape_of(sets[0])), sets)
    turns, exact = fewest_turns(rules, lanes, 3, float("inf"))
    assert exact.all()
    assert turns[: len(sets)] == pytest.approx([turns_alone(rules, s) for s in sets], abs=1e-9)
    for most in (1, 1.5, 50) * bounds_hold(rules):
        assert (least_turns(rules, lanes, most)[0] <= turns + 1e-12).all()


def test_sets_are_counted_and_listed_once():
    dice = read_loadout("ci+fer+lu+2xodd+pie+hugos+9xeven")
    owned, kinds = Owned(dice, 6), [die.kind for die in dice] + [FAIR] * 6
    every = sorted(set(combinations(sorted(kinds), 6)))
    assert list(owned.every_set()) == every
    assert owned.sets == len(every)
    assert all(set(owned.swaps(each)) <= set(every) - {each} for each in every)
    assert {*map(owned.only, owned.counts), *map(owned.around, owned.counts)} <= set(every)


@pytest.mark.parametrize("keys", [{}, PENALTY, {"exact_target": True, **PENALTY}])
def test_bounds_skip_no_set_that_has_a_place(keys):
    rules, text = kingdom_come(dice=3, target=600, **keys), "2xodd+pie+even+strip"
    sets = [s for s in Owned(read_loadout(text), 3).every_set() if is_allowed(rules, s)]
    best = sorted((turns_alone(rules, dice), dice) for dice in sets)[:3]
    assert ranked(rules, text, 3, True).leaders == [(pytest.approx(t), dice) for t, dice in best]


def test_the_estimate_for_all_sets_leaves_out_the_slow_first_ones(monkeypatch):
    counts = {}

    def progress(task, total, unit):
        return nullcontext(counts.setdefault(total, []).append)

    monkeypatch.setattr(search, "progress", progress)
    rules, text = kingdom_come(dice=3, target=600), "3xodd+3xpie+3xeven+3xstrip+3xlucky+3xgrimy"
    ranked(rules, text, 3, True)
    others = Owned(read_loadout(text), 3).sets - sum(counts.pop(None))
    assert others > 0
    assert {total: sum(steps) for total, steps in counts.items()} == {others: others}


def test_the_search_finds_the_best_set_though_other_dice_are_better_alone():
    rules = kingdom_come(target=2000)
    text = "6xpie+6xheavenly-kingdom+6xlucky+6xeven"
    every, searched = (ranked(rules, text, 5, exhaustive) for exhaustive in (True, False))
    assert len(searched.bounds) < len(every.bounds)
    assert searched.leaders == [(pytest.approx(turns), dice) for turns, dice in every.leaders]
    assert read_loadout("pie")[0].kind in every.leaders[0].dice
    pie, other = (turns_alone(rules, set_of(die, rules)) for die in ("pie", "heavenly-kingdom"))
    assert pie > other
