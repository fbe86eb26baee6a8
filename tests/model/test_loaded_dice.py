"""The tables of loaded dice, against trying every roll in plain Python."""

import itertools
import math
from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.bot.seating import seat_rules
from sim.model import rolls
from sim.model.hands import throws_of
from sim.rulebook.dice import Placed, faces_of
from sim.rulebook.loadouts import read_loadout, read_throw
from sim.rulebook.scoring import scorer
from tests.examples import loaded_tables, scripted


def keeps(throw, loadout="6x1/1/1/1/1/1/1", **keys):
    loadout = read_loadout(loadout).filled(6)
    scoring = scorer(sim.Rules.load("kingdom-come", **keys).with_dice(loadout.kinds))
    return scoring.throw(read_throw(throw, loadout))


@pytest.mark.parametrize(
    ("throw", "points"),
    [
        ("j x x x x x", 0),
        ("j j j x x x", 0),
        ("j 1 x x x x", 100),
        ("j 4 4 x x x", 400),
        ("j j 4 x x x", 400),
        ("j j 1 x x x", 1000),
        ("j 4 4 4 x x", 800),
        ("j 2 3 4 5 6", 1500),
        ("j 2 3 4 x x", 0),
        ("j j 2 2 1 x", 1000),
        ("j j j j j j", 0),
        ("j j j j j 1", 8000),
    ],
)
def test_a_joker_needs_a_combination_with_a_real_die(throw, points):
    assert keeps(throw).points == points


def test_only_real_faces_win_at_once_or_wipe():
    both = {"six_of_a_kind_wins": True, "four_twos_wipe": True}
    assert keeps("j 3 3 3 3 3", **both).points == 2400
    assert keeps("j 2 2 2 3 4", **both).points == 400
    assert keeps("j j j j j j", **both).ending.value == "farkle"


def test_of_equal_keeps_the_default_leaves_the_dice_least_likely_to_farkle():
    singles = [
        keep.dice.places for keep in keeps("1 1 2 3 4 6", "weighted").keeps if keep.left == 5
    ]
    assert singles == [(1,), (0,)]


def test_a_plain_move_takes_the_default_die_and_a_placed_one_its_own():
    def game():
        played = sim.Game(first=0, loadouts=["weighted", None], dice=scripted("112346", "22334"))
        played.throw()
        return played

    default, chosen = game(), game()
    default.play(sim.Move([1], bank=False))
    chosen.play(sim.Move(Placed.of(chosen.loadouts[0], {0: 1}), bank=False))
    assert (default.throw().places[0], chosen.throw().places[0]) == (0, 1)
    wrong = game()
    with pytest.raises(sim.IllegalMove, match="not among the dice thrown"):
        wrong.play(sim.Move(Placed.of(wrong.loadouts[0], {2: 1}), bank=False))


def test_the_alias_tables_give_every_roll_its_chance():
    kinds = read_loadout("weighted+pie+devils-head").kinds
    cuts, alias = rolls.aliases(kinds)
    shares = Counter()
    for roll, (cut, other) in enumerate(zip(cuts, alias, strict=True)):
        shares[roll] += (cut + 1) / 2**32 / len(cuts)
        shares[other] += 1 / len(cuts) - (cut + 1) / 2**32 / len(cuts)
    for faces in itertools.product(*map(faces_of, kinds)):
        chance = math.prod(kind[face] / sum(kind) for kind, face in zip(kinds, faces, strict=True))
        assert shares[rolls.roll_showing(kinds, faces)] == pytest.approx(chance, abs=1e-9)


@settings(max_examples=12)
@given(loaded_tables(st.just("threshold"), players=1, dice=4))
def test_the_tables_have_the_keeps_that_the_game_finds(table):
    rules = seat_rules(table[1][0], table[0])
    throws = throws_of(rules)
    listed = zip(*(column.tolist() for column in throws.keeps[:3]), strict=True)
    assert list(listed) == [
        (number, keep.points, throws.hand_after(number, keep))
        for number in range(len(throws.hand))
        for keep in throws.throw(number).keeps
    ]
    for hand, number in throws.hand_number.items():
        own = throws.hand[throws.keeps.throw] == number
        ways = {(points, throws.hand_number[left]) for points, left in scorer(rules).ways_on(hand)}
        assert ways == set(zip(throws.keeps.points[own], throws.keeps.hand[own], strict=True))


def test_the_best_turn_is_that_of_trying_every_roll():
    dice = read_loadout("weighted+pie+odd")

    @cache
    def rolled(total, places):
        """With singles and triples alone, and a bank at 1,500 or more."""
        mean = 0
        for roll in itertools.product(*(faces_of(dice[place].kind) for place in places)):
            shown, best = dict(zip(places, roll, strict=True)), 0
            for kept in (c for n in (1, 2, 3) for c in itertools.combinations(places, n)):
                faces = [shown[place] for place in kept]
                if len(faces) == 3 and len(set(faces)) == 1:
                    points = 1000 if faces[0] == 1 else 100 * faces[0]
                elif set(faces) <= {1, 5}:
                    points = 100 * faces.count(1) + 50 * faces.count(5)
                else:
                    continue
                left = tuple(place for place in places if place not in kept) or (0, 1, 2)
                best = max(best, 1 if total + points >= 1500 else rolled(total + points, left))
            mean += best * math.prod(dice[p].kind[f] / sum(dice[p].kind) for p, f in shown.items())
        return mean

    rules = sim.Rules(dice=3, target=1500, min_bank=1500)
    turns = sim.evaluate("optimal@weighted+pie+odd", rules=rules).turns
    assert 1 / turns == pytest.approx(rolled(0, (0, 1, 2)), abs=1e-12)


@pytest.mark.parametrize("keep", ["j22", [0, 2, 2], (2, "j", 2)])
def test_a_keep_with_a_joker_can_be_typed(keep):
    game = sim.Game(first=0, loadouts=["devils-head", None], dice=scripted("j22346"))
    game.throw()
    game.play(sim.Move(keep, bank=True))
    assert game.scores == (200, 0)


def test_dice_that_all_but_force_an_endless_turn_are_refused():
    rules = sim.Rules(dice=2, hot_dice="forced", must_keep=True)
    with pytest.raises(sim.InputError, match="hardly ever end"):
        sim.Game(rules, loadouts=["2x1000000/1/0/0/0/0", None])
