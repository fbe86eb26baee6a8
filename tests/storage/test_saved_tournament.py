import json
import shutil
from pathlib import Path

import pytest

import sim

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-format-1"


@pytest.fixture
def saved(tmp_path):
    return Path(shutil.copytree(FIXTURE.parent, tmp_path / "fixtures")) / FIXTURE.name


def test_the_first_format_still_opens_whole(saved, unrendered):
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


def edited(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("manifest.json", lambda content: content[:200], "damaged or cut short"),
        ("manifest.json", lambda content: b"[]", "damaged"),
        ("manifest.json", edited(seed=99), "has been edited"),
        ("manifest.json", edited(format=99), "format 99.*upgrade"),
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
