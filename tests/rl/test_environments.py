import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, seed_test

import sim
import sim.rl
from sim.bot.kinds import PolicyBot
from sim.rl.table import seated
from sim.simulator.engine.memory import LANES
from tests.agents import HOUSE_RULES
from tests.examples import SHORT, chaser, rule_sets
from tests.rl.playing import ID, make, some_action

EVERYTHING = sim.Rules.load("facebook", target=1500, final_round=True, entry=400, hot_dice="forced")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("options", [{}, {"rules": EVERYTHING, "opponents": ["random", chaser]}])
def test_gymnasiums_own_checks(options):
    check_env(gymnasium.make(ID, render_mode="ansi", **options).unwrapped)


@pytest.mark.parametrize(("players", "rules"), [(2, None), (3, EVERYTHING), (12, SHORT)])
def test_pettingzoos_own_checks(players, rules):
    api_test(pettingzoo.make("aec", ID, players=players, rules=rules), num_cycles=300)
    seed_test(lambda: sim.rl.aec_env(players, rules), num_cycles=50)


@pytest.mark.parametrize("rules", HOUSE_RULES.values(), ids=HOUSE_RULES)
def test_both_libraries_checks_under_house_rules(rules):
    check_env(
        gymnasium.make(ID, rules=rules, opponents=["random", chaser], render_mode="ansi").unwrapped
    )
    api_test(sim.rl.aec_env(3, rules), num_cycles=100)
    seed_test(lambda: sim.rl.aec_env(2, rules), num_cycles=20)


def check_vector_against_single(size, watched, steps, start=None, **options):
    vector = gymnasium.make_vec(ID, size, **options)
    assert isinstance(vector, sim.rl.GameVectorEnv)
    singles = gymnasium.make_vec(ID, len(watched), vectorization_mode="sync", **options)
    seen, info = vector.reset(seed=5, options=start)
    first, _ = singles.reset(seed=[5 + n for n in watched], options=start)
    np.testing.assert_array_equal(seen[watched], first)
    ended = 0
    for step in range(steps):
        actions = some_action(seen, info["action_mask"]) if step % 17 else np.full(size, 11)
        *results, info = vector.step(actions)
        *expected, expected_info = singles.step(actions[watched])
        for ours, theirs in zip(results, expected, strict=True):
            np.testing.assert_array_equal(ours[watched], theirs)
        for name in ("action_mask", "illegal_action", "scores"):
            np.testing.assert_array_equal(info[name][watched], expected_info[name])
        seen, ended = results[0], ended + (results[2] | results[3]).sum()
    assert ended


@settings(max_examples=15)
@given(
    rule_sets(),
    st.lists(st.sampled_from([chaser, "expected-value", "casual~0.2"]), min_size=1, max_size=3),
)
def test_the_vector_environment_agrees_with_the_single_one(rules, bots):
    opponents = [PolicyBot.of(each.name, "", each) for each in seated(bots, rules)]  # ready once
    check_vector_against_single(2, [0, 1], 60, rules=rules, opponents=opponents, max_turns=12)


@pytest.mark.parametrize("rules", HOUSE_RULES.values(), ids=HOUSE_RULES)
def test_the_environments_agree_under_house_rules(rules):
    opponents = [sim.action_bot(some_action), "threshold"]
    check_vector_against_single(4, [0, 1, 2, 3], 120, rules=rules, opponents=opponents, max_turns=8)


@pytest.mark.parametrize("max_turns", [1, 2, 3])
def test_an_offer_past_the_limit_is_no_decision(max_turns):
    options = {"rules": HOUSE_RULES["piggyback"], "max_turns": max_turns}
    check_vector_against_single(4, [0, 1, 2, 3], 40, **options)
    env = sim.rl.aec_env(**options)
    for seed in range(10):
        env.reset(seed=seed)
        while not (env.last()[2] or env.last()[3]):
            env.step(np.flatnonzero(env.last()[0]["action_mask"])[-1])
        assert not env.last()[0]["action_mask"].any()


@pytest.mark.parametrize("limit", [1, 3, 8, -1])
def test_a_step_limit_agrees_with_gymnasiums_time_limit(limit):
    check_vector_against_single(4, [0, 1, 2, 3], 60, rules=SHORT, max_episode_steps=limit)


def test_games_that_are_cut_short_agree_at_a_larger_table():
    options = {"rules": SHORT, "opponents": ["threshold", chaser], "max_turns": 7}
    check_vector_against_single(8, list(range(8)), 100, **options)


def test_more_games_than_one_set_of_lanes_and_an_opponent_that_is_asked():
    options = {"rules": SHORT, "opponents": [sim.action_bot(some_action, players=3), "threshold"]}
    check_vector_against_single(LANES + 3, [0, LANES - 1, LANES + 2], 40, **options)


def test_a_policy_plays_the_same_games_as_a_bot_as_it_does_in_training():
    rules, opponents = sim.Rules(target=8000), ["threshold:2000", "threshold:2500"]
    env, rewards = gymnasium.make(ID, rules=rules, opponents=opponents), []
    for episode in range(12):
        (seen, info), over = env.reset(seed=None if episode else 4), False
        while not over:
            seen, reward, over, _, info = env.step(some_action(seen, info["action_mask"])[0])
        rewards.append(reward)
    bots = [sim.action_bot(some_action, players=3), *opponents]
    games = sim.tournament(
        bots, games=12, players=3, rules=rules, seed=4, keep_games=True
    ).game_rows
    assert rewards == [1 if winner == "actions" else -1 for winner in games["winner"]]
    assert set(rewards) == {1, -1}


