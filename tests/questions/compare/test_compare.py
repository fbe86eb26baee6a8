import json
import math
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import sim
from sim.questions.compare import result as comparison_page
from sim.questions.compare import rules_in_play
from sim.questions.compare.figures import Rate, difference
from sim.questions.compare.rule_sets import rule_sets
from sim.simulator import stepwise
from strategies import casual, threshold
from tests.examples import SHORT, chaser, close_to, few_dice

TINY = {"target": 1000}
QUICKLY = {"games": 2000, "no_skill": True, "seed": 1, "jobs": 1}
SIMPLE = {"bot": "threshold"}
"""The default bot reads its whole throw, and so takes a while to prepare for each rule set."""


def holds(row, figure, truth):
    """Within twice the figure's 95% margin."""
    return abs(row[figure] - truth) <= row[f"{figure}_high"] - row[f"{figure}_low"]


def finding(result):
    return result.to_dict()["finding"]


class First:
    """Keeps the most points, and banks as soon as it may."""

    def move(self, game, rng):
        keep = game.keeps()[0]
        return sim.Move(keep.dice, game.can_bank(keep))


def plain_games(rules, players, games, **start):
    for seed in range(games):
        game = sim.Game(rules, players, seed=seed, first=seed % players, **start)
        while not game.over:
            game.throw()
            if game.showing:
                game.play(First().move(game, None))
        yield game


def test_the_first_seat_and_skill_agree_with_exact_matches():
    rows = sim.compare(SHORT, vary="entry=0,500", games=50_000, seed=1).rows
    for entry, row in zip((0, 500), rows.to_dict("records"), strict=True):
        rules = sim.Rules.load(SHORT, entry=entry)
        equals = sim.evaluate([casual, casual], rules=rules).to_dict()["results"][0]
        expert = sim.evaluate(["optimal", casual], rules=rules).to_dict()["results"][0]
        assert close_to(row["first_seat"], equals["by_seat"][0], 50_000)
        assert close_to(row["skill"], expert["win_rate"], 50_000)


def test_the_expert_has_the_dice_of_the_others():
    row = sim.compare(sim.Rules(**TINY), bot="casual@weighted", games=20_000, seed=1).rows.iloc[0]
    exact = sim.evaluate(["optimal@weighted", "casual@weighted"], rules=sim.Rules(**TINY))
    assert close_to(row["skill"], exact.results["win_rate"][0], 20_000)


def test_length_spread_and_farkles_agree_with_plain_games():
    rules = sim.Rules(target=1000, entry=300, farkle_penalty=200, lowest_score=-400)
    games = list(plain_games(rules, 3, 1200))
    turns = np.array([game.turns for game in games])
    farkles = sum(step.action in ("farkle", "penalty") for game in games for step in game.history)
    result = sim.compare(rules, bot=threshold(50), players=3, **QUICKLY | {"games": 1201})
    row, lengths = result.rows.iloc[0], result.game_lengths
    assert holds(row, "turns", turns.mean())
    assert holds(row, "spread", turns.std())
    assert holds(row, "farkle_rate", farkles / turns.sum())
    played = lengths["turns"].repeat(lengths["games"])
    assert (len(played), row["turns"], row["spread"]) == pytest.approx(
        (1201, played.mean(), played.std())
    )
    assert row["turns_high"] - row["turns"] == pytest.approx(1.96 * played.sem(), rel=0.3)


def test_a_comeback_starts_from_scores_that_are_rounded_down():
    rules = sim.Rules(target=790)
    wins = sum(game.winner == 0 for game in plain_games(rules, 3, 1500, scores=[150, 350, 350]))
    row = sim.compare(rules, bot=threshold(50), players=3, **QUICKLY | {"games": 50_000}).rows
    assert close_to(wins / 1500, row["comeback"][0], 1500)
    assert row["comeback_high"][0] < 0.3


def test_the_wait_has_a_closed_form_for_a_bot_that_banks_at_once():
    vary = {"dice": [6, 2], "farkle_penalty": [0, 500]}
    rows = sim.compare(SHORT, vary=vary, set="lowest_score=-700", bot=threshold(50), **QUICKLY).rows
    scoring = [1 - 1080 / 6**6] * 2 + [1 - 16 / 36] * 2
    assert list(rows["wait"]) == pytest.approx([1 / chance for chance in scoring], abs=1e-12)
    assert rows["wait_exact"].all()
    assert rows["wait_low"].equals(rows["wait_high"])


