import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import sim
from strategies import threshold
from tests.examples import SHORT

FIXTURES = Path(__file__).parents[2] / "fixtures"
RANGE = "threshold:200..400..100"


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(
    "words",
    [
        f"sweep {RANGE} --by-seat --pool casual optimal",
        "tune threshold --trials 3 --seed 1",
        "solve",
        "solve --players 1",
        "audit threshold",
        "compare --vary entry=0,500 --games 2000 --no-skill --seed 1",
        "dice odd",
    ],
    ids=lambda words: words[:17],
)
def test_every_kind_of_result_is_shown_as_it_was_and_gets_its_report_back(words, cli, tmp_path):
    command = *words.split(), "--set", f"target={SHORT.target}"
    first, page = cli(*command, "--out", tmp_path), tmp_path / "report.html"
    before = page.read_bytes()
    page.unlink()
    assert cli("report", tmp_path).stdout == first.stdout != ""
    assert page.read_bytes() == before
    again = json.loads(cli(*command, "--json").stdout)
    assert json.loads(cli("report", tmp_path, "--json").stdout) == again
    assert {f"{name}.csv" for name in sim.report(tmp_path).tables} == {
        file.name for file in tmp_path.glob("*.csv")
    }


def test_rows_come_back_as_frames_with_their_names_as_typed(tmp_path, undrawn):
    bots = [threshold(200 + 50 * n).named(name) for n, name in enumerate(["=1", "007", "NA", "'ë"])]
    sweep = sim.sweep(bots, rules=SHORT, out=tmp_path)
    saved = sim.report(tmp_path)
    pd.testing.assert_frame_equal(saved.rows, sweep.rows)
    pd.testing.assert_frame_equal(saved.tables["sweep"], sweep.rows)
    assert (saved.kind, saved.best["bot"], saved.exact) == ("sweep", sweep.best["bot"], True)
    with pytest.raises(AttributeError, match="did you mean 'rows'"):
        _ = saved.row


def test_an_edited_report_is_kept_and_a_lost_plot_is_named(tmp_path, undrawn, caplog):
    sim.sweep(RANGE, rules=SHORT, out=tmp_path)
    (tmp_path / "sweep.png").unlink()
    sim.report(tmp_path)
    assert "<img" in (tmp_path / "report.html").read_text("utf-8")
    (tmp_path / "report.html").write_text("my notes")
    sim.report(tmp_path)
    assert (tmp_path / "report.html.bak").read_text() == "my notes"
    assert "is the best of 3" in (tmp_path / "report.html").read_text("utf-8")
    assert "missing or edited: sweep.png" in caplog.text


def test_an_edited_table_is_refused(tmp_path, undrawn):
    sim.sweep(RANGE, rules=SHORT, out=tmp_path)
    (tmp_path / "sweep.csv").write_text("bot\n")
    with pytest.raises(sim.InputError, match=r"sweep\.csv has been edited"):
        sim.report(tmp_path)


@pytest.mark.parametrize(("format", "words"), [(2, "best: bot"), (3, "is the best of 3")])
def test_a_sweep_of_each_format_opens(format, words, tmp_path):
    saved = sim.report(shutil.copytree(FIXTURES / f"sweep-format-{format}", tmp_path / "sweep"))
    assert list(saved.rows["bank_at"]) == [200, 300, 400]
    assert saved.best["win_rate"] == saved.rows["win_rate"].max()
    assert words in str(saved)


@pytest.mark.parametrize(("format", "seats"), [(1, []), (3, [1, 2])])
def test_a_tournament_has_its_tables_by_seat_if_it_counted_them(format, seats, tmp_path, undrawn):
    result = sim.report(shutil.copytree(FIXTURES / f"run-format-{format}", tmp_path / "run"))
    assert list(result.by_table["seat"].dropna().unique()) == seats
    totals = result.by_table.groupby("bot")[["games", "wins"]].sum()
    standings = result.standings.set_index("bot")[["games", "wins"]]
    pd.testing.assert_frame_equal(totals, standings, check_like=True)


def test_a_saved_log_comes_back_with_its_frames(tmp_path):
    log = sim.record(["threshold", "casual"], games=10, rules=SHORT, seed=1, out=tmp_path)
    saved = sim.report(tmp_path)
    pd.testing.assert_frame_equal(saved.decisions, log.decisions)
    assert (saved.to_dict(), str(saved)) == (log.to_dict(), str(log))
