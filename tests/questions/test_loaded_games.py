"""Loaded dice in `play`, in `replay` and in saved runs."""

import itertools
import re
from pathlib import Path
from unittest.mock import Mock

import pytest

import sim
from sim.questions.play import keyboard
from sim.storage import saved_tournament

RULES = sim.Rules.load("kingdom-come", target=1000)
DICE_FILE = "name,1,2,3,4,5,6,joker\nmine,{},1,1,1,1,1,3\n"
BOTS = ["threshold:300@ordinary+my.csv:mine", "threshold"]


def type_in(monkeypatch, lines):
    monkeypatch.setattr("builtins.input", lambda prompt: next(lines))


def showing(faces, loadout):
    game = sim.Game(RULES, first=0, dice=lambda _: faces, loadouts=[loadout, None])
    game.throw()
    return game


@pytest.mark.parametrize(
    ("bots", "options", "measure"),
    [
        ([], {"loadout": "devils-head", "rival_loadout": "odd"}, "win chance"),
        ([], {"people": 2, "loadout": ["weighted", None]}, "win chance"),
        (["threshold@odd"], {"people": 2, "loadout": "weighted"}, "points"),
        (["threshold"] * 2, {"loadout": "6x1/0/0/0/1/0"}, "turns"),
        (["threshold"] * 2, {"loadout": "6x1000/1/1/1/1/1"}, "turns"),
    ],
)
def test_hints_can_be_typed_back(monkeypatch, capsys, bots, options, measure):
    def follower():
        while True:
            yield "hint"
            shown = " ".join(capsys.readouterr().out.split())
            yield re.findall(rf"(keep [\dxj ]+(?:\(.*?\) )?and \w+): {measure}", shown)[0]

    type_in(monkeypatch, follower())
    review = sim.play(bots, rules=RULES, seed=3, **options)
    assert review.game.over
    assert (review.measure, review.exact) == (measure, True)
    assert review.decisions > 0
    assert review.mistakes.empty


@pytest.mark.parametrize("bots", [[], ["optimal@odd"], ["threshold@odd"]])
def test_each_person_is_judged_with_their_own_dice(monkeypatch, bots):
    type_in(monkeypatch, itertools.repeat("b"))
    dice = {"Ann": "weighted", "Bo": "odd"}
    people = list(dice)[: 2 - len(bots)]
    review = sim.play(bots, people=people, loadout=[dice[p] for p in people], rules=RULES, seed=2)
    assert set(review.mistakes["player"]) == set(people)
    for slip in review.mistakes.itertuples():
        own, banked = people.index(slip.player), {0: 0, 1: 0}
        banked |= {s.player: s.score for s in review.game.history if s.turn < slip.turn}
        mine, theirs = review.game.loadouts[own], review.game.loadouts[1 - own]
        scores = banked[own], banked[1 - own]
        moves = sim.advise(
            slip.dice, scores=scores, loadout=mine, rival_loadout=theirs, rules=RULES
        ).moves
        banking = moves["value"][moves["action"] == "bank"].max()
        assert slip.cost == pytest.approx(moves["value"][0] - banking)


def test_a_larger_table_says_that_it_counts_points(monkeypatch, capsys):
    type_in(monkeypatch, itertools.repeat("quit"))
    sim.play(["threshold@odd", "threshold"], rules=RULES, seed=1)
    assert "For Player, hints and costs count expected points" in capsys.readouterr().out


def test_typed_moves_tell_two_ones_apart():
    game = showing("1 j 1 1 2 3", "weighted+devils-head")
    assert keyboard.read_move("1 x x x x x roll", game).keep.places == (0,)
    assert keyboard.read_move("1 bank", game).bank
    assert keyboard.read_move("j111 roll", game).keep.places == (1, 0, 2, 3)
    with pytest.raises(sim.InputError, match="x x 1 x x x roll or 1 x x x x x roll"):
        keyboard.read_move("1 roll", game)
    with pytest.raises(sim.InputError, match="not among the dice"):
        game.play(keyboard.read_move("xxxx1x roll", game))
    move = keyboard.read_move("xxx1xx roll", game)
    assert keyboard.as_listed(move, game).keep.places == (2,)
    game.play(move)
    assert game.history[-1].keep.places == (3,)


