import gymnasium
import matplotlib
import numpy as np
import pytest
from scipy import ndimage

from sim.rl.frame import frame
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
    dark = frame(["a", "b"], [0, 0], 0, 0, [face])[188:, :, 0] < 128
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
def test_human_prints_at_each_reset_and_step(kind, capsys):
    shown, text = make(kind, render_mode="human"), make(kind, render_mode="ansi")
    for act in (lambda env: env.reset(seed=1), lambda env: play(env, 1)):
        act(shown)
        act(text)
        assert capsys.readouterr().out.splitlines() == np.ravel(text.render()).tolist()
