"""The exact methods against each other and against simulation, under random rules."""

import copy

import numpy as np
import pytest
from hypothesis import assume, currently_in_test_context, given, settings
from hypothesis import strategies as st

import sim
from sim.best_turn.backward import Payoffs, roll_values
from sim.best_turn.shared_pairs import paired_tree
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import Detail
from sim.policy.value_policy import GridPolicy
from sim.roster.naming import Resolver
from sim.rulebook.loadouts import read_loadout
from sim.solver.matches import chain, race
from sim.solver.matches.exact_chances import ExactPolicies, exact_policy
from sim.solver.perfect.optimal import optimal_policy
from sim.solver.perfect.response import best_response
from tests import examples
from tests.examples import close_to, rule_sets

LONERS = ["threshold:250", "threshold:600", "expected-value", examples.drops_fives]
BOTS = st.sampled_from(
    [*LONERS, examples.chaser, examples.watches_flags, examples.endgamer, examples.picky]
)
GAMES = 20_000


def check_simulation_agrees(bots, rules):
    if currently_in_test_context():  # some random games last for ages
        trial = sim.tournament(
            bots, rules=rules, games=12, players=len(bots), seed=1, max_turns=1000
        )
        assume(not trial.unfinished)
    exact = sim.evaluate(bots, rules=rules).results.set_index("bot")
    options = {"games": GAMES, "players": len(bots), "max_turns": 10**6}
    played = sim.tournament(bots, rules=rules, seed=1, **options).seats.set_index("bot")
    for bot, chances in exact["by_seat"].items():
        for rate, chance in zip(played.loc[bot], chances, strict=True):
            assert close_to(rate, chance, GAMES / len(bots))


@settings(max_examples=20)
@given(rule_sets(), BOTS, st.one_of(BOTS, st.just("optimal")))
def test_simulation_agrees_with_exact_evaluation(rules, one, other):
    check_simulation_agrees([one, other], rules)


@settings(max_examples=8)
@given(
    rule_sets(**examples.RACING),
    st.lists(st.sampled_from(LONERS), min_size=3, max_size=5),
)
def test_simulation_agrees_with_a_race(rules, bots):
    check_simulation_agrees(bots, rules)


@settings(max_examples=10)
@given(rule_sets(**examples.RACING), st.sampled_from(LONERS))
def test_the_race_and_the_chain_agree_for_two(rules, bot):
    pair = [exact_policy(each, rules) for each in Resolver().bots([bot, "threshold"])]
    assert race.win_chances(pair, (0, 0)) == pytest.approx(chain.win_chances(pair), abs=1e-9)


@settings(max_examples=14)
@given(rule_sets(), BOTS)
def test_nothing_beats_optimal_and_the_losses_add_up(rules, bot):
    audit = sim.audit(bot, rules=rules)
    assert audit.win_rate_vs_optimal <= 0.5 + 1e-8
    assert audit.win_rate_vs_best_response <= audit.win_rate_vs_optimal + 1e-8
    assert audit.losses.to_numpy().sum() == pytest.approx(0.5 - audit.win_rate_vs_optimal, abs=1e-8)
    replayed = sim.evaluate([audit.best_response, bot], rules=rules).results["win_rate"][0]
    assert replayed == pytest.approx(1 - audit.win_rate_vs_best_response, abs=1e-8)


@settings(max_examples=8)
@given(rule_sets())
def test_optimal_is_its_own_best_response(rules):
    audit, solution = sim.audit("optimal", rules=rules), sim.solve(rules)
    assert audit.win_rate_vs_best_response == pytest.approx(0.5, abs=1e-8)
    assert audit.mistakes["loss"].sum() < 1e-10
    first = sim.evaluate(["optimal"] * 2, rules=rules).results["by_seat"][0][0]
    assert first == pytest.approx(solution.first_player_win, abs=1e-8)
    assert solution.residual < 1e-10


@pytest.mark.parametrize("keys", [{}, {"farkle_penalty": 100}, {"four_twos_wipe": True}])
def test_a_game_that_never_ends_is_nobodys_win(keys):
    rules = sim.Rules(target=500, final_round=True, **keys)
    result = sim.evaluate([examples.never_banks] * 2, rules=rules)
    assert (result.unfinished, result.results["win_rate"].sum()) == (1, 0)


def test_a_race_that_nobody_can_finish():
    rules = sim.Rules(dice=4, single_one=0, single_five=0, entry=1500, target=2000)
    assert sim.evaluate(["threshold"] * 3, rules=rules).unfinished == 1


def test_bots_that_take_thousands_of_turns_are_still_exact():
    rules = sim.Rules.load("facebook", target=3000, lowest_score=-500)
    result = sim.evaluate([examples.never_banks, "threshold:2500"], rules=rules)
    pair = [
        exact_policy(b, rules) for b in (examples.never_banks, Resolver().one("threshold:2500"))
    ]
    assert np.array(list(result.results["by_seat"])) == pytest.approx(
        race.win_chances(pair, (0, 0)), abs=1e-8
    )


def test_solving_a_walks_turns_once_changes_no_answer(monkeypatch):
    rules = sim.Rules(target=600, dice=3, hot_dice="forced", final_round=True, no_score=200)
    ready_for, used = GridPolicy.ready_for, []

    def audit(instead):
        monkeypatch.setattr(GridPolicy, "ready_for", instead)
        return sim.audit("optimal", rules=rules, no_cache=True).to_dict()

    assert audit(ready_for) == audit(lambda policy, turns: used.append(turns) or policy)
    assert used


