import pytest

import sim
from tests.examples import SHORT, chaser, close_to


def test_tuning_finds_the_best_of_a_full_sweep():
    tuned = sim.tune("threshold:50..1500", rules=SHORT, seed=1)
    assert tuned.win_rate == pytest.approx(
        sim.sweep("threshold:50..1500..50", rules=SHORT).best["win_rate"]
    )


def test_the_tuned_name_is_accepted_back_with_its_win_rate(write):
    file = write(
        "my bots.py",
        "import sim\n@sim.strategy\ndef mine(turn, base=900, slope=0.5):\n"
        "    return turn.total >= base + slope * 100 * turn.dice",
    )
    tuned = sim.tune(file, against="expected-value", rules=SHORT, trials=40, seed=1)
    assert len(tuned.trials) <= 40
    assert tuned.win_rate > tuned.trials["win_rate"][0]
    again = sim.evaluate([tuned.bot, "expected-value"], rules=SHORT)
    assert again.results["win_rate"][0] == pytest.approx(tuned.win_rate)


def test_larger_tables_are_simulated_and_the_winner_is_played_again():
    tuned = sim.tune(
        chaser, against="threshold", players=3, rules=SHORT, trials=5, games=6000, seed=1
    )
    assert not tuned.exact
    assert tuned.win_rate != tuned.trials["win_rate"].max()
    assert close_to(tuned.win_rate, tuned.trials["win_rate"].max(), 3000)


def test_a_bot_with_nothing_to_tune_is_refused():
    with pytest.raises(sim.InputError, match="no numeric parameter"):
        sim.tune("optimal", rules=SHORT)


def test_a_bot_that_fails_at_some_setting_is_named_with_its_line(write, cli):
    file = write(
        "mine.py",
        "import sim\n@sim.strategy\ndef mine(turn, at=300):\n"
        "    return turn.total >= {300: 300}[at]",
    )
    done = cli("tune", file, "--against", "threshold", "--set", "target=500", "--seed", 1)
    assert done.returncode == 2
    assert "raised KeyError" in done.stderr
    assert "mine.py, line 4" in done.stderr


def test_more_cores_try_the_very_same_settings():
    bot = "dice-threshold:three=200..800,two=100..500"
    one, three = (sim.tune(bot, rules=SHORT, trials=25, seed=1, jobs=jobs) for jobs in (1, 3))
    assert one.to_dict() == three.to_dict()


def test_exact_ties_are_named():
    tuned = sim.tune("threshold:260..320..20", against="casual", rules=SHORT, seed=1)
    assert {tuned.bot, *tuned.too_close} == {"threshold:260", "threshold:280", "threshold:300"}
    assert tuned.trials["too_close"].sum() == 2
    assert "Tied with the best" in str(tuned)


@pytest.mark.parametrize(
    ("bot", "searched"),
    [
        ("threshold~0.3", ["bank_at"]),
        ("threshold:200..600~0.3", ["bank_at"]),
        ("casual~0.3..0.5", ["slip"]),
    ],
)
def test_a_slip_is_searched_only_if_it_has_a_range(bot, searched):
    tuned = sim.tune(bot, against="casual", rules=SHORT, trials=3, seed=1)
    assert list(tuned.parameters) == searched
    assert tuned.bot.endswith("~0.3")
    again = sim.evaluate([tuned.bot, "casual"], rules=SHORT)
    assert again.results["win_rate"][0] == pytest.approx(tuned.win_rate)