def test_an_illegal_action_never_passes_unnoticed():
    env = gymnasium.make(ID)
    illegal = env.reset(seed=1)[1]["action_mask"].argmin()
    with pytest.warns(UserWarning, match="illegal action forfeited"):
        _, reward, over, _, info = env.step(illegal)
    assert (reward, over, info["illegal_action"]) == (-1, True, True)
    for strict in (sim.rl.GameEnv(illegal="raise"), sim.rl.aec_env(illegal="raise")):
        strict.reset(seed=1)
        with pytest.raises(sim.IllegalMove, match="action 12 is illegal"):
            strict.step(12)


def test_one_agent_wins_and_the_others_lose():
    env, rewards = sim.rl.aec_env(3, SHORT, render_mode="ansi"), {}
    env.reset(seed=1)
    for agent in env.agent_iter():
        seen, rewards[agent], over, _, info = env.last()
        env.step(None if over else some_action(seen["observation"], seen["action_mask"])[0])
    assert sorted(rewards.values()) == [-1, -1, 1]
    assert [rewards[agent] > 0 for agent in sorted(rewards)] == list(info["scores"] >= SHORT.target)
    assert f"Player {max(rewards, key=rewards.get)[-1]} has won" in env.render()


def reward_of(env, **reset):
    (seen, info), over = env.reset(**reset), False
    while not over:
        seen, reward, over, _, info = env.step(some_action(seen, info["action_mask"])[0])
    return reward


@pytest.mark.parametrize("scores", [None, [100, 0, 250]])
def test_games_that_end_before_the_first_move_count_as_in_a_tournament(scores):
    rules, opponents = sim.Rules(target=300), ["threshold", "threshold:100"]
    env = gymnasium.make(ID, rules=rules, opponents=opponents, illegal="raise")
    played = [reward_of(env, seed=None if n else 4, options={"scores": scores}) for n in range(60)]
    bots = [sim.action_bot(some_action, players=3), *opponents]
    run = {"games": 60, "players": 3, "rules": rules, "seed": 4, "scores": scores}
    winners = sim.tournament(bots, keep_games=True, **run).game_rows["winner"]
    assert played == [1 if each == "actions" else -1 for each in winners]
    start = {"scores": scores}
    check_vector_against_single(8, list(range(8)), 40, start, rules=rules, opponents=opponents)


def last_action(seen, masks):
    """Keeps the most dice, and banks wherever it may."""
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


@pytest.mark.parametrize("scores", [[0, 0], [0, 300]])
def test_the_mean_reward_is_what_evaluate_gives(scores):
    rules, size = sim.Rules(target=500), 20_000
    games = gymnasium.make_vec(ID, size, rules=rules, opponents="threshold", illegal="raise")
    rewards = np.zeros(size)
    for seed in (1, None):  # the learner starts a seed's first game, and not its second
        games.reset(seed=1)
        seen, info = games.reset(seed=seed, options={"scores": scores})
        going = np.ones(size, bool)
        while going.any():
            seen, reward, over, _, info = games.step(last_action(seen, info["action_mask"]))
            rewards += reward * going / 2
            going &= ~over
    exact = sim.evaluate([sim.action_bot(last_action), "threshold"], rules=rules, scores=scores)
    assert (rewards.mean() + 1) / 2 == pytest.approx(exact.results["win_rate"][0], abs=0.008)


def test_a_game_that_is_lost_before_the_first_move_is_one_step_whatever_the_action():
    env = gymnasium.make(ID, rules=SHORT, illegal="raise")
    start = {"scores": [100, SHORT.target - 50]}
    resets = (env.reset(seed=seed, options=start) for seed in range(20))
    seen, info = next(each for each in resets if each[0][1] >= 1)
    assert seen[0] == pytest.approx(100 / SHORT.target) and not seen[2:].any()
    assert list(np.flatnonzero(info["action_mask"])) == [0]
    assert env.step(7)[1:4] == (-1, True, False)
    with pytest.raises(sim.IllegalMove, match="call reset"):
        env.step(0)


def test_agents_start_from_given_scores_and_a_game_without_a_decision_is_not_skipped():
    env, steps = sim.rl.aec_env(rules=sim.Rules(target=1000, dice=2), max_turns=1), set()
    for seed in range(10):
        env.reset(seed=seed, options={"scores": [100, 500]})
        assert env.observe("player_0")["observation"][:2] == pytest.approx([0.1, 0.5])
        seen = env.last()[0]
        env.step(np.flatnonzero(seen["action_mask"])[-1])
        assert all(env.truncations.values())
        steps.add(int(seen["action_mask"].sum()))
    assert 1 in steps and len(steps) > 1
    with pytest.warns(UserWarning, match="ignores.*'score'"):
        env.reset(options={"score": 500})


@pytest.mark.parametrize("kind", ["single", "vector"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": [0, 0]}, "no option 'score'"),
        ({"scores": [0]}, "2 scores, not 1"),
        ({"scores": [0, 30]}, "steps of 50"),
        ({"scores": [0, SHORT.target]}, "a starting score"),
        ([0, 500], "options is a dict"),
    ],
)
def test_bad_options_of_reset_are_refused(kind, options, message):
    with pytest.raises(sim.InputError, match=message):
        make(kind).reset(options=options)
