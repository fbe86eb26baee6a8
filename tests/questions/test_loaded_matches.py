"""The commands that solve, grade and search, with loaded dice."""

import json
import shlex

import numpy as np
import pytest

import sim
from sim.bot.kinds import as_bot
from sim.rulebook.dice import Placed

RULES = sim.Rules(target=800, dice=4)
MATCH = {"loadout": "weighted+devils-head", "rival_loadout": "odd"}
BOT = (
    "from sim import strategy\n\n@strategy\ndef mine(turn, at=350):\n    return turn.total >= at\n"
)


@pytest.mark.parametrize("keys", [{}, {"final_round": True}, {"farkle_penalty": 100}])
def test_a_solution_is_what_its_bots_win(keys):
    rules = sim.Rules.load(RULES, **keys)
    own = sim.solve(rules, **MATCH)
    played = sim.evaluate([own.bot, own.rival.bot], rules=rules).results.iloc[0]
    assert played["by_seat"] == pytest.approx([own.first_player_win, own.second_player_win])
    assert own.win_rate == pytest.approx(played["win_rate"]) == 1 - own.rival.win_rate
    assert own.win_chances.loc[0, 0] == own.first_player_win
    assert own.win_chances.loc[100, 400] == pytest.approx(own.win_chance(100, 400))
    assert own.rules == rules


def test_dice_that_differ_must_be_named():
    solution = sim.solve(RULES, loadout="weighted")
    good, bad = (solution.win_chance(total=300, dice=left) for left in ("weighted", "ordinary"))
    assert good > bad
    assert solution.bank_at["weighted"] > solution.bank_at["ordinary"]
    assert solution.thresholds("2xordinary").loc[0, 0] > 0
    for ask in solution.thresholds, lambda dice: solution.win_chance(dice=dice):
        with pytest.raises(sim.InputError, match="which dice are left"):
            ask(2)
        with pytest.raises(sim.InputError, match=r"some of weighted\+3xordinary"):
            ask("2xweighted")


def test_dice_that_are_alike_are_counted():
    assert list(sim.solve(RULES, loadout="4xodd").bank_at) == [1, 2, 3, 4]
    assert sim.solve(RULES, rival_loadout="odd").bank_at == sim.solve(RULES).bank_at
    assert sim.solve(RULES, loadout="molar").card.win_rate == sim.solve(RULES).card.win_rate


def test_an_open_set_goes_with_named_dice():
    rules = sim.Rules.load(RULES, grow_sets=True, four_of_a_kind="double")
    solution = sim.solve(rules, loadout="even")
    closed = solution.win_chance(total=400, dice="even")
    assert solution.win_chance(total=400, dice="even", open_set="444") > closed


@pytest.mark.parametrize("players", [1, 2])
@pytest.mark.parametrize("loadout", ["weighted", "4x1/0/0/0/1/0"])
def test_a_saved_solution_repeats_by_its_command(players, loadout, tmp_path, cli):
    solution = sim.solve(RULES, players=players, loadout=loadout, out=tmp_path / "out")
    again = cli(*shlex.split(solution.command)[3:], "--json")
    assert json.loads(again.stdout) == json.loads(json.dumps(solution.to_dict()))
    assert not (tmp_path / "out/card.csv").exists()
    assert (solution.turn_points is None) == ("unbounded" in repr(solution)) == ("/" in loadout)


def test_the_game_alone_is_what_its_bot_takes():
    solution = sim.solve(RULES, players=1, loadout="weighted")
    assert sim.evaluate(solution.bot, rules=RULES).turns == pytest.approx(solution.turns)