def test_the_exact_wait_follows_the_farkle_count_as_real_games_do():
    @sim.strategy
    def nervous(turn):
        return turn.total >= (50 if turn.farkles == 2 or turn.score < 0 else 2000)

    rules = sim.Rules(target=4000, farkle_penalty=500, lowest_score=-700, four_twos_wipe=True)
    exact = rules_in_play.wait_to_bank(nervous, rules, 2, 2000, 1)
    played = rules_in_play._played_wait(
        stepwise.entrant(nervous, rules, 2, 1e6), nervous, rules, 2, 1200, 1
    )
    assert exact.error == 0 < played.error < 0.05
    assert 2 < exact.value < 3.1
    assert abs(played.value - exact.value) < 4 * played.error


@pytest.mark.parametrize(
    ("bot", "keys", "is_exact"),
    [
        (chaser, {}, False),
        (threshold, {"piggyback": True}, False),
        (threshold, {"piggyback": True, "entry": 350}, True),
        (threshold, {"final_round": True}, True),
        (threshold, {"rounds": 2}, False),
        (threshold, {"equal_turns": True}, False),
    ],
)
def test_the_wait_is_played_where_the_others_make_a_difference(bot, keys, is_exact):
    row = sim.compare(sim.Rules.load(SHORT, **keys), bot=bot, **QUICKLY).rows.iloc[0]
    assert row["wait_exact"] == is_exact == (row["wait_low"] == row["wait_high"])


def test_the_wait_of_a_bot_that_reads_the_round_is_the_same_with_a_distant_limit():
    late = sim.strategy(lambda turn: turn.total >= (900 if turn.round == 1 else 300))
    rows = sim.compare(SHORT, vary={"rounds": [0, 20]}, bot=late, **QUICKLY).rows
    assert not rows["wait_exact"].any()
    assert rows["wait_low"].max() < rows["wait_high"].min()


def test_a_player_class_gives_the_figures_of_the_bot_that_it_copies():
    rules, how = sim.Rules(target=500), QUICKLY | {"games": 200}
    player, bot = (
        sim.compare(rules, bot=bot, **how).rows.iloc[0] for bot in (First, threshold(50))
    )
    assert list(player[["turns", "first_seat", "comeback"]]) == list(
        bot[["turns", "first_seat", "comeback"]]
    )
    assert holds(player, "wait", bot["wait"])


def test_a_seed_fixes_a_row_whatever_the_jobs_and_the_company():
    how = {"set": TINY, "players": 3, "games": 30_001, "seed": 5} | SIMPLE
    one = sim.compare(vary="entry=0,500", jobs=1, **how).rows
    other = sim.compare(vary="entry=500,350,0", jobs=2, **how).rows
    pd.testing.assert_frame_equal(one, other.iloc[[2, 0]].reset_index(drop=True))


def test_keys_that_change_nothing_are_not_said_to_differ():
    result = sim.compare(vary="lowest_score=-400..0..50", set=TINY, **QUICKLY | SIMPLE)
    assert result.rows["turns"].nunique() > 5
    assert not result.differences["differs"].any()
    assert "and 6 others show no difference" in finding(result)
    rows, gaps = result.rows, result.differences.query("figure == 'first_seat'")
    alone = np.hypot(*[(rows["first_seat_high"] - rows["first_seat"]).mean()] * 2)
    assert (gaps["ci_high"] - gaps["difference"] > 1.5 * alone).all()


def test_the_finding_claims_what_the_intervals_support():
    result = sim.compare(vary="target=1000,3000", **QUICKLY)
    gaps = result.differences.set_index("figure")
    assert gaps["difference"]["turns"] == result.rows["turns"].diff()[1]
    assert finding(result) == (
        "Compared with target=1000: target=3000 has longer games, more spread in length, fewer "
        "wins for the first seat and fewer comebacks."
    )
    claimed = gaps[(gaps["ci_low"] > 0.005) | (gaps["ci_high"] < -0.005)]
    assert (
        list(claimed.index)
        == ["turns", "spread", "first_seat", "comeback"]
        == list(gaps.index[gaps["differs"]])
    )
    assert " ".join(repr(result).split()).endswith(finding(result))


