"""Bots that leave moves to chance: their exact figures, their draws and their errors."""

import math
from collections import Counter
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
import strategies
from sim.game.staging import game_at, show
from sim.rulebook.scoring import Hand
from tests.agents import leaning
from tests.examples import SHORT, close_to, dithers, rule_sets, wavering

TINY = sim.Rules(target=600, dice=4)
BY_CHANCE = [wavering, dithers, sim.noisy(dithers, 0.3), "casual~0.2", "optimal~0.1"]
BY_CHANCE += ["softmax:0.03", "softmax:0.03~0.5", sim.action_bot(leaning)]


def rate(bots, rules):
    return sim.evaluate(bots, rules=rules).results["win_rate"][0]


def showing(dice, total=0, scores=(0, 0), rules=SHORT):
    game = game_at(rules, scores, [0, 0], [None, None])
    show(game, total, Hand(len(dice)), dice, range(len(dice)))
    return game


def shares_of_moves(bot, game, times=3000):
    rng = np.random.default_rng(1)
    return {m: n / times for m, n in Counter(bot.move(game, rng) for _ in range(times)).items()}


@settings(max_examples=12)
@given(rule_sets(target=400, dice=3, three_of_a_kind=[300] * 6), st.sampled_from(BY_CHANCE))
def test_the_engine_wins_as_often_as_evaluated_and_the_losses_add_up(rules, bot):
    audit = sim.audit(bot, rules=rules)
    played = sim.tournament([bot, "optimal"], rules=rules, games=20_000, seed=1).standings
    assert close_to(
        played.set_index("bot")["win_rate"][audit.bot], audit.win_rate_vs_optimal, 20_000
    )
    assert audit.losses.to_numpy().sum() == pytest.approx(0.5 - audit.win_rate_vs_optimal, abs=1e-8)
    replayed = rate([audit.best_response, bot], rules)
    assert replayed == pytest.approx(1 - audit.win_rate_vs_best_response, abs=1e-8)


@pytest.mark.parametrize("bot", BY_CHANCE)
@pytest.mark.parametrize(
    "keys", [{"piggyback": True, "entry": 200}, {"final_round": True}, {"exact_target": True}]
)
def test_each_kind_of_chance_under_the_rules_that_bar_moves(bot, keys):
    rules = sim.Rules.load(TINY, **keys)
    result = sim.tournament([bot, "threshold"], rules=rules, games=30_000, seed=2)
    played = result.standings.set_index("bot")["win_rate"]["threshold"]
    assert close_to(played, rate(["threshold", bot], rules), 30_000)


@pytest.mark.parametrize("bot", ["casual~0.2", "softmax:0.05", "optimal-3~0.2"])
def test_three_players_with_chance_are_exact(bot):
    bots, rules = ["threshold", bot, wavering], sim.Rules(target=400, dice=3)
    played = sim.tournament(bots, players=3, rules=rules, games=30_000, seed=1).standings
    assert close_to(played.set_index("bot")["win_rate"]["threshold"], rate(bots, rules), 30_000)


def test_the_limits_of_noise_and_of_temperature():
    assert rate(["casual~0", "casual"], TINY) == pytest.approx(0.5, abs=1e-12)
    assert rate(["softmax:1e-7", "optimal"], TINY) == pytest.approx(0.5, abs=1e-6)
    assert rate(["softmax:1e9", "casual~1"], TINY) == pytest.approx(0.5, abs=1e-8)
    twice = sim.noisy(sim.noisy("casual", 0.5), 0.5)
    assert (twice.label, rate([twice, "casual~0.75"], TINY)) == ("casual~0.75", pytest.approx(0.5))


def test_a_slip_is_any_legal_move_and_may_pass_up_a_win():
    game = showing((1, 2, 2, 2, 5, 5), scores=(1400, 0))
    shares = shares_of_moves(sim.noisy("threshold", 1), game)
    assert shares.keys() == set(game.legal_moves())
    assert all(close_to(share, 1 / len(shares), 3000) for share in shares.values())


def test_softmax_weighs_the_values_of_advice():
    advice = sim.advise("1 1 5", total=200, rules=SHORT).moves
    weights = np.exp(advice["value"] / 0.05)
    shares = shares_of_moves(strategies.softmax(0.05), showing((1, 1, 5), 200))
    for row, chance in zip(advice.itertuples(), weights / weights.sum(), strict=True):
        assert close_to(shares[sim.Move(row.keep, row.action == "bank")], chance, 3000)


def test_a_run_is_the_same_on_any_cores_and_replays(tmp_path, undrawn):
    bots, run = ["casual~0.2", wavering, "softmax"], {"games": 4000, "seed": 3, "rules": SHORT}
    result = sim.tournament(bots, **run, jobs=2, out=tmp_path, keep_games=True)
    assert result.game_rows.equals(sim.tournament(bots, **run, jobs=1, keep_games=True).game_rows)
    for row in result.game_rows.iloc[::1999].itertuples():
        replayed = sim.replay(tmp_path, table=row.table, game=row.game, bots=[wavering])
        assert (replayed.winner, replayed.turns) == (row.winner, row.turns)
    assert sim.tournament(bots, **run, out=tmp_path, keep_games=True, resume=True).games == 12_000


