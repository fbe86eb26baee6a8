import io

import numpy as np
import pandas as pd
import pytest

import sim
from tests.agents import HOUSE_RULES
from tests.examples import EVERY_KEY, SHORT, few_dice
from tests.questions.advice.positions import recorded

FINAL = sim.Rules(target=1000, final_round=True)
FALLING = sim.Rules(target=1000, entry=350, farkle_penalty=200, hot_dice="forced")
BARRED = sim.Rules(target=1000, may_bank=few_dice)


def assert_as_single_calls(positions, **options):
    answers = sim.advise(positions, **options)
    for position, (_, answer) in zip(positions.to_dict("records"), answers.iterrows(), strict=True):
        given = {word: cell for word, cell in position.items() if cell == cell and cell != ()}
        advice = sim.advise(**given, **options)
        expected = {"bot_cost": advice.bot_cost}
        for prefix, move in ("", advice.moves.iloc[0]), ("bot_", advice.bot_move):
            expected |= {prefix + name: move[name] for name in move.index if name in answer}
        figures = {name: expected.pop(name) for name in ("value", "bot_value", "bot_cost")}
        assert {name: answer[name] for name in figures} == pytest.approx(figures, abs=1e-9)
        assert answer.drop(list(figures)).to_dict() == expected


@pytest.mark.parametrize("goal", ["win", "points", "turns", "reach:600"])
@pytest.mark.parametrize("rules", [FINAL, FALLING, BARRED, EVERY_KEY])
def test_answers_equal_those_of_single_calls(rules, goal):
    positions = recorded("random", rules, games=8)[0].sample(20, random_state=1)
    assert_as_single_calls(positions, bot="threshold:250", goal=goal, rules=rules)


def test_tables_of_several_sizes_may_share_a_frame():
    two, four, five = (recorded("random", FINAL, size, games=6)[0] for size in (2, 4, 5))
    last_turns = [each[each["scores"].map(max) >= 1000] for each in (four, five)]
    parts = [each.sample(6, random_state=1) for each in (two, *last_turns)]
    positions = pd.concat(parts).sample(frac=1, random_state=1)
    assert_as_single_calls(positions, bot="all-rivals", rules=FINAL)
    with pytest.raises(sim.InputError, match=r"row \d+: win chances for 5 players are estimates"):
        sim.advise(five, rules=FINAL)


def test_a_table_of_three_is_answered_where_it_is_solved():
    rules = sim.Rules(target=1000)
    positions = recorded("random", rules, 3, games=9)[0].sample(10, random_state=1)
    assert_as_single_calls(positions, bot="optimal-3", rules=rules)


def test_loaded_answers_say_which_dice():
    positions = recorded("random@2xweighted", SHORT)[0].sample(15, random_state=1)
    assert_as_single_calls(positions, bot="threshold@2xweighted", goal="points", rules=SHORT)


@pytest.mark.parametrize("rules", HOUSE_RULES.values(), ids=HOUSE_RULES)
def test_training_data_is_a_source_of_positions(rules):
    data = sim.training_data(2000, rules=rules, seed=1)
    answers = sim.advise(data.frame, bot="optimal", rules=rules)
    assert answers["value"].to_numpy() == pytest.approx(np.nanmax(data.action_values, axis=1))
    assert answers["bot_cost"].max() < 1e-12


@pytest.mark.parametrize("rules", [SHORT, HOUSE_RULES["grow_sets"], HOUSE_RULES["piggyback"]])
def test_positions_from_play_come_back_from_a_csv_file(rules):
    played = sim.training_data(500, rules=rules, seed=1).frame
    read = pd.read_csv(io.StringIO(played.to_csv(index=False)))
    assert sim.advise(read, rules=rules).equals(sim.advise(played, rules=rules))


def test_scores_as_text_are_read_only_as_a_list():
    def value(scores):
        return sim.advise(
            pd.DataFrame({"dice": ["152346"], "scores": [scores]}), rules=SHORT
        ).value[0]

    assert value("[500, 900]") == value("[500 900]") == value([500, 900])
    for text in ("500 900", "[1,000, 900]"):
        with pytest.raises(sim.InputError, match="a list of numbers"):
            value(text)


def test_asking_only_a_bot_solves_nothing():
    positions = pd.DataFrame({"dice": ["15", "15"], "total": [200, 300]})
    rules = sim.Rules(target=1_000_000)
    answers = sim.advise(positions, bot="threshold:400", goal=None, scores=[0] * 12, rules=rules)
    assert answers.to_dict("list") == {"bot_keep": [(1, 5)] * 2, "bot_action": ["roll", "bank"]}


