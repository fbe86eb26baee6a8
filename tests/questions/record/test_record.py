"""Logs hold the games of a tournament, throw by throw, and `advise` grades them alike."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.rulebook.dice import spell
from tests import examples
from tests.examples import SHORT

TINY = sim.Rules(target=600, dice=4)
BOTS = ["casual~0.3", "expected-value", examples.drops_fives, examples.dithers, "random"]


def check_against_replays(bots, **run):
    log, result = sim.record(bots, **run), sim.tournament(bots, keep_games=True, jobs=1, **run)
    pd.testing.assert_frame_equal(log.games, result.game_rows, check_dtype=False)
    for game in log.games.itertuples():
        replayed = sim.replay(result, table=game.table, game=game.game)
        steps, here = replayed.game.history, f"table == {game.table} and game == {game.game}"
        made, turns = log.decisions.query(f"{here} and action != 'fresh'"), log.turns.query(here)
        moves = [step for step in steps if step.action in ("roll", "bank", "take")]
        for step, row in zip(moves, made.itertuples(), strict=True):
            assert (row.turn, row.bot) == (step.turn, replayed.players[step.player])
            assert (row.seat, row.action) == (step.player + 1, step.action)
            for logged, real in (row.dice, step.dice), (row.keep, step.keep):
                assert sorted(logged.replace("x", "").split()) == sorted(spell(tuple(real)).split())
        last = list({step.turn: step for step in steps}.values())
        assert list(turns["score"] + turns["gain"]) == [step.score for step in last]
        assert list(turns["ending"]) == [step.action.replace("penalty", "farkle") for step in last]
    return log


@settings(max_examples=12)
@given(examples.rule_sets(), st.lists(st.sampled_from(BOTS), min_size=2, max_size=4))
def test_a_log_has_the_games_of_its_tournament(rules, bots):
    check_against_replays(bots, games=3, players=len(bots), rules=rules, seed=4, max_turns=40)


def test_several_tables_starting_scores_and_loaded_dice():
    bots, run = (
        ["casual~0.5@2xodd", "expected-value@devils-head", "casual"],
        {"games": 3, "seed": 1},
    )
    log = check_against_replays(bots, rules=SHORT, scores=[0, 500, 100], **run)
    assert set(log.turns.query("bot == 'casual' and round == 1")["score"]) == {100}


def test_of_two_equal_keeps_the_log_has_the_one_that_was_made():
    rules = sim.Rules(target=600, dice=3, single_five=100)
    log = check_against_replays(["casual~1", "casual"], games=12, rules=rules, seed=1)
    either = log.decisions[log.decisions["dice"].str.match("1.*5")]
    assert {"1", "5"} <= set(either["keep"])


def test_a_bot_did_what_it_does_in_the_positions_that_are_logged():
    bots = [examples.superstitious, "casual", "catch-up"]
    rules = sim.Rules.load(TINY, farkle_penalty=100, final_round=True)
    log = sim.record(bots, games=200, players=3, rules=rules, seed=2).decisions
    own = log[log["bot"] == "superstitious"]
    asked = sim.advise(own, bot=examples.superstitious, goal=None, rules=rules)
    assert own["streak"].max() > 2
    assert list(asked["bot_action"]) == list(own["action"])
    with pytest.raises(sim.InputError, match=r"reads turn\.streak, so give streak"):
        sim.advise(own.drop(columns="streak"), bot=examples.superstitious, goal=None, rules=rules)


@pytest.mark.parametrize(
    ("keys", "players"),
    [
        ({"grow_sets": True, "four_of_a_kind": "double", "piggyback": True, "entry": 150}, 2),
        ({"farkle_penalty": 100, "rounds": 3}, 2),
        ({"exact_target": True}, 2),
        ({"equal_turns": True, "dice": 2, "target": 300}, 3),
    ],
)
def test_advice_grades_a_log_as_record_does(keys, players, tmp_path):
    rules, bots = sim.Rules.load(TINY, **keys), ["casual~0.3", "softmax", "casual"][:players]
    log = sim.record(bots, games=60, players=players, rules=rules, seed=1, grade=True).decisions
    assert log["cost"].max() > 0.01
    log.to_csv(tmp_path / "log.csv", index=False)
    for frame in log, pd.read_csv(tmp_path / "log.csv"):
        costs = sim.advise(frame, rules=rules)["cost"]
        assert costs.to_numpy() == pytest.approx(log["cost"].to_numpy(), abs=1e-9)
    moves = sim.advise(log, rules=rules, all_moves=True)
    assert list(moves[moves["made"]].index) == list(log.index)
    assert moves[moves["made"]]["cost"].to_numpy() == pytest.approx(
        log["cost"].to_numpy(), abs=1e-9
    )


def test_all_moves_are_those_of_single_advice():
    frame = pd.DataFrame({"dice": ["115", "234", "15"], "total": 200}, index=[*"abc"])
    moves = sim.advise(frame, rules=SHORT, all_moves=True)
    single = sim.advise("115", total=200, rules=SHORT).moves
    assert set(moves.index) == {"a", "c"}
    columns = ["keep", "action", "total", "dice", "value"]
    assert sorted(map(tuple, moves.loc["a", columns].values)) == sorted(
        map(tuple, single[columns].values)
    )


@pytest.mark.parametrize(
    ("keep", "action", "message"),
    [
        ("2", "bank", "row 0: keep 2 and bank is no move with 1 2 3 5 showing"),
        ("1", "bank", "row 0: the rules do not allow"),
        ("1", "stop", "did you mean 'bank'"),
        (None, "roll", "roll, with no keep, is no move"),
    ],
)
def test_a_logged_move_that_is_none_names_its_row(keep, action, message):
    frame = pd.DataFrame(
        {"dice": ["1235"], "keep": [keep], "action": [action], "score": 0, "rival": 0}
    )
    with pytest.raises(sim.InputError, match=message):
        sim.advise(frame, rules=sim.Rules.load(TINY, entry=300))


def test_grades_are_the_solutions_and_add_up_to_the_audit():
    log = sim.record(["casual", "optimal"], games=4000, rules=TINY, seed=1, grade=True)
    turns, lost = log.turns, log.decisions.groupby("bot", observed=True)["cost"].sum() / 4000
    assert turns["win_chance"].to_numpy() == pytest.approx(
        sim.solve(TINY).win_chance(turns["score"], turns["rival"])
    )
    assert lost["optimal"] == pytest.approx(0, abs=1e-12)
    assert lost["casual"] == pytest.approx(
        0.5 - sim.audit("casual", rules=TINY).win_rate_vs_optimal, rel=0.1
    )


def test_a_large_table_is_graded_in_last_turns_alone():
    run = {"games": 20, "players": 4, "seed": 1, "grade": True}
    turns = sim.record(["casual"] * 4, rules=sim.Rules.load(TINY, final_round=True), **run).turns
    assert list(turns["win_chance"].notna()) == list(turns["rival"] >= 600)
    with pytest.raises(sim.InputError, match="--grade has no effect"):
        sim.record(["casual"] * 4, rules=TINY, **run)


def test_files_hold_what_memory_does(cli, tmp_path):
    words = "record", "casual~0.1", "threshold", "--games", 2200, "--seed", 1, "--set", "target=600"
    run = cli(*words, "piggyback=true", "--out", tmp_path / "a", "--json")
    log = sim.record(words[1:3], games=2200, seed=1, rules=sim.Rules(target=600, piggyback=True))
    log.save(tmp_path / "b")
    assert json.loads(run.stdout)["decisions"] == len(log.decisions)
    for folder in "ab":
        for name in "games", "turns", "decisions":
            saved = pd.read_parquet(tmp_path / folder / f"{name}.parquet")
            pd.testing.assert_frame_equal(saved, getattr(log, name), check_categorical=False)
    assert "holds another run" in cli(*words, "--out", tmp_path / "a").stderr
    again = sim.record(["casual"] * 2, games=3, out=tmp_path / "a", force=True)
    assert len(again.games) == 3


@pytest.mark.parametrize("games", [10**11, 5 * 10**7])
def test_a_log_that_would_not_fit_is_refused(games, monkeypatch):
    monkeypatch.setattr("sim.questions.record.command.memory_free", lambda: 2**34)
    with pytest.raises(sim.InputError, match="give --out"):
        sim.record(["casual", "threshold"], games=games, seed=1)


def test_win_chance_takes_arrays():
    solution = sim.solve(TINY)
    chances = solution.win_chance(np.array([[0], [100]]), [0, 50, 500], total=100, dice=[1, 2, 3])
    assert chances.shape == (2, 3)
    assert chances[1, 2] == solution.win_chance(100, 500, 100, 3)
    with pytest.raises(sim.InputError, match="cannot be 70"):
        solution.win_chance([0, 70])
    with pytest.raises(sim.InputError, match="do not go together"):
        solution.win_chance([0, 50], [0, 50, 100])
