"""Advice on any position."""

import re

import pytest

import sim
from tests.examples import EVERY_KEY, SHORT
from tests.web.visiting import Guest


def moves(guest):
    return guest.links(r' data-swap>\s*<span class="what"')


def test_the_reason_has_the_risk_the_stake_and_both_chances():
    found = sim.advise("134", total=250, scores=[200, 600], rules=SHORT).moves.set_index("action")
    guest = Guest().get("/advice", dice="134", total=250, scores=[200, 600])
    assert "A throw of 2 dice farkles 44.4% of the time, with 350 at stake" in guest.text
    assert all(f"{chance:.2%}" in guest.text.partition("at stake")[2] for chance in found["value"])


def test_the_risk_counts_keeps_that_would_overshoot():
    guest = Guest(sim.Rules(target=500, exact_target=True))
    assert "1 die farkles 83.3%" in guest.get("/advice", dice="53", total=400).text


def test_each_move_leads_to_the_next_position():
    guest = Guest(sim.Rules.load(SHORT, rounds=3))
    guest.get("/advice", dice="523346", scores=[100, 200], seat=2, round=1)
    links = {"left=5" in link: link for link in moves(guest)}
    assert "throw of 5 dice" in guest.get(links[True]).text and "total=50" in guest.path
    assert "is a farkle" in guest.get(f"{guest.path}&dice=22346").text
    assert "scores=100&scores=200&seat=2&round=2" in guest.links(" data-swap>Next turn")[0]
    assert "scores=150&scores=200&seat=2&round=2" in links[False]


def test_loaded_dice_that_are_kept_stay_aside():
    guest = Guest().get("/advice", own=["odd", "devils-head"], dice="1j2346")
    guest.get(next(link for link in moves(guest) if link.endswith("aside=0")))
    assert "in this order: devils-head, ordinary" in guest.page
    asked = {"total": 100, "loadout": "odd+devils-head", "rules": SHORT}
    best = sim.advise("xj3346", **asked).moves["value"][0]
    assert f"{best:.2%} to win" in guest.get(f"{guest.path}&dice=j3346").text


def test_an_offer_is_weighed():
    guest = Guest(EVERY_KEY).get("/advice", offer=3, total=300, scores=[0, 300])
    assert "Take over 300" in guest.text and "Start afresh" in guest.text


@pytest.mark.parametrize(
    ("fields", "field", "message"),
    [
        ({"dice": "134"}, "total", "at least 150"),
        ({"dice": "117"}, "dice", "from 1 to 6"),
        ({"scores": ["lots", 0]}, "scores", "whole number"),
        ({"scores": [0, 125]}, "scores", "steps of 50"),
        ({"total": -50}, "total", "from 0"),
        ({"ending": "The round is played out"}, "seat", "the seat matters"),
        ({"rounds": "3", "seat": 1, "round": 4}, "round", "from 1 to 3"),
        ({"own": "odd", "dice": "11"}, "dice", "each of the 6 dice"),
    ],
)
def test_a_bad_position_is_explained_beside_its_field(fields, field, message):
    said = Guest().get("/advice", **{"dice": "115233"} | fields).problem(field)
    assert message in said and "--" not in said


def test_rules_that_are_slow_to_solve_count_points_and_say_so():
    guest = Guest().get("/advice", preset="facebook", dice="111233")
    assert "counts points" in guest.text and "Solve for win chances" in guest.text


@pytest.mark.parametrize(
    ("preset", "scores", "dice", "first"),
    [("facebook", [9700, 0], "333246", "Bank"), ("zilch", [8000, 10500], "111234", "Throw")],
)
def test_advice_in_points_minds_the_end_of_the_game(preset, scores, dice, first):
    guest = Guest().get("/advice", preset=preset, scores=scores, dice=dice)
    moves = guest.text.partition("Keep the green dice")[2]
    assert re.search("Bank|Throw", moves)[0] == first and "counts points" in guest.text
