"""Every question under the rules that count turns, require a throw, or have one die."""

import numpy as np
import pandas as pd
import pytest

import sim
from benchmarks.known_values import pig
from tests.examples import close_to, few_dice, sets_roll_on, watches_flags

EQUAL = sim.Rules(target=600, dice=3, equal_turns=True)
ROUNDS = sim.Rules(target=1000, dice=3, rounds=3)
RULES = {
    "equal_turns": EQUAL,
    "rounds": ROUNDS,
    "penalty_after": sim.Rules(target=500, dice=3, farkle_penalty=100, penalty_after=1),
    "must_roll": sim.Rules(target=600, dice=4, edit_keeps=sets_roll_on),
    "pig": sim.Rules(target=20, dice=1, single_one=0, single_five=0, edit_keeps=pig),
}
each_rule = pytest.mark.parametrize("rules", RULES.values(), ids=RULES)


@each_rule
@pytest.mark.parametrize("players", [1, 2])
def test_a_solution_is_saved(rules, players, tmp_path, unrendered):
    solution = sim.solve(rules, players=players, out=tmp_path)
    assert "perfect play" in str(solution)
    assert (tmp_path / "card.pdf").exists() == (players == 2)


@each_rule
def test_the_card_is_near_perfect_and_plays_as_evaluated(rules):
    card = sim.solve(rules).card
    played = sim.tournament([card.bot, "optimal"], rules=rules, games=20_000, seed=1).standings
    assert 0.485 < card.win_rate < 0.5 + 1e-9
    assert close_to(played.set_index("bot")["win_rate"]["card"], card.win_rate, 20_000)


@pytest.mark.parametrize("rules", [EQUAL, ROUNDS], ids=["equal_turns", "rounds"])
def test_a_table_of_four(rules):
    bots = ["all-rivals", "optimal", "expected-value", watches_flags]
    standings = sim.tournament(bots, players=4, rules=rules, games=8000, seed=1).standings
    assert standings.set_index("bot")["ci_low"]["all-rivals"] > 0.25
    assert sim.solve(rules, players=4).card.win_rate > 0.235


@each_rule
def test_the_learner_comes_near_perfect_and_is_saved(rules, tmp_path):
    sim.learn(rules, games=60_000, seed=1).save(tmp_path / "it.npz")
    learner = sim.Learner.load(tmp_path / "it.npz")
    assert sim.evaluate(learner.bot, "optimal", rules=rules).results["win_rate"][0] > 0.48


@each_rule
def test_training_data_is_what_advice_says(rules):
    data = sim.training_data(40, rules=rules, seed=1)
    advice = sim.advise(data.frame, rules=rules)
    assert advice["value"].to_numpy() == pytest.approx(np.nanmax(data.action_values, axis=1))


def test_only_a_clock_adds_to_an_observation():
    names = [sim.training_data(1, rules=r, seed=1).feature_names for r in RULES.values()]
    assert (names[0][-1], names[1][-2:]) == ("seat", ("seat", "round"))
    assert not {"seat", "round"} & {*names[2], *names[3]}


@each_rule
def test_an_agent_wins_as_often_as_evaluate_says(rules):
    def last_legal(observations, masks):
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)

    exact = sim.evaluate(sim.action_bot(last_legal), "threshold:100", rules=rules)
    env, (played, won) = sim.rl.GameVectorEnv(2000, "threshold:100", rules), np.zeros((2, 2000))
    seen, info = env.reset(seed=1)
    while played.min() < 2:  # once in each seat
        seen, reward, over, _, info = env.step(last_legal(seen, info["action_mask"].astype(bool)))
        won, played = won + (reward > 0) * (played < 2), played + over
    assert close_to(won.mean() / 2, exact.results["win_rate"][0], 4000)


def test_a_last_turn_on_no_score_is_told_from_one_that_needs_as_much_to_pass_the_target():
    rules = sim.Rules(target=1000, rounds=1, equal_turns=True, may_bank=few_dice)
    audit = sim.audit("threshold:250", rules=rules)
    assert audit.losses.to_numpy().sum() == pytest.approx(0.5 - audit.win_rate_vs_optimal)


@each_rule
def test_rule_sets_are_compared(rules):
    compared = sim.compare([rules, sim.Rules(target=500, dice=3)], games=300, seed=1)
    assert len(compared.to_dict()["rows"]) == 2


def test_the_seat_and_the_round_are_required_where_they_matter():
    position = {"scores": [300, 400], "total": 200, "throwing": 2}
    with pytest.raises(sim.InputError, match="--seat"):
        sim.advise(**position, rules=EQUAL)
    with pytest.raises(sim.InputError, match="--round"):
        sim.advise(**position, seat=1, rules=ROUNDS)
    with pytest.raises(sim.InputError, match="--round has no effect"):
        sim.advise(**position, seat=1, round=1, rules=EQUAL)
    with pytest.raises(sim.InputError, match="--seat has no effect"):
        sim.advise(**position, seat=1, rules=sim.Rules(target=500))
    with pytest.raises(sim.InputError, match="later seat"):
        sim.advise(**position | {"scores": [300, 700]}, seat=1, rules=EQUAL)
    with pytest.raises(sim.InputError, match="--seat"):
        sim.solve(EQUAL).win_chance(300, 400)


def test_only_the_last_seat_of_the_last_round_wins_by_passing():
    frame = pd.DataFrame({"seat": [1, 2, 2], "round": [3, 3, 2]})
    advice = sim.advise(frame, scores=[300, 400], total=200, throwing=2, rules=ROUNDS)
    assert (advice["value"] == 1).tolist() == [False, True, False]


def test_advice_at_a_larger_table_covers_the_exact_chance():
    position = {"total": 200, "throwing": 2, "seat": 2, "rules": ROUNDS}
    exact = sim.advise(scores=[300, 400, 0, 350], round=3, **position)
    estimated = sim.advise(scores=[300, 400, 0, 350], round=2, **position)
    assert (exact.exact, estimated.exact) == (True, False)
    assert 0.2 < estimated.moves["value"][0] < 0.6


def test_the_chance_of_making_it_in_time():
    solution = sim.solve(ROUNDS, players=1)
    assert sim.evaluate(solution.bot, rules=ROUNDS).reach == pytest.approx(solution.reach)
    assert 0 < sim.evaluate("threshold", rules=ROUNDS).to_dict()["reach"] < solution.reach
    advice = sim.advise(throwing=3, scores=[400], round=2, rules=ROUNDS)
    assert advice.moves["value"][0] == pytest.approx(solution.chances[2][400])
    assert "in time" in str(advice)


@each_rule
def test_loaded_dice_play_as_evaluated(rules):
    bots = ["optimal@odd", "threshold:100"]
    exact = sim.evaluate(bots, rules=rules).results["win_rate"][0]
    played = sim.tournament(bots, rules=rules, games=10_000, seed=1).standings.set_index("bot")
    assert close_to(played["win_rate"][bots[0]], exact, 10_000)
    best = sim.loadout(["odd", "2xweighted"], rules=rules, top=0).to_dict()["rows"][0]
    untimed = sim.solve(sim.Rules.load(rules, rounds=0), players=1, loadout=best["loadout"])
    assert best["turns"] == pytest.approx(untimed.turns)
