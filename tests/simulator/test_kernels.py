"""On the same dice, the kernels play the same games as `Game`."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.roster.naming import Resolver
from sim.rulebook.presets import PRESETS
from sim.simulator import stepwise
from sim.simulator.counts import GAME_ROW, no_counts
from sim.simulator.engine.lanes import GameLanes
from sim.simulator.engine.memory import LANES
from sim.simulator.engine.shelf import Shelf
from sim.simulator.reading import Reader
from tests import examples
from tests.agents import HOUSE_RULES, leaning

REAL = [examples.drops_fives, examples.refuses_twos, examples.endgamer, examples.watches_flags]
BOTS = [*REAL, examples.chaser, examples.never_banks, "threshold:350", "dice-threshold"]
BOTS += ["expected-value", "expected-value:2", examples.picky]
BOTS += [examples.wavering, examples.dithers, examples.superstitious, "casual~0.3"]
BOTS += [sim.noisy(examples.wavering, 0.2)]
RAW = sim.action_bot(
    lambda seen, masks: np.argmax(
        masks * np.cos(seen.sum(axis=1)[:, None] * 9 + range(masks.shape[1])) ** 2 + masks, 1
    )
)


def check_same_games(bots, rules, games=25, seed=7, max_turns=200, decisions=1e6):
    table = [stepwise.entrant(b, rules, len(bots), decisions) for b in Resolver().bots(bots)]
    fast, plain, read = (
        no_counts(len(table))._replace(rows=np.zeros(games, GAME_ROW), first_row=3) for _ in "abc"
    )
    lanes = GameLanes(Shelf(table), max_turns)
    lanes.seat(table, fast, games)
    lanes.play(seed, 2, range(3, 3 + games), lambda: False)
    for counts, readers in (plain, []), (read, list(map(Reader, table))):
        play = partial(stepwise.play_game, table, rules, seed, 2, readers=readers)
        stepwise.count_games(((n, *play(n, max_turns)) for n in range(3, 3 + games)), counts)
        for kernels, reference in zip(fast[:4], counts[:4], strict=True):
            np.testing.assert_array_equal(kernels, reference)
    return fast.rows


@settings(max_examples=20)
@given(examples.rule_sets(), st.integers(0, 2**64 - 1))
def test_a_game_in_one_loop_has_the_history_of_one_played_step_by_step(rules, seed):
    table = [stepwise.entrant(b, rules, 3, 1) for b in Resolver().bots(["random"] * 3)]
    quick, seats = stepwise.play_game(table, rules, seed, 0, 0, 60)
    movers = [stepwise.mover(table[place], seed, 0, 0, place) for place in seats]
    game = sim.Game(rules, 3, seed=seed, first=0)
    while not game.over and game.turns < 60:
        stepwise.take_step(game, movers[game.player])
    assert (quick.history, quick.farkles, str(quick)) == (game.history, game.farkles, str(game))


@settings(max_examples=40)
@given(
    examples.rule_sets(),
    st.lists(st.sampled_from([*BOTS, RAW]), min_size=2, max_size=12),
    st.integers(0, 2**64 - 1),
)
def test_random_rules_and_tables(rules, bots, seed):
    check_same_games(bots, rules, 12, seed, max_turns=60)


@settings(max_examples=8)
@given(examples.rule_sets(), st.sampled_from([0, 1e9]), st.integers(1, 2))
def test_perfect_play_whether_tabulated_or_asked(rules, decisions, copies):
    check_same_games(["optimal"] * copies + ["threshold"], rules, 15, decisions=decisions)


@settings(max_examples=10)
@given(examples.rule_sets(), st.sampled_from([0, 1e9]))
def test_play_by_chance_whether_tabulated_or_asked(rules, decisions):
    bots = ["softmax:0.05", "optimal~0.2", "all-rivals~0.2", sim.action_bot(leaning)]
    check_same_games(bots, rules, 8, max_turns=60, decisions=decisions)


@pytest.mark.parametrize("rules", HOUSE_RULES.values(), ids=HOUSE_RULES)
def test_a_bot_that_is_asked_everything_under_house_rules(rules):
    check_same_games([RAW, "threshold", RAW], rules, max_turns=40)


@settings(max_examples=12)
@given(
    st.integers(2, 4).flatmap(
        lambda players: examples.loaded_tables(st.sampled_from([*BOTS, "casual"]), players)
    )
)
def test_loaded_dice_at_any_table(table):
    check_same_games(table[1], table[0], 12, max_turns=60)


def test_six_different_dice_whose_values_are_remembered():
    six = "weighted+odd+lucky+pie+strip+devils-head"
    bots = [f"{bot}@{six}" for bot in ("optimal", "expected-value", "catch-up")]
    check_same_games(bots, sim.Rules.load("kingdom-come", target=600))


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset(preset):
    check_same_games(
        ["threshold:400", "expected-value", examples.drops_fives], sim.Rules.load(preset)
    )


@pytest.mark.parametrize("bot", [examples.chaser, examples.endgamer, examples.uncompilable])
def test_bots_that_read_both_scores_at_full_length(bot):
    check_same_games([bot, "threshold"], sim.Rules(), 100)


def test_a_bot_that_is_too_large_for_a_table():
    rules = sim.Rules.load("facebook", target=3000, final_round=True)
    check_same_games([examples.reads_everything, "threshold", examples.reads_everything], rules)


def test_lanes_are_reused_for_more_games_than_they_hold():
    rules = sim.Rules(target=500, final_round=True, six_of_a_kind_wins=True)
    check_same_games(["threshold", "threshold:100", "threshold:200"], rules, LANES + 200)


def test_totals_past_the_table_are_asked_about_and_not_clamped():
    rules = sim.Rules(target=200, final_round=True, single_five=1)

    @sim.strategy
    def late(turn):
        return turn.total >= 4500

    assert check_same_games([late, late], rules, 60)["scores"].max() >= 4500


def test_a_total_too_large_to_count_is_an_error():
    huge = {"single_one": 10**6, "single_five": 1, "no_score": 10**6, "final_round": True}
    rules = sim.Rules(
        **huge | {"single_one": 0, "single_five": 0}, three_of_a_kind=0, five_of_a_kind=1
    )
    with pytest.raises(sim.RunError, match="the most that can be simulated"):
        sim.tournament([examples.never_banks] * 2, games=10, rules=rules, seed=1, max_turns=5)
