import copy

import gymnasium
import numpy as np
import pytest

import sim
import sim.rl
from sim.simulator.engine.memory import LANES
from tests.agents import HOUSE_RULES
from tests.examples import SHORT
from tests.rl.playing import ID, play, some_action


def endings(env, steps, **reset):
    """For each game that ends in the last row: who made its last step, the reward and the info."""
    seen, info = env.reset(**reset)
    for _ in range(steps):
        movers = info["player"]
        seen, rewards, over, _, info = env.step(some_action(seen, info["action_mask"]))
        assert not rewards[~over].any() and (info["winner"][~over] == -1).all()
        if over[-1]:
            yield movers[-1], rewards[-1], {name: rows[-1] for name, rows in info.items()}


@pytest.mark.parametrize(
    ("size", "players", "rules"),
    [
        (LANES + 1, 2, SHORT),
        (2, 3, sim.Rules(target=1000, final_round=True)),
        (2, 3, sim.Rules(target=500, dice=2, rounds=1)),
        (2, 2, HOUSE_RULES["together"]),
    ],
)
def test_self_play_is_the_tournament_of_a_policy_with_itself(size, players, rules):
    env = sim.rl.self_play(size, players, rules, illegal="raise")
    ended = list(endings(env, 120, seed=4))
    names = [str(player) for player in range(players)]
    bots = [sim.action_bot(some_action, players=players).named(name) for name in names]
    run = {"players": players, "rules": rules, "seed": 4 + size - 1, "keep_games": True}
    games = sim.tournament(bots, games=len(ended), **run).game_rows.to_dict("records")
    for (mover, reward, info), game in zip(ended, games, strict=True):
        scores = {game[f"bot_{seat}"]: game[f"score_{seat}"] for seat in range(1, players + 1)}
        assert list(info["scores"]) == [scores[name] for name in names]
        assert (info["winner"], info["player"]) == (int(game["winner"]), mover)
        assert reward == (1 if mover == info["winner"] else -1)


def test_an_observation_is_that_of_the_player_to_move():
    env = sim.rl.self_play(50, 3, SHORT)
    seen, info = env.reset(seed=1, options={"scores": [100, 200, 300]})
    assert (info["scores"] == [100, 200, 300]).all()
    for _ in range(4):
        seen, _, _, _, info = env.step(some_action(seen, info["action_mask"]))
    going = np.flatnonzero(info["action_mask"].any(axis=1))
    own = info["scores"][going, info["player"][going]]
    assert seen[going, 0] == pytest.approx(own / SHORT.target)
    assert set(info["player"]) == {0, 1, 2}
    assert env.observation_space.contains(seen)


def test_an_illegal_action_loses_for_whoever_made_it():
    env = sim.rl.self_play(3, rules=SHORT)
    movers = env.reset(seed=1)[1]["player"]
    with pytest.warns(UserWarning, match="forfeited"):
        _, rewards, over, _, info = env.step(np.full(3, 99))
    assert over.all() and (rewards == -1).all() and (info["winner"] == -1).all()
    assert list(info["player"]) == list(movers)


def test_it_is_cut_short_copied_and_rendered_as_the_vector_environment_is():
    env = sim.rl.self_play(2, rules=SHORT, max_turns=3, render_mode="ansi")
    player = env.reset(seed=1)[1]["player"][0]
    assert env.render()[0].startswith(f"Player {player} has 0 against 0")
    twin = copy.deepcopy(env)
    steps = play(env)
    assert steps == play(twin) and any(step[-1] for step in steps)
    drawn = sim.rl.self_play(1, 3, SHORT, render_mode="rgb_array")
    drawn.reset(seed=1)
    assert drawn.render()[0].shape == (256, 384, 3)


@pytest.mark.parametrize("options", [{"games": 0}, {"games": 2, "players": 1}])
def test_sizes_that_make_no_sense_are_refused(options):
    with pytest.raises(sim.InputError, match=[*options][-1]):
        sim.rl.self_play(**options)


def test_the_last_step_of_an_episode_has_the_final_scores_with_the_agents_first():
    opponents = ["threshold", "casual"]
    env, finals = gymnasium.make(ID, rules=SHORT, opponents=opponents), []
    for episode in range(6):
        (seen, info), over = env.reset(seed=None if episode else 4), False
        while not over:
            seen, _, over, _, info = env.step(some_action(seen, info["action_mask"])[0])
        finals.append(list(info["scores"]))
    bots = [sim.action_bot(some_action, players=3), *opponents]
    run = sim.tournament(bots, games=6, players=3, rules=SHORT, seed=4, keep_games=True)
    for final, game in zip(finals, run.game_rows.to_dict("records"), strict=True):
        scores = {game[f"bot_{seat}"]: game[f"score_{seat}"] for seat in (1, 2, 3)}
        assert final == [scores[name] for name in ("actions", *opponents)]