def test_an_audit_is_the_same_if_a_walk_keeps_forgetting_its_branches(monkeypatch):
    def audit():
        return sim.audit(examples.chaser, rules=sim.Rules(target=1000), no_cache=True).to_dict()

    usual = audit()
    monkeypatch.setattr("sim.solver.turns.branches._SLOTS", 8)
    assert audit() == usual


def test_offers_are_followed_alike_if_their_branches_need_more_room(monkeypatch):
    def rates():
        rules = sim.Rules(target=400, dice=3, piggyback=True, rounds=2)
        return sim.evaluate("casual~0.2", "threshold", rules=rules).to_dict()

    usual = rates()
    monkeypatch.setattr("sim.solver.turns.branches._BRANCHES", 4)
    assert rates() == usual


def test_not_converging_is_an_error(monkeypatch):
    monkeypatch.setattr("sim.solver.perfect.sweep._MOST_SWEEPS", 2)
    with pytest.raises(sim.RunError, match="did not converge"):
        sim.solve(sim.Rules(target=500, farkle_penalty=200), no_cache=True)


def test_a_solve_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(sim.InputError, match=r"states.*GiB"):
        sim.solve(sim.Rules(target=1_000_000))


@settings(max_examples=10)
@given(examples.loaded_tables(st.one_of(BOTS, st.just("optimal")), dice=4))
def test_simulation_agrees_with_exact_evaluation_of_loaded_dice(table):
    check_simulation_agrees(table[1], table[0])


def test_loaded_dice_race_exactly_at_a_larger_table():
    bots = ["threshold@2xweighted", "expected-value@devils-head", "threshold:500"]
    check_simulation_agrees(bots, sim.Rules(target=2000))


@pytest.mark.parametrize("keys", [{"final_round": True}, {"farkle_penalty": 200}, {"entry": 300}])
def test_optimal_is_the_best_response_to_itself_with_other_dice(keys):
    rules = sim.Rules(target=700, dice=4, **keys)
    one, other = ExactPolicies(rules).at(Resolver().bots(["optimal@weighted", "optimal@pie+odd"]))
    chances = chain.win_chances([one, other])
    assert best_response(other, one.rules.kinds)[1] == pytest.approx(chances[0], abs=1e-8)
    assert best_response(one, other.rules.kinds)[1] == pytest.approx(chances[1], abs=1e-8)


def test_dice_that_never_fail_win_their_first_turn():
    bots = ["expected-value@6x1/0/0/0/1/0", "optimal"]
    rules = sim.Rules(target=3000)
    assert sim.evaluate(bots, rules=rules).results["by_seat"][0][0] == pytest.approx(1)
    assert sim.tournament(bots, rules=rules, games=100, seed=1).seats["seat_1"].max() == 1
    with pytest.raises(sim.InputError, match="can never fail"):
        sim.evaluate(bots, rules=sim.Rules(final_round=True))


def test_offers_with_falling_scores_and_a_final_round():
    keys = {"piggyback": True, "final_round": True, "farkle_penalty": 100, "single_five": 100}
    check_simulation_agrees([examples.picky, "optimal"], sim.Rules(target=300, dice=2, **keys))


@pytest.mark.parametrize(
    "keys",
    [
        {"target": 1000, "dice": 3, "equal_turns": True},
        {"target": 300, "dice": 2, "piggyback": True, "single_five": 100},
        {"target": 1000, "dice": 2, "penalty_after": 1},
    ],
)
def test_a_solution_under_a_penalty_is_what_its_play_gets(keys):
    """In the last of these, players mostly fall back, and the sweep's stand-ins are no help."""
    rules = sim.Rules(farkle_penalty=300, lowest_score=-500, **keys)
    played = sim.evaluate(["optimal"] * 2, rules=rules).results["by_seat"][0]
    assert played == pytest.approx(optimal_policy(rules).by_seat, abs=1e-9)


def test_a_penalty_takes_few_sweeps():
    rules = sim.Rules.load("facebook", single_five=100, three_pairs=800, target=4000)
    assert optimal_policy(rules).sweeps <= 10


@pytest.mark.parametrize("dice", ["", "2xweighted+pie"])
def test_sharing_pairs_of_keeps_changes_no_value(dice):
    rules = sim.Rules.load("playmonster").with_dice(read_loadout(dice or None).filled(6).kinds)
    plain, paired = (tree(rules, Detail.ALL_KEEPS) for tree in (tree_of, paired_tree))
    rng = np.random.default_rng(0)
    payoffs = Payoffs(rng.random((20, 41, 1)), np.full(20, 40), rng.random((20, 3)))
    assert len(paired.points) < 0.9 * len(plain.points)
    assert np.array_equal(roll_values(paired, payoffs), roll_values(plain, payoffs))


@pytest.mark.parametrize(
    "keys", [{}, {"final_round": True, "dice": 4}, {"hot_dice": "forced", "farkle_penalty": 100}]
)
def test_perfect_play_under_piggyback_is_evaluated_as_its_playbook_plays(keys):
    """It is indifferent between offers that a perfect rival declines, and this rival is not."""
    rules = sim.Rules(target=400, piggyback=True, **keys)
    perfect, rival = ExactPolicies(rules).at(Resolver().bots(["optimal", "casual"]))
    followed = copy.copy(perfect)
    followed.prepare(np.inf)
    followed.plays_a_duel = False
    carried = chain.win_chances([perfect, rival])
    assert carried == pytest.approx(chain.win_chances([followed, rival]), abs=1e-11)