def test_dice_are_drawn_in_order_with_their_names(monkeypatch):
    game = showing("1 j 1 4 2 3", "weighted+devils-head")
    monkeypatch.setenv("COLUMNS", "80")
    lines = keyboard.drawn(game.showing).split("\n")
    assert lines[2].startswith("  |   o   | | JOKER |")
    assert lines[5].split()[:3] == ["weighted", "devils-", "ordinary"]
    assert re.search(r"1 x x x x x +100 .* weighted", keyboard.menu(game))
    monkeypatch.setenv("COLUMNS", "40")
    assert keyboard.drawn(game.showing).startswith("  [1] weighted [j] devils-head [1] ordinary")


def test_a_replay_says_which_dice_were_set_aside(write):
    write("my.csv", DICE_FILE.format(1))
    run = sim.tournament(BOTS, games=20, rules=RULES, seed=1, out="run")
    assert sim.report("run").to_dict() == run.to_dict()
    replays = [sim.replay("run", game=number) for number in range(1, 7)]
    assert any(re.search(r"keeps . j .*my\.csv:mine", str(each)) for each in replays)
    throws = [throw for each in replays for throw in each.to_dict()["throws"]]
    assert any("j" in throw["keep"] for throw in throws)
    for throw in throws:
        if throw["player"] == "threshold":
            assert throw["dice_positions"] is None
            continue
        shown = dict(zip(throw["dice_positions"], throw["dice"], strict=True))
        assert [shown[position] for position in throw["keep_positions"]] == throw["keep"]
        assert throw["keep_names"] == [
            "my.csv:mine" if position == 2 else "ordinary" for position in throw["keep_positions"]
        ]


@pytest.mark.usefixtures("unrendered")
def test_a_replay_of_fair_dice_has_no_more_fields(tmp_path):
    sim.tournament(["threshold", "threshold:500"], games=2, rules=RULES, seed=1, out=tmp_path)
    found = sim.replay(tmp_path).to_dict()
    assert list(found) == ["winner", "turns", "players", "scores", "throws"]
    assert " ".join(found["throws"][0]) == "turn player dice keep action total score"


@pytest.mark.usefixtures("unrendered")
def test_a_run_resumes_on_workers_unless_its_dice_have_changed(write, monkeypatch):
    write("my.csv", DICE_FILE.format(1))
    options, save = {"games": 60_000, "rules": RULES, "seed": 1}, saved_tournament.Checkpoint.save

    def interrupted(self, done, **_):
        if done == options["games"]:
            raise KeyboardInterrupt
        save(self, done, now=True)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(saved_tournament.Checkpoint, "save", interrupted)
        sim.tournament(BOTS, out="run", **options)
    write("my.csv", DICE_FILE.format(2))
    with pytest.raises(sim.InputError, match="has changed"):
        sim.tournament(BOTS, out="run", resume=True, **options)
    write("my.csv", DICE_FILE.format(1))
    resumed = sim.tournament(BOTS, out="run", resume=True, jobs=2, **options)
    assert resumed.to_dict() == sim.tournament(BOTS, jobs=1, **options).to_dict()
    game = sim.replay("run").to_dict()
    write("my.csv", DICE_FILE.format(2))
    assert sim.replay("run").to_dict() == game


@pytest.mark.usefixtures("unrendered")
@pytest.mark.parametrize("first", ["threshold", "ours"])
def test_a_run_outlasts_its_dice_file(write, monkeypatch, first):
    write("ours/low.py", "import sim\nlow = sim.strategy(lambda turn: turn.dice < 3)")
    dice = Path(write("my.csv", DICE_FILE.format(1)))
    bots = [f"{first}@my.csv:mine", *["casual@2xmy.csv:mine+tengris"] * 2]
    options = {"games": 30, "rules": RULES, "seed": 1, "keep_games": True}
    whole = sim.tournament(bots, **options)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("pandas.DataFrame.to_parquet", Mock(side_effect=KeyboardInterrupt))
        sim.tournament(bots, out="run", **options)
    dice.unlink()
    assert sim.tournament(bots, out="run", resume=True, **options).to_dict() == whole.to_dict()
    for row in whole.game_rows.iloc[::29].itertuples():
        replay = sim.replay("run", table=row.table, game=row.game)
        assert (replay.winner, replay.game.scores) == (row.winner, (row.score_1, row.score_2))
    assert "my.csv:mine" in str(replay.game.loadouts)
