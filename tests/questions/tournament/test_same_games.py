"""`replay` and `--resume` with bots that are not quite those of the run."""

import json
import shutil
from pathlib import Path

import pytest

import sim
from sim.questions.tournament import same_games
from sim.storage import saved_tournament
from tests.examples import SHORT
from tests.release import programs

READS_A_FILE = """
    import pathlib, sim

    @sim.strategy
    def mine(turn):
        return turn.total >= int(pathlib.Path("limit.txt").read_text())
"""
BOTS = ["threshold", "catch-up", "mine.py"]
OPTIONS = {"games": 30_001, "rules": SHORT, "seed": 1, "jobs": 1}
RELEASE = Path(__file__).parents[2] / "fixtures" / "release-1"

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def stopped(write, monkeypatch):
    """A run in "run" that stopped at its second table."""
    write("mine.py", READS_A_FILE)
    write("limit.txt", "300")
    save = saved_tournament.Checkpoint.save

    def stopping(self, done, now=False):
        save(self, done, now=True)
        if done > 40_000:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(saved_tournament.Checkpoint, "save", stopping)
        sim.tournament(BOTS, out="run", **OPTIONS)


def resume(**options):
    return sim.tournament(BOTS, out="run", resume=True, **OPTIONS | options)


def test_a_change_that_no_fingerprint_shows_is_noticed_by_its_games(stopped, write):
    for _ in ("unfinished", "finished"):
        write("limit.txt", "350")
        with pytest.raises(sim.InputError, match=r"cannot resume.*mine\.py:mine has changed"):
            resume()
        write("limit.txt", "300")
        assert resume().to_dict() == sim.tournament(BOTS, **OPTIONS).to_dict()
    assert sim.replay("run", table=3, game=30_001).winner
    write("limit.txt", "1000")
    with pytest.raises(sim.BotError, match=r"^mine\.py:mine has changed"):
        sim.replay("run", table=3, game=30_001)
    assert sim.replay("run", table=1).winner


def test_under_another_python_the_games_decide(stopped, write, monkeypatch):
    write("mine.py", READS_A_FILE.replace("int(", "0 + int("))
    with pytest.raises(sim.InputError, match="has changed"):
        resume()
    monkeypatch.setattr(same_games, "PYTHON", "4.0")
    write("limit.txt", "350")
    with pytest.raises(sim.InputError, match="has changed"):
        resume()
    write("limit.txt", "300")
    assert resume().to_dict() == sim.tournament(BOTS, **OPTIONS).to_dict()


@pytest.mark.parametrize("here", ["pathlib.Path(__file__).parent", "os.path.dirname(__file__)"])
def test_a_bot_that_knows_its_folder_is_the_same_from_anywhere(write, monkeypatch, caplog, here):
    source = READS_A_FILE.replace("pathlib, sim", f"os, pathlib, sim; HERE = {here}")
    write("one/mine.py", source.replace('Path("limit', 'Path(HERE, "limit'))
    write("one/limit.txt", "300")
    sim.tournament(["threshold", "one/mine.py"], out="one/run", **OPTIONS)
    game = sim.replay("one/run").to_dict()
    monkeypatch.chdir("one")
    assert (sim.replay("run").to_dict(), caplog.text) == (game, "")
    monkeypatch.chdir("..")
    Path("one").rename("two")
    assert sim.replay("two/run").to_dict() == game
    write("two/limit.txt", "1000")
    with pytest.raises(sim.BotError, match="has changed"):
        sim.replay("two/run")


@pytest.mark.parametrize("kind", ["dict", "collections.OrderedDict", "list"])
@pytest.mark.parametrize("matters", [False, True])
def test_the_games_decide_whether_the_order_of_data_matters(write, caplog, kind, matters):
    def load(*pairs):
        limit = "next(iter" if matters else "min(list"
        source = f"""
            import collections, sim
            LIMITS = {kind}({pairs})
            mine = sim.strategy(lambda turn: turn.total >= {limit}(dict(LIMITS).values())))
        """
        write("mine.py", source)
        return sim.tournament(["threshold", "mine.py"], out="run", resume=True, **OPTIONS)

    before = load(("ahead", 300), ("behind", 900)).to_dict()
    with pytest.raises(sim.InputError, match="has changed"):
        load(("ahead", 300), ("behind", 950))
    if matters:
        with pytest.raises(sim.InputError, match="has changed"):
            load(("behind", 900), ("ahead", 300))
    else:
        assert load(("behind", 900), ("ahead", 300)).to_dict() == before
        assert sim.replay("run").winner
    assert "its games decide" in caplog.text


@pytest.fixture
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "stored"))


def test_a_run_of_the_first_format_takes_bots_that_have_moved(released):
    run = Path(shutil.copytree(RELEASE.parent / "run-format-1", "run"))
    moved = shutil.copy(RELEASE.parent / "saved_bot.py", "unfinished")
    with pytest.raises(sim.BotError, match=r"saved_bot\.py:chaser is missing"):
        sim.replay(run, table=3)
    assert sim.replay(run, bots=[moved]).winner == sim.report(run).game_rows["winner"][0]


def test_a_run_of_the_first_format_refuses_a_bot_only_if_it_plays_otherwise(released):
    entries = [
        each["bot"] for each in json.loads(Path("finished/manifest.json").read_text())["bots"]
    ]
    table = entries.index("bots.py:chaser")
    helper = Path("house.py")
    before = sim.replay("finished", table=table).to_dict()
    helper.write_text(helper.read_text().replace("25 * turn.dice", "turn.dice * 25"))
    assert sim.replay("finished", table=table).to_dict() == before
    helper.write_text(helper.read_text().replace("350", "400"))
    with pytest.raises(sim.BotError, match=r"^bots\.py:chaser has changed"):
        sim.replay("finished", table=table)
    with pytest.raises(sim.InputError, match=r"bots\.py:chaser.* has changed"):
        sim.tournament(
            programs.FIELD, games=300, rules=programs.RULES, out="unfinished", resume=True
        )
