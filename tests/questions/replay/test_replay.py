import pytest

import sim
from tests.examples import SHORT, chaser

BOT = "import sim\n@sim.strategy\ndef mine(turn):\n    return turn.total >= 350\n"


@pytest.mark.usefixtures("undrawn")
def test_replays_have_the_winners_that_were_counted(tmp_path):
    bots = [chaser, "random", "optimal", "threshold"]
    options = {"games": 6, "players": 3, "rules": SHORT, "seed": 2, "keep_games": True}
    for row in sim.tournament(bots, out=tmp_path, **options).game_rows.itertuples():
        assert (
            sim.replay(tmp_path, table=row.table, game=row.game, bots=[chaser]).winner == row.winner
        )
    with pytest.raises(sim.InputError, match="table must be from 1 to 4"):
        sim.replay(tmp_path, table=5)


@pytest.mark.usefixtures("undrawn")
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