def test_a_difference_of_rates_has_newcombes_interval():
    found = difference(Rate(56, 70), Rate(48, 80), 0.025)
    assert found == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


def test_a_rate_has_wilsons_interval_at_any_level():
    from scipy.stats import binomtest

    wanted = binomtest(3, 100).proportion_ci(0.999, "wilson")
    assert Rate(3, 100).bounds(0.0005) == pytest.approx(tuple(wanted))


def test_equal_rule_sets_are_the_same_game():
    result = sim.compare(["classic", "quick", "classic"], set=TINY, **QUICKLY)
    assert list(result.rows["rules"]) == ["classic", "quick", "classic#2"]
    assert not result.differences[["difference", "ci_low", "ci_high"]].to_numpy().any()
    assert finding(result) == "Compared with classic: quick and classic#2 are the same game."


def test_unfinished_games_leave_only_a_lower_bound(cli):
    words = shlex.split(
        "compare --vary target=500,5000 --max-turns 20 --games 500 --no-skill --seed 1 "
        "--bot threshold"
    )
    short, long = json.loads(cli(*words, "--json").stdout)["rows"]
    assert short["unfinished"] == 0 < long["unfinished"] < 1
    assert long["turns_low"] > short["turns_high"]
    assert long["turns_high"] is long["spread"] is long["skill"] is None
    shown = " ".join(cli(*words).stdout.split())
    assert re.search(r"target=5000 over \d+\.\d - ", shown)
    assert "target=5000 leaves games unfinished" in shown


def test_slow_tables_play_fewer_games_by_default(monkeypatch, caplog):
    monkeypatch.setattr(rules_in_play, "_LAST_TURNS", 600)
    monkeypatch.setattr(rules_in_play, "_TURNS", 50_000)
    rows = sim.compare(vary="rounds=0,9", set={"target": 500}, players=3, seed=1, **SIMPLE).rows
    assert rows["skill_games"][1] == 200 < rows["games"][1] <= rows["skill_games"][0] <= 30_000
    margins = rows["skill_high"] - rows["skill_low"]
    assert margins[1] > 5 * margins[0]
    assert "rounds=9: playing 200 games for skill" in caplog.text


def test_a_slow_solve_is_announced(monkeypatch, caplog):
    monkeypatch.setattr(rules_in_play, "solves_quickly", lambda rules: rules.entry == 0)
    sim.compare(SHORT, vary="entry=0,500", games=100, **SIMPLE)
    assert re.findall(r"(\S+): skill needs these rules solved", caplog.text) == ["entry=500"]


@pytest.mark.parametrize(
    ("vary", "names"),
    [
        ("target=5000,10000", ["target=5000", "target=10000"]),
        ("Min-Bank = 0, 1k", ["min_bank=0", "min_bank=1000"]),
        ("entry=0..500..250,1000", ["entry=0", "entry=250", "entry=500", "entry=1000"]),
        ("must-keep", ["must_keep=false", "must_keep=true"]),
        (
            "six_of_a_kind=double,[1, 2,3,4,5,6]",
            ["six_of_a_kind=double", "six_of_a_kind=[1,2,3,4,5,6]"],
        ),
        ({"may_bank": [None, few_dice]}, ["may_bank=none", "may_bank=few_dice"]),
        (
            {"dice": range(5, 7), "piggyback": "no,yes"},
            [f"dice={dice} piggyback={on}" for dice in (5, 6) for on in ("false", "true")],
        ),
    ],
)
def test_varied_values_are_read_as_people_type_them(vary, names):
    found = rule_sets(None, vary, None).by_name
    assert list(found) == names
    assert len(set(found.values())) == len(names)


def test_set_and_vary_change_every_rule_set_at_once():
    found = rule_sets({"box": "playmonster", "ours": SHORT}, "final_round=no", "exact_target=true")
    assert found.by_name == {
        "box final_round=false": sim.Rules.load(
            "playmonster", final_round=False, exact_target=True
        ),
        "ours final_round=false": sim.Rules.load(SHORT, exact_target=True),
    }