def test_chance_leaves_the_dice_as_they_were():
    def first_throws(bot):
        log = sim.record([bot, "casual"], games=40, seed=5, rules=SHORT).decisions
        return log[log["turn"] == 1].groupby("game")["dice"].first().astype(str)

    assert first_throws("casual~0.5").equals(first_throws("casual"))


@pytest.mark.parametrize("answer", [1.5, -0.1, math.nan, 2, "1"])
@pytest.mark.parametrize("ask", [partial(sim.tournament, games=500, seed=1), sim.evaluate])
def test_what_is_no_chance_names_its_position(answer, ask):
    def odd(turn):
        return answer if turn.total == 350 else 0.5

    with pytest.raises(sim.BotError, match=r"for a total of 350, not .* a chance from 0 to 1"):
        ask([odd, "casual"], rules=SHORT)


@pytest.mark.parametrize(
    ("act", "fault"),
    [
        (lambda seen, masks: masks * 1.0, "do not add up to 1"),
        (lambda seen, masks: masks * np.nan, "are not all from 0 to 1"),
        (lambda seen, masks: np.full(masks.shape, 1 / 12), "give an illegal action a chance"),
    ],
)
def test_rows_that_are_no_chances_name_their_position(act, fault):
    with pytest.raises(sim.BotError, match=f"{fault} on 0 against 0, with 0 this turn"):
        sim.tournament([sim.action_bot(act), "casual"], games=2, seed=1)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("threshold:300~0.1@odd", ["threshold:300~0.1@odd"]),
        ("casual~0..0.1..0.05", ["casual~0", "casual~0.05", "casual~0.1"]),
        ("threshold:1..2..1~1", ["threshold:1~1", "threshold:2~1"]),
        ("a~1.py~0.2", ["a~1.py:mine~0.2"]),
        ("a~1.py~0.2@odd", ["a~1.py:mine~0.2@odd"]),
    ],
)
def test_slips_as_they_are_typed(name, labels, write):
    write("a~1.py", "import sim\nmine = sim.strategy(lambda turn: True)")
    result = sim.tournament([name, "catch-up"], games=2, seed=1, rules=TINY)
    assert sorted(result.standings["bot"]) == sorted([*labels, "catch-up"])


@pytest.mark.parametrize("name", ["casual~2", "casual~-0.1", "casual~10%", "casual~", "softmax:0"])
def test_a_bad_slip_or_temperature_is_refused(name):
    with pytest.raises(sim.InputError, match=r"chance from 0 to 1|empty argument|temperature"):
        sim.evaluate(name, "casual", rules=TINY)


def test_a_slip_is_part_of_a_bots_fingerprint():
    made = sim.solve(TINY).bot
    for bot in strategies.casual, strategies.optimal, strategies.random, wavering, made:
        noisy = [sim.noisy(bot, slip) for slip in (0.1, 0.2)]
        assert len({each.fingerprint() for each in [*noisy, sim.noisy(bot, 0.1)]}) == 2


def test_a_noisy_player_class_plays_as_the_engines_noisy_bot():
    class Careful:
        def __init__(self, bank_at=0):
            self.bot = strategies.threshold(bank_at)

        def move(self, game, rng):
            return self.bot.move(game, rng)

    bot = sim.noisy(partial(Careful, bank_at=200), 0.5)
    standings = sim.tournament([bot, "casual"], games=1500, seed=1, rules=TINY, jobs=1).standings
    played = standings.set_index("bot")["win_rate"]["Careful:200~0.5"]
    assert close_to(played, rate(["threshold:200~0.5", "casual"], TINY), 1500)


@pytest.mark.parametrize("name", ["optimal", "catch_up", "all_rivals"])
def test_a_player_class_that_asks_a_bot_plays_its_games(name):
    bot, rules = getattr(strategies, name), sim.Rules.load(TINY, piggyback=True, final_round=True)

    class Copycat:
        def move(self, game, rng):
            return bot.move(game, rng)

        def take(self, game, rng):
            return bot.takes(game, rng)

    run = {"games": 60, "players": 3, "seed": 1, "rules": rules, "keep_games": True, "jobs": 1}
    own, copied = (
        sim.tournament([b, "casual", "threshold"], **run).game_rows for b in (bot, Copycat)
    )
    assert own.select_dtypes("number").equals(copied.select_dtypes("number"))


def test_slips_are_swept_and_tuned_exactly():
    swept = sim.sweep("casual~0..0.2..0.1", against="casual", rules=TINY)
    assert swept.exact
    assert list(swept.rows["slip"]) == [0, 0.1, 0.2]
    assert swept.rows["win_rate"][1] == pytest.approx(rate(["casual~0.1", "casual"], TINY))
    tuned = sim.tune("threshold:100..300..50~0..0.5..0.25", against="casual", rules=TINY, seed=1)
    assert (tuned.exact, tuned.parameters["slip"]) == (True, 0)
    kept = sim.tune("threshold~0.1", against="casual", rules=TINY, trials=5, seed=1)
    assert list(kept.parameters) == ["bank_at"]
    assert kept.bot.endswith("~0.1")
