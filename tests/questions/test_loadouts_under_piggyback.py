"""Nobody takes over the dice of a player who is alone, so `piggyback` changes nothing for them."""

from functools import partial

import pytest

import sim

PLAIN = sim.Rules(target=600, dice=3)
PIGGYBACK = sim.Rules.load(PLAIN, piggyback=True)


class Timid:
    def move(self, game, rng):
        return game.legal_moves()[1]


def advised(rules, **options):
    advice = sim.advise("1 5 2", loadout="odd", rules=rules, **options)
    return [*advice.moves["value"], advice.to_dict().get("bot_cost", 0)]


def turns_in_a_final_round(rules):
    bot = sim.solve(sim.Rules.load(rules, final_round=True), players=1, loadout="odd").bot
    return sim.evaluate(bot, rules=sim.Rules.load(rules, final_round=True)).turns


@pytest.mark.parametrize(
    "figure",
    [
        lambda rules: sim.score("1 5 x", rules, loadout="odd"),
        lambda rules: sim.dice("odd", rules=rules).turn_points,
        lambda rules: sim.turns("threshold@odd", turns=500, seed=1, rules=rules).mean,
        lambda rules: sim.turns("expected-value@odd", turns=500, seed=1, rules=rules).mean,
        lambda rules: (
            sim.turns(sim.prepared(lambda _: Timid) @ "odd", turns=50, seed=1, rules=rules).mean
        ),
        lambda rules: sim.turns("expected-value@odd", exact=True, rules=rules).mean,
        lambda rules: sim.solve(rules, players=1, loadout="odd").turns,
        lambda rules: sim.evaluate("threshold@odd", rules=rules).turns,
        lambda rules: sim.loadout("2xodd+pie", top=0, rules=rules).rows["turns"].tolist(),
        turns_in_a_final_round,
        *(partial(advised, goal=goal) for goal in ("points", "turns", "reach:400")),
        partial(advised, goal="points", bot="expected-value"),
        partial(advised, goal="points", bot=sim.prepared(lambda _: Timid)),
        lambda rules: advised(sim.Rules.load(rules, rounds=3), scores=100, round=2),
        lambda rules: sim.solve(sim.Rules.load(rules, rounds=2), players=1, loadout="odd").reach,
        lambda rules: sim.evaluate("threshold@odd", rules=sim.Rules.load(rules, rounds=2)).reach,
    ],
)
def test_one_player_has_the_same_figures(figure):
    assert figure(PIGGYBACK) == pytest.approx(figure(PLAIN), abs=1e-9)


def test_a_ranking_says_why_it_has_no_win_chances(caplog):
    ranking = sim.loadout("odd", top=1, rules=PIGGYBACK)
    assert (ranking.best, ranking.rules) == ("odd", PIGGYBACK)
    assert "odd gets no win chance: loadouts cannot go with piggyback at a table" in caplog.text


@pytest.mark.parametrize(
    "at_a_table",
    [
        lambda: sim.Game(PIGGYBACK, loadouts=["odd", None]),
        lambda: sim.tournament(["threshold@odd", "casual"], games=2, rules=PIGGYBACK),
        lambda: sim.evaluate(["threshold", "casual@odd"], rules=PIGGYBACK),
        lambda: sim.solve(PIGGYBACK, loadout="odd"),
        lambda: sim.solve(PIGGYBACK, rival_loadout="odd"),
        lambda: sim.audit("threshold@odd", rules=PIGGYBACK),
        lambda: advised(PIGGYBACK),
        lambda: advised(PIGGYBACK, goal="points", bot="optimal"),
        lambda: sim.advise("234", rival_loadout="odd", rules=PIGGYBACK),
        lambda: sim.advise("152", rival_loadout="odd", rules=PIGGYBACK),
        lambda: sim.advise(
            throwing="oxx", total=200, offered=True, goal="points", loadout="odd", rules=PIGGYBACK
        ),
        lambda: sim.turns("optimal@odd", exact=True, rules=PIGGYBACK),
        lambda: sim.turns("all-rivals@odd", turns=10, rules=PIGGYBACK),
    ],
)
def test_a_table_is_refused_with_the_cause(at_a_table):
    with pytest.raises(sim.InputError, match="the dice would change hands"):
        at_a_table()