def test_a_clash_in_a_cross_product_is_left_out():
    result = sim.compare(vary=["final_round", "exact_target"], set=TINY, **QUICKLY | SIMPLE)
    assert len(result.rows) == 3
    assert list(result.left_out) == ["final_round=true exact_target=true"]
    assert "cannot go with final_round" in repr(result)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name rules or vary a key"),
        ("classic nowhere.toml", "cannot read nowhere.toml"),
        ("--vary target=5,000,10,000", "write thousands without them"),
        ("--vary target=7,500", "write thousands without them"),
        ("--vary target=5000,", "an empty value"),
        ("--vary entry=0,500 quick", "presets and files go before it"),
        ("--vary dice=0,6", "dice must be from 1 to 6"),
        ("--vary entry=1k,1000", "entry=1000 twice"),
        ("--vary entry=0,500 --vary entry=350", "entry is given twice"),
        ("--vary entry=0,500 --set entry=350", "both --set and --vary"),
        ("playmonster --vary exact_target", "playmonster exact_target=true: exact_target cannot"),
        ("--vary target=1000..200000..1000", "200 rule sets, and the limit is 100"),
        ("--vary target=1000,1M", "target=1000000: solving .* --no-skill"),
        ("--vary piggyback --bot casual@odd", "piggyback=true: loadouts cannot"),
        ("classic quick --games 10", "games must be from 100"),
        ("classic quick --force", "--force needs --out"),
    ],
)
def test_bad_input_is_refused(cli, words, message):
    run = cli("compare", *words.split())
    assert (run.returncode, run.stdout) == (2, "")
    assert re.search(message, run.stderr)


@pytest.mark.usefixtures("unrendered")
def test_a_report_keeps_names_as_text_and_its_command_repeats_it(cli, write, tmp_path):
    files = [
        write("=$a_$<b>.toml", "target = 1000"),
        write("ours.py", "import sim\nrules = sim.Rules(target=1000, may_bank=lambda t, d: d < 3)"),
    ]
    words = ["compare", *files, "--vary", "entry=5, 500", "--set", "dice=5", "--games", 200]
    words += ["--bot", "threshold"]
    assert cli(*words, "--out", "run").returncode == 0
    saved = json.loads((tmp_path / "run/manifest.json").read_text())
    assert json.loads(cli(*shlex.split(saved["command"])[3:], "--json").stdout) == saved["result"]
    report = (tmp_path / "run/report.html").read_text("utf-8")
    assert "&lt;b&gt;" in report
    assert "<b>" not in report
    assert "those, but with entry=500, may_bank=" in report
    assert pd.read_csv("run/comparison.csv")["rules"][0] == f"'{files[0]} entry=5"
    assert "holds another run" in cli(*words, "--out", "run").stderr
    write("run/notes.txt", "mine")
    assert cli("dice", "odd", "--out", "run", "--force").returncode == 0
    assert not list(tmp_path.glob("run/[cgw]*"))
    assert (tmp_path / "run/notes.txt").read_text() == "mine"


@pytest.mark.usefixtures("unrendered")
def test_a_report_without_skill_has_no_plot_of_it(tmp_path):
    sim.compare(vary="must_keep", set=TINY, out=tmp_path, **QUICKLY | SIMPLE)
    assert {"comeback.png", "skill.png"} & {f.name for f in tmp_path.iterdir()} == {"comeback.png"}


@pytest.mark.parametrize(
    ("figures", "shown"),
    [
        ((0.0942, 0.0025, 0.186), "+0.094 ±0.092"),
        ((0.09, -0.01, 0.19), "+0.09 ±0.10"),
        ((7.01, 6.92, math.inf), "over +6.9"),
    ],
)
def test_rounding_keeps_what_an_interval_says(figures, shown):
    assert comparison_page._within(*figures, "+", "") == shown


def test_plots_show_the_figures():
    from matplotlib.figure import Figure

    result = sim.compare(vary="target=500,5000", max_turns=20, **QUICKLY | SIMPLE)
    ax = result.plot("first-seat", Figure().subplots())
    assert list(ax.lines[0].get_xdata()) == list(result.rows["first_seat"])
    assert [label.get_text() for label in ax.get_yticklabels()] == list(result.rows["rules"])
    over = [line.get_ydata()[-1] for line in result.plot_game_lengths(Figure().subplots()).lines]
    assert over == pytest.approx(list(1 - result.rows["unfinished"]))
    assert math.isinf(result.rows["turns_high"][1])
    assert "at least" in result.plot(ax=Figure().subplots()).get_legend().get_texts()[0].get_text()
