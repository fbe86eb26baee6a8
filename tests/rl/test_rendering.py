import gymnasium
import matplotlib
import numpy as np
import pytest
from scipy import ndimage

import sim
from sim.rl.rendering import Scene, frame
from tests.agents import HOUSE_RULES
from tests.examples import SHORT
from tests.rl.playing import ID, KINDS, make, play, some_action


@pytest.mark.parametrize("kind", KINDS)
def test_frames_follow_the_game_whatever_the_users_settings(kind):
    env = make(kind, render_mode="rgb_array")
    env.reset(seed=1)
    first = np.array(env.render())
    assert (first.shape[-3:], first.dtype) == ((256, 384, 3), np.uint8)
    with matplotlib.rc_context({"text.usetex": True, "figure.facecolor": "black"}):
        np.testing.assert_array_equal(env.render(), first)
    play(env, 1)
    assert (env.render() != first).any()


@pytest.mark.parametrize("kind", KINDS)
def test_no_frame_is_drawn_unasked(kind, monkeypatch):
    monkeypatch.delattr("matplotlib.figure.Figure")
    env = make(kind, render_mode="rgb_array")
    env.reset(seed=1)
    play(env)


@pytest.mark.parametrize("face", range(1, 7))
def test_a_die_shows_its_pips(face):
    dark = frame(["a", "b"], [0, 0], 0, Scene(0, 1, (), (face,)))[188:, :, 0] < 128
    assert ndimage.label(dark)[1] == face + 1  # and its outline


def test_the_vector_environment_draws_what_the_single_one_does():
    options = {"rules": SHORT, "opponents": ["threshold"] * 2, "render_mode": "rgb_array"}
    ours, theirs = (gymnasium.make_vec(ID, 2, mode, **options) for mode in (None, "sync"))
    (seen, info), _, over = ours.reset(seed=1), theirs.reset(seed=1), False
    while not np.any(over):
        actions = some_action(seen, info["action_mask"])
        (seen, _, over, _, info), _ = ours.step(actions), theirs.step(actions)
        np.testing.assert_array_equal(ours.render(), theirs.render())


@pytest.mark.parametrize("kind", KINDS)
def test_words_tell_of_offers_and_open_sets(kind):
    env, lines = make(kind, HOUSE_RULES["together"], render_mode="ansi"), []
    env.reset(seed=1)
    for _ in range(300):
        play(env, 1)
        lines += np.ravel(env.render()).tolist()
    assert any("is offered" in line for line in lines)
    assert any("this turn" in line and "to add to" in line for line in lines)


def test_an_offer_is_drawn_as_blank_dice_in_either_environment():
    options = {"rules": HOUSE_RULES["piggyback"], "render_mode": "rgb_array"}
    ours, theirs = (gymnasium.make_vec(ID, 1, mode, **options) for mode in (None, "sync"))
    seed = next(seed for seed in range(99) if ours.reset(seed=seed)[0][0, -1])
    dice = round(6 * theirs.reset(seed=seed)[0][0, 3])
    np.testing.assert_array_equal(ours.render(), theirs.render())
    assert ndimage.label(ours.render()[0][188:, :, 0] < 128)[1] == dice


@pytest.mark.parametrize("kind", KINDS)
def test_human_prints_at_each_reset_and_step(kind, capsys):
    shown, text = make(kind, render_mode="human"), make(kind, render_mode="ansi")
    for act in (lambda env: env.reset(seed=1), lambda env: play(env, 1)):
        act(shown)
        act(text)
        assert capsys.readouterr().out.splitlines() == np.ravel(text.render()).tolist()


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_there_is_nothing_to_render_before_a_reset(mode):
    with pytest.raises(sim.IllegalMove, match="call reset"):
        sim.rl.GameEnv("threshold", render_mode=mode).render()