def test_a_frame_from_a_csv_file_keeps_its_index():
    text = "name,dice,throwing,total,score,rival\na,115,,200,0,500\nb,,3,300.0,50,0\na,234,,150,0,0"
    positions = pd.read_csv(io.StringIO(text), index_col="name")
    answers = sim.advise(positions, bot="threshold", rules=SHORT)
    assert answers.index.equals(positions.index)
    best = sim.advise("115", total=200, scores=[0, 500], rules=SHORT).moves["value"][0]
    assert answers["value"].iloc[0] == best
    ended = answers.iloc[2]
    assert (ended["keep"], ended["action"], ended["bot_action"]) == ((), "farkle", "farkle")
    assert ended[["value", "bot_value", "bot_cost"]].isna().all()
    assert sim.advise(positions.convert_dtypes(), bot="threshold", rules=SHORT).equals(answers)
    nothing = sim.advise(positions[:0], bot="threshold", rules=SHORT)
    assert nothing.empty and list(nothing) == list(answers)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"total": [0, 120, 130]}, "row 'b': the turn's total cannot be 120"),
        ({"total": [0, 50, 0.5]}, "row 'c': the turn's total must be a whole number"),
        ({"total": [0, None, 50]}, "row 'b': total is missing"),
        ({"total": [0, True, 1]}, "row 'b': .* not True"),
        ({"dice": ["1", "15", "17"]}, "row 'c': a die must be from 1 to 6"),
        ({"dice": ["1", None, "5"]}, "row 'b': give the dice thrown"),
        ({"throwing": [None, None, 3]}, "row 'c': .* not both"),
        ({"dice": [6, 3, 2]}, "look like counts"),
        ({"score": [0, 1500, 0], "rival": 0}, "row 'b': the mover's score"),
        ({"scores": [[0, 0], [0, 0], [0]]}, "row 'c': scores takes"),
        ({"scores": [[0, 0], [0, np.nan], [0, 0]]}, "row 'b': a rival's score .* not nan"),
        ({"score": 0}, "row 'a': scores takes"),
        ({"rival": 0}, "needs a column score"),
        ({"score": 0, "scores": 0}, "not both"),
        ({"offered": [False, "maybe", True]}, "row 'b': offered must be true or false"),
        ({"totl": 0}, "did you mean 'total'"),
        ({"total": 0, "Total": 0}, "given twice"),
    ],
)
def test_a_bad_row_is_named(columns, message):
    positions = pd.DataFrame({"dice": ["1", "15", "5"]} | columns, index=[*"abc"])
    with pytest.raises(sim.InputError, match=message):
        sim.advise(positions, rules=SHORT)


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ({"scores": [0] * 30}, "scores takes yours"),
        ({"farkles": [0, 0, 0]}, "farkles takes 2 counts"),
        ({"offered": True, "total": 300}, "the first of scores"),
        ({"offered": True}, "offered needs the total"),
        ({"open_set": "444"}, "open_set has no effect"),
    ],
)
def test_an_error_names_a_column_and_not_its_flag(position, message):
    rules = sim.Rules(target=1500, piggyback=True, entry=300)
    with pytest.raises(sim.InputError, match=f"^row 0: [^-]*{message}[^-]*$"):
        sim.advise(pd.DataFrame([{"throwing": 3} | position]), rules=rules)


@pytest.mark.parametrize("throws", [["115", "5"], [115, 234], [[1, 5], [5]], [(1,), (5,)]])
def test_a_series_of_throws_is_told_to_be_a_frame(throws):
    series = pd.Series(throws)
    with pytest.raises(sim.InputError, match=r"one throw.*series.to_frame\('dice'\)"):
        sim.advise(series, rules=SHORT)
    assert len(sim.advise(series.to_frame("dice"), total=300, rules=SHORT)) == 2


@pytest.mark.parametrize(("faces", "named"), [([1.5, 1], "1.5"), ([[1, [5]], [2]], r"\[1, ")])
def test_a_bad_die_in_a_series_is_named(faces, named):
    with pytest.raises(sim.InputError, match=f"^a die .* not {named}"):
        sim.advise(pd.Series(faces), rules=SHORT)


@pytest.mark.parametrize("faces", [[1, 1, 5], [1.0, 1.0, 5.0], ["1", "1", "5"]])
def test_a_series_of_faces_is_one_throw(faces):
    advice = sim.advise(pd.Series(faces), total=200, rules=SHORT)
    assert advice.to_dict() == sim.advise("115", total=200, rules=SHORT).to_dict()


def test_a_repeated_label_is_named_with_its_place():
    with pytest.raises(sim.InputError, match=r"row 7 \(iloc 1\): "):
        sim.advise(pd.DataFrame({"throwing": [1, 9]}, index=[7, 7]), rules=SHORT)


def test_a_keyword_cannot_overrule_a_column():
    with pytest.raises(sim.InputError, match="both in the frame and as a keyword"):
        sim.advise(pd.DataFrame({"throwing": [1], "total": [50]}), total=100, rules=SHORT)


@pytest.mark.parametrize("options", [{"all_moves": True}, {"bot": "casual~0.5", "seed": 1}])
def test_a_frame_that_is_answered_in_parts_gets_the_same_answer(monkeypatch, options):
    positions, rules = (
        pd.DataFrame({"dice": ["152346", "112346", "223346"]}),
        sim.Rules(target=1000),
    )
    whole = sim.advise(positions, rules=rules, **options)
    monkeypatch.setattr("sim.questions.advice.command._POSITIONS_AT_ONCE", 2)
    pd.testing.assert_frame_equal(sim.advise(positions, rules=rules, **options), whole)
