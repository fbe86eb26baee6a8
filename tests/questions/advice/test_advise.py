import pandas as pd
import pytest

import sim
from sim.model.situations import Situations
from sim.rulebook.throws import chances
from sim.solver.perfect.optimal import optimal_three
from tests.examples import EVERY_KEY, SHORT, scripted

FINAL = sim.Rules(target=1000, final_round=True)


def test_advice_lists_every_legal_move_best_first():
    rules = sim.Rules.load(SHORT, entry=200)
    game = sim.Game(rules, first=0, dice=scripted(112335))
    game.throw()
    moves = sim.advise("112335", rules=rules).moves
    listed = {
        sim.Move(keep, action == "bank") for keep, action in moves[["keep", "action"]].to_numpy()
    }
    assert listed == set(game.legal_moves())
    assert moves["win_chance"].is_monotonic_decreasing


def test_advice_averages_to_the_positions_win_chance():
    solution = sim.solve(SHORT)
    total = 0
    for dice, chance in chances(2).items():
        moves = sim.advise(dice, scores=[500, 900], total=400, rules=SHORT).moves
        total += chance * (
            moves["win_chance"][0] if len(moves) else 1 - solution.win_chance(900, 500)
        )
    assert total == pytest.approx(solution.win_chance(500, 900, total=400, dice=2), abs=1e-11)


def test_advice_takes_a_win_and_marks_a_certain_loss():
    assert list(
        sim.advise("1", scores=[1400, 0], total=300, rules=SHORT).moves.iloc[0][
            ["action", "win_chance"]
        ]
    ) == ["bank", 1]
    last = sim.advise("1", scores=[0, 1200], total=300, rules=FINAL).moves
    assert list(last.iloc[-1][["action", "win_chance"]]) == ["bank", 0]


def test_perfect_play_goes_on_past_the_target_in_a_final_round():
    assert sim.advise("123346", scores=[950, 950], rules=FINAL).moves["action"][0] == "roll"


def test_a_last_turn_is_exact_at_any_table():
    alike = {"four_of_a_kind": 1000, "five_of_a_kind": 2000, "six_of_a_kind": 3000}
    rules = sim.Rules(entry=500, final_round=True, **alike)
    advice = sim.advise("12346", total=600, scores=[9400, 9500, 9500, 9500, 10000], rules=rules)
    assert advice.exact and "ci_low" not in advice.moves
    assert list(advice.moves["action"]) == ["roll", "bank"]
    assert list(advice.moves["value"]) == pytest.approx([0.2013427, 0.1465514], abs=1e-7)


def test_those_who_have_had_their_last_turn_are_no_threat():
    def banking(*others):
        moves = sim.advise("1", total=300, scores=[900, *others], rules=FINAL).moves
        return moves.set_index("action")["win_chance"]["bank"]

    assert banking(1000, 950, 1200) == 1
    assert banking(950, 1000, 950) == banking(950, 1000) < 1


def test_advice_for_three_is_exact_where_that_is_quick():
    rules = sim.Rules(target=1000)
    advice = sim.advise("1", total=300, scores=[0, 400, 200], rules=rules)
    after = optimal_three(rules).win_chances(Situations.at([8, 4, 8]))[0, 2]
    assert advice.exact
    assert advice.moves.set_index("action")["win_chance"]["bank"] == pytest.approx(after)


def test_advice_for_a_larger_table_is_a_repeatable_estimate_and_says_so():
    advice, again = (sim.advise("12346", total=50, scores=[0] * 6, rules=SHORT) for _ in "ab")
    assert advice.to_dict() == again.to_dict()
    assert not advice.exact and "an estimate" in str(advice)
    for move in advice.to_dict()["moves"]:
        assert 0.1 < move["ci_low"] <= move["value"] == move["win_chance"] <= move["ci_high"] < 0.3
        assert move["ci_high"] - move["ci_low"] < 0.01