@sim.prepared
def learner(rules):
    return sim.learn(rules, games=100, seed=1).bot


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sim.solve(RULES, players=4, rival_loadout="odd"), "up to three players"),
        (lambda: sim.solve(RULES, players=1, rival_loadout="odd"), "no effect"),
        (lambda: sim.solve(RULES, rival_loadout="5xodd"), "has 5 dice"),
        (lambda: sim.solve(RULES, rival_loadout="odd").card, "fair dice"),
        (lambda: sim.audit("casual@odd", rules=RULES, players=3, games=9), "fair dice"),
        (lambda: sim.turns(learner @ "odd", rules=RULES, exact=True), "fair dice"),
        (lambda: sim.training_data(9, rules=loaded_rules()), "fair dice"),
        (lambda: sim.rl.table.AgentTable(loaded_rules(), 2, 100, "raise", None), "fair dice"),
        (lambda: sim.rl.table.seated(["casual@odd"], RULES), "fair dice"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(sim.InputError, match=message):
        call()


def loaded_rules():
    """As a prepared bot is given them."""
    return RULES.with_dice(sim.Game(RULES, loadouts=["odd", None]).loadouts[0].kinds)


@pytest.mark.parametrize("keys", [{}, {"final_round": True}, {"exact_target": True}])
@pytest.mark.parametrize("bot", ["threshold:300@weighted+devils-head", "expected-value"])
def test_losses_add_up_to_the_distance_from_perfect_play(bot, keys):
    given = {"rules": sim.Rules.load(RULES, **keys), "rival_loadout": "odd"}
    exact, graded = sim.audit(bot, **given), sim.audit(bot, **given, games=2000, seed=1)
    perfect = sim.solve(loadout=bot.partition("@")[2] or None, **given).win_rate
    assert exact.perfect_win_rate == graded.perfect_win_rate == pytest.approx(perfect)
    assert exact.to_dict()["total_loss"] == pytest.approx(perfect - exact.win_rate_vs_optimal)
    assert (
        abs(graded.win_rate_vs_optimal - exact.win_rate_vs_optimal) < graded.ci_high - graded.ci_low
    )
    reply = sim.evaluate([bot, exact.best_response], rules=given["rules"]).results.iloc[0]
    assert reply["win_rate"] == pytest.approx(exact.win_rate_vs_best_response)


def test_perfect_play_makes_no_mistakes_and_others_name_their_dice():
    assert sim.audit("optimal@weighted", rival_loadout="odd", rules=RULES).mistakes.empty
    mistakes = sim.audit("threshold@ordinary+weighted", rules=RULES).mistakes
    assert mistakes["better"].str.contains("weighted").any()
    kept = mistakes["move"].str.split()
    assert list(kept.str[2] != "x") == list(mistakes["move"].str.contains("weighted"))


def banks(game, keep):
    return game.total + keep.points >= 300 or game.wins_at_once(keep)


class LastOfTwins:
    """Plays as `threshold:300`, but of two dice alike it sets aside the later one."""

    def move(self, game, rng):
        keep, shown = game.keeps()[0], game.showing.by_place()
        dice = keep.dice.by_place()
        if 0 in dice and 1 not in dice and shown.get(1) == dice[0]:
            dice[1] = dice.pop(0)
        return sim.Move(Placed.of(keep.dice.loadout, dice), banks(game, keep))


class FirstOfTwins:
    def move(self, game, rng):
        keep = game.keeps()[0]
        return sim.Move(keep.dice, banks(game, keep))


def test_a_player_class_is_graded_with_its_dice():
    given = {"rules": RULES, "rival_loadout": "odd", "games": 150, "seed": 1}
    one, other = (sim.audit(as_bot(c) @ "2xweighted", **given) for c in (FirstOfTwins, LastOfTwins))
    exact = sim.audit("threshold:300@2xweighted", rules=RULES, rival_loadout="odd")
    assert one.win_rate_vs_optimal == other.win_rate_vs_optimal
    assert one.ci_low < exact.win_rate_vs_optimal < one.ci_high


def test_simulated_turns_are_the_exact_ones():
    exact = sim.turns("optimal@2xweighted", rules=RULES, exact=True)
    played = sim.turns("optimal@2xweighted", rules=RULES, turns=400_000, seed=1, jobs=1)
    assert abs(exact.mean - played.mean) < 2 * played.margin
    assert exact.farkle_rate == pytest.approx(played.farkle_rate, abs=0.003)


def test_settings_keep_their_dice(cli):
    given = {"rules": RULES, "against": "optimal@weighted"}
    swept = sim.sweep("threshold:200..400..100@odd", **given)
    tuned = sim.tune("threshold:200..400..100@odd", **given, seed=1)
    assert list(swept.rows["bot"]) == [f"threshold:{n}@odd" for n in (200, 300, 400)]
    assert (tuned.bot, tuned.win_rate) == (swept.best["bot"], swept.best["win_rate"])
    assert json.loads(cli(*shlex.split(swept.command)[3:], "--json").stdout) == swept.to_dict()
    crowd = sim.sweep("threshold:200..400..100@odd", rules=RULES, against="self")
    assert crowd.best["win_rate"] == pytest.approx(0.5)


def test_files_and_folders_take_dice_and_may_hold_an_at(write):
    write("a@b/x@y.py", BOT)
    names = ["a@b@odd", "a@b/x@y.py", "a@b/x@y.py@5xodd", "optimal@weighted"]
    result = sim.tournament(names, rules=RULES, exact=True, keep_going=True, jobs=1)
    rates = result.standings.set_index("bot")["win_rate"]
    mine, others = "a@b/x@y.py:mine@odd", ["a@b/x@y.py:mine", "optimal@weighted"]
    assert set(rates.index) == {mine, *others}
    each = [sim.evaluate([mine, other], rules=RULES).results["win_rate"][0] for other in others]
    assert rates[mine] == pytest.approx(np.mean(each))
