import json
import shutil
from pathlib import Path

import pytest

import sim
from tests.examples import SHORT, chaser

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-format-1"
BOT = "import sim\n@sim.strategy\ndef mine(turn):\n    return turn.total >= 350\n"


@pytest.fixture
def saved(tmp_path):
    return Path(shutil.copytree(FIXTURE.parent, tmp_path / "fixtures")) / FIXTURE.name


def test_the_first_format_still_opens_whole(saved):
    result = sim.report(saved)
    assert result.standings[["bot", "wins"]].to_numpy().tolist() == [
        ["threshold:300", 23],
        ["expected-value", 20],
        ["saved_bot.py:chaser", 17],
    ]
    assert result.rules == sim.Rules.load("variations", target=1500)
    assert (saved / "report.html").exists()
    for row in result.game_rows.iloc[::7].itertuples():
        game = sim.replay(saved, table=row.table, game=row.game)
        assert (game.winner, game.turns, game.game.scores) == (
            row.winner,
            row.turns,
            (row.score_1, row.score_2),
        )


def test_replays_have_the_winners_that_were_counted(tmp_path):
    bots = [chaser, "random", "optimal", "threshold"]
    options = {"games": 6, "players": 3, "rules": SHORT, "seed": 2, "keep_games": True}
    for row in sim.tournament(bots, out=tmp_path, **options).game_rows.itertuples():
        assert (
            sim.replay(tmp_path, table=row.table, game=row.game, bots=[chaser]).winner == row.winner
        )
    with pytest.raises(sim.InputError, match="table must be from 1 to 4"):
        sim.replay(tmp_path, table=5)


def test_replay_needs_the_same_bots_and_report_needs_none(write, tmp_path, monkeypatch):
    sim.tournament([write("mine.py", BOT), "threshold"], games=10, rules=SHORT, out="run")
    monkeypatch.chdir("run")
    assert sim.replay(".").winner
    write("mine.py", BOT.replace("350", "3500"))
    with pytest.raises(sim.BotError, match=r"mine\.py:mine has changed"):
        sim.replay(".")
    (tmp_path / "mine.py").unlink()
    with pytest.raises(sim.BotError, match=r"mine\.py:mine is missing"):
        sim.replay(".")
    assert sim.report(".").games == 10


def edited(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("manifest.json", lambda content: content[:200], "damaged or cut short"),
        ("manifest.json", lambda content: b"[]", "damaged"),
        ("manifest.json", edited(seed=99), "has been edited"),
        ("manifest.json", edited(format=3), "format 3.*upgrade"),
        ("manifest.json", None, "holds no saved run"),
        ("counts.npz", lambda content: content[:-9], "counts.npz has been edited or cut short"),
        ("standings.csv", lambda content: content.replace(b"1", b"2"), "standings.csv has been"),
        ("seats.csv", None, "seats.csv is missing"),
    ],
)
def test_a_run_that_is_not_as_saved_is_refused(saved, name, change, message):
    path = saved / name
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(sim.InputError, match=message):
        sim.report(saved)