@pytest.mark.parametrize("rivals", [1, 2, 3])
def test_only_what_is_certain_is_shown_as_certain(rivals):
    rules = sim.Rules(target=1000, entry=4000)
    lines = str(sim.advise("1", total=250, scores=[900] + [0] * rivals, rules=rules)).splitlines()
    assert all("bank" in line for line in lines if "100.00%" in line)
    assert "you then win 100.00%" in lines[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": [0]}, "rivals' scores"),
        ({"scores": [1500, 0]}, "the mover's score must be from 0 to 1,499"),
        ({"scores": [0, 120]}, "steps of 50"),
        ({"total": -50}, "total"),
        ({"farkles": [1, 0]}, "farkles in a row"),
    ],
)
def test_an_impossible_position_is_refused(options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.advise("15", rules=SHORT, **options)


def values(*dice, **options):
    return dict(sim.advise(*dice, **options).moves[["action", "value"]].to_numpy())


@pytest.mark.parametrize("goal", ["win", "points", "turns", "reach:100"])
def test_only_keeps_that_fit_an_exact_target_are_listed(goal):
    position = {"scores": [800, 0], "total": 100, "goal": goal, "rules": EVERY_KEY}
    assert set(sim.advise("11523", **position).moves["keep"]) == {(1,), (5,)}
    farkle = sim.advise("22234", **position)
    assert farkle.to_dict().items() >= {"moves": [], "ending": "farkle", "overshoot": True}.items()
    assert "past the target of 1,000, as only 100 more would fit" in str(farkle)
    assert not sim.advise("2346", **position).to_dict()["overshoot"]


@pytest.mark.parametrize("scores", [[200, 500], [200, 0, 500], [200, 0, 0, 500]])
@pytest.mark.parametrize("goal", ["win", "points", "turns", "reach:700"])
def test_an_offer_is_worth_what_throwing_it_is(goal, scores):
    table = {"scores": scores, "goal": goal, "rules": EVERY_KEY}
    hand = {"throwing": 2, "total": 500, "open_set": "444"}
    alike = {"take": values(**hand, **table)["roll"], "fresh": values(throwing=6, **table)["roll"]}
    noise = 0.01 if goal == "win" and len(scores) > 2 else 1e-12
    assert values(offered=True, **hand, **table) == pytest.approx(alike, abs=noise)


def test_an_offer_past_an_exact_target_is_a_farkle():
    position = {"scores": [800, 900], "total": 900, "rules": EVERY_KEY}
    farkle = 1 - sim.solve(EVERY_KEY).win_chance(900, 800)
    assert values(offered=True, throwing=6, **position)["take"] == pytest.approx(farkle)
    assert sim.solve(EVERY_KEY).win_chance(800, 900, total=900) == pytest.approx(farkle)
    assert "nothing fits" in str(sim.advise("15", **position))


def test_an_offer_in_a_last_turn_is_exact_at_any_table():
    rules = sim.Rules.load(FINAL, piggyback=True)
    advice = sim.advise(offered=True, throwing=1, total=900, scores=[500, 1000, 950], rules=rules)
    assert advice.exact
    assert advice.moves.set_index("action")["value"]["take"] == pytest.approx(1 / 3)


def test_an_open_set_is_scored_and_named(cli):
    rules = sim.Rules.load(EVERY_KEY, five_of_a_kind="double")
    advice = sim.advise("426", total=400, open_set=[4, 4, 4], rules=rules)
    moves = advice.to_dict()["moves"]
    assert {(m["total"], m["dice"], *m["open_set"]) for m in moves} == {(800, 2, 4, 4, 4, 4)}
    assert advice.to_dict()["open_set"] == [4, 4, 4] and "(4 4 4 4 open)" in str(advice)
    solved = sim.solve(rules).win_chance(total=800, dice=2, open_set="4444")
    assert advice.moves.set_index("action")["value"]["roll"] == pytest.approx(solved)
    keys = ["--set", "grow_sets=true", "--set", "piggyback=true", "--goal", "points"]
    run = cli("advise", "--offered", "--throwing", 3, "--total", 400, "--open-set", 444, *keys)
    assert "Offered 400 with 3 dice to throw, and 4 4 4 to add to" in run.stdout


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ({"piggyback": False}, {"offered": True}, "no effect without the rule piggyback"),
        ({"entry": 300}, {"offered": True}, "only a player whose score is above 0"),
        ({}, {"offered": True, "total": 0}, "needs the --total"),
        ({}, {"offered": True, "throwing": None, "dice": "15"}, "before any throw"),
        ({"hot_dice": "forced"}, {"offered": True, "throwing": 6}, "nobody could have banked"),
        ({}, {"scores": [700, 0]}, "past the target of 1,000"),
        ({"piggyback": False}, {"total": 1050, "throwing": None, "dice": "1"}, "past the target"),
        ({"grow_sets": False}, {"open_set": "444"}, "no effect without the rule grow_sets"),
        ({}, {"open_set": "445"}, "three or more dice alike"),
        ({}, {"open_set": "444", "throwing": 4}, "the game has 6"),
        ({"four_of_a_kind": 0}, {"open_set": "444", "throwing": 1}, "can add nothing"),
        ({}, {"open_set": "555"}, "more than 400"),
    ],
)
def test_what_the_rules_cannot_bring_about_is_refused(keys, options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.advise(
            rules=sim.Rules.load(EVERY_KEY, **keys), **{"throwing": 2, "total": 400} | options
        )


OFFERS = {
    "offered": True,
    "throwing": 3,
    "total": 600,
    "rules": sim.Rules.load(SHORT, piggyback=True),
}
ENTRY = sim.Rules.load(SHORT, entry=500)


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ({"dice": "153"}, "3 dice has at least 150 so far, not 0; .* --total"),
        ({"throwing": 1, "total": 200}, "1 die has at least 250 so far, not 200"),
        ({"throwing": "xxxooo", "loadout": "3x1/0/0/0/0/0", "total": 250}, "at least 300"),
        ({"throwing": 3, "total": 120}, "steps of 50 .see --total"),
        ({"throwing": 6, "scores": [0, SHORT.target]}, "see --scores"),
        ({"throwing": 6, "farkles": [0, 1]}, "see --farkles"),
        (OFFERS, "a rival on 0 cannot just have banked this offer of 600.*--scores"),
        (OFFERS | {"scores": [0, 900, 550]}, "a rival on 550 .* on -50"),
        (OFFERS | {"scores": [0, 900], "total": 100}, "at least 150"),
        (OFFERS | {"scores": [0, 900], "total": 100, "throwing": 6}, "at least 300"),
    ],
)
def test_a_position_that_cannot_be_is_refused_with_its_flag(position, message):
    with pytest.raises(sim.InputError, match=message):
        sim.advise(**{"rules": SHORT, "goal": "points"} | {"scores": [0, 0]} | position)


