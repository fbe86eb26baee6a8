from contextlib import suppress

import numpy as np
import pytest

import sim
from sim.pages.statistics import wilson
from sim.questions.tournament import same_games
from sim.questions.tournament.precision import Precision
from sim.storage.saved_tournament import Checkpoint
from tests.examples import SHORT
from tests.frames import assert_same_rows

BOTS = "threshold:100..500..100"
TABLES = {"players": 4, "tables": 7, "rules": SHORT, "seed": 1, "keep_games": True}

pytestmark = pytest.mark.usefixtures("undrawn")


def widest(result):
    rates = result.standings
    return rates[["ci_low", "ci_high"]].sub(rates["win_rate"], axis=0).abs().max(axis=None)


def test_it_stops_just_past_the_need_with_the_games_of_a_fixed_run():
    result = sim.tournament(BOTS, precision="0.4%", **TABLES)
    assert 0.00393 < widest(result) <= 0.004
    assert "--precision 0.004" in result.command
    assert "--games" not in result.command
    fixed = sim.tournament(BOTS, games=result.games // 7, jobs=1, **TABLES)
    assert_same_rows(result.game_rows, fixed.game_rows)
    for counted, expected in zip(result._tally, fixed._tally, strict=True):
        np.testing.assert_array_equal(counted, expected)


@pytest.mark.parametrize("python", [same_games.PYTHON, "4.0"])
def test_a_run_that_is_stopped_after_every_span_ends_as_an_unbroken_one(write, monkeypatch, python):
    def stopping(self, done, now=False):
        save(self, done, now=True)
        if done not in stops:
            stops[done] = self.setup.earlier_games
            raise KeyboardInterrupt

    def run(**more):
        return sim.tournament(["mine.py", BOTS], precision=0.006, **TABLES | more)

    save, stops, result = Checkpoint.save, {}, None
    monkeypatch.setattr(Checkpoint, "save", stopping)
    monkeypatch.setattr(same_games, "PYTHON", python)
    while result is None:  # under another Python, the edit has all games played again
        edit = " + 0" * len(stops) * (python == "4.0")
        write("mine.py", f"import sim\nmine = sim.strategy(lambda turn: turn.total >= 350{edit})")
        with suppress(KeyboardInterrupt):
            result = run(out="run", resume=True)
    assert len(stops) > len(set(stops.values())) > 2
    unbroken = run()
    assert result.to_dict() == unbroken.to_dict() == sim.report("run").to_dict()
    assert_same_rows(result.game_rows, unbroken.game_rows)
    table, game, winner = unbroken.game_rows.iloc[-1][["table", "game", "winner"]]
    assert sim.replay("run", table=table, game=game).winner == winner
    with pytest.raises(sim.InputError, match=r"--precision has changed from 0\.006 to None"):
        sim.tournament(["mine.py", BOTS], out="run", resume=True, **TABLES)


@pytest.mark.parametrize(("margin", "rate"), [(0.01, 0.011), (0.01, 0.04), (0.02, 0.2), (0.1, 0.1)])
def test_stopping_leaves_the_intervals_their_coverage(margin, rate):
    goal, rng, covered = Precision(margin, np.array([[0, 1]])), np.random.default_rng(1), 0
    for _ in range(2000):
        wins, games, more = 0, 0, goal.first()
        while more:
            wins, games = wins + rng.binomial(more - games, rate), more
            more = goal.next(np.array([wins, games - wins]), games)
        low, high = wilson(wins, games)
        covered += low <= rate <= high
    assert covered / 2000 > 0.935


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"precision": bad}, "above 0 and below 0.5") for bad in (0, 1, "fine", True, np.nan)),
        ({"precision": 1e-7}, "more than the limit"),
        ({"precision": 1e-300}, "more than the limit"),
        ({"precision": 1e-5, "keep_games": True}, "kept in memory"),
        ({"precision": 0.01, "games": 5}, "--games has no effect"),
        ({"precision": 0.01, "exact": True}, "--precision has no effect"),
    ],
)
def test_bad_precisions_are_refused(options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.tournament(["threshold"] * 2, **options)