@pytest.mark.parametrize(
    ("keys", "position", "message"),
    [
        ({"entry": 700}, {"scores": [50, 600]}, "700 to get on the board"),
        ({"final_round": True}, {"scores": [0, SHORT.target + 600]}, "begun that turn on 1,500"),
        ({"farkle_penalty": 100}, {"scores": [0, 600], "farkles": [0, 1]}, "--farkles must be 0"),
    ],
)
def test_an_offer_must_fit_its_banker(keys, position, message):
    rules = sim.Rules.load(OFFERS["rules"], **keys)
    with pytest.raises(sim.InputError, match=message):
        sim.advise(**OFFERS | position | {"rules": rules, "goal": "points"})


def test_a_row_that_cannot_be_is_refused_with_its_column():
    with pytest.raises(sim.InputError, match=r"row 1: .* not 100; .* as total"):
        sim.advise(pd.DataFrame({"throwing": 3, "total": [150, 100]}), rules=SHORT)
    with pytest.raises(sim.InputError, match=r"row 1: a rival on 550 .* last of scores"):
        sim.advise(pd.DataFrame({"score": 0, "rival": [600, 550]}), **OFFERS)


def test_a_total_that_no_keeps_come_to_gets_a_note(caplog):
    sim.advise("1346", total=200, goal="points")
    assert not caplog.text
    sim.advise("1346", total=300, goal="points")
    assert "no keeps come to a total of 300 with 4 dice" in caplog.text


@pytest.mark.parametrize(
    ("position", "is_noted"),
    [
        ({"dice": "153", "total": 200}, True),
        ({"dice": pd.DataFrame({"throwing": [3], "total": 300})}, True),
        ({"dice": "153", "total": 200, "scores": [0, 0]}, False),
        ({"dice": pd.DataFrame({"throwing": [3], "total": 300, "score": 0})}, False),
        ({"dice": "153", "total": 450}, False),
        ({"throwing": 6}, False),
    ],
)
def test_a_bank_that_the_default_score_hides_gets_a_note(position, is_noted, caplog):
    sim.advise(**position, goal="points", rules=ENTRY)
    assert ("entry bars a bank of less than 500" in caplog.text) == is_noted
