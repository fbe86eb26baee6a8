import json

import pytest

import sim
from sim.bot.kinds import as_bot
from tests.examples import SHORT, close_to, scripted
from tests.frames import assert_same_rows

ONES = {"single_five": 0, "three_of_a_kind": 0, "straight": 0, "three_pairs": 0}


class Timid:
    def move(self, game, rng):
        return max(game.legal_moves(), key=lambda move: move.bank)


class Brittle(Timid):
    def move(self, game, rng):
        raise ValueError


@sim.strategy
def timid(turn):
    return True


def test_a_game_starts_from_its_scores_and_they_count_as_on_the_board():
    game = sim.Game(sim.Rules(entry=500), first=0, dice=scripted(123446), scores=[100, "2k"])
    game.throw()
    game.play(sim.Move("1", bank=True))
    assert game.scores == (200, 2000)


@pytest.mark.parametrize(
    ("keys", "scores", "message"),
    [
        ({}, [0], "one starting score for each player: 2 scores, not 1"),
        ({}, {"a": 0, "b": 50}, "must be a list"),
        ({}, [0, 75], "steps of 50"),
        ({}, [0, 10_000], "from 0 to 9,999"),
        ({"lowest_score": -500}, [0, -50], "from 0 to"),
        ({"lowest_score": -500, "farkle_penalty": 500}, [0, -550], "from -500 to"),
        (
            {"exact_target": True, "target": 1000, **ONES, "straight": 2050},
            [0, 50],
            "cannot go with a start on 50: a player could be on 950",
        ),
    ],
)
def test_impossible_scores_are_refused(keys, scores, message):
    with pytest.raises(sim.InputError, match=message):
        sim.Game(sim.Rules(**keys), scores=scores)


def test_the_fairest_head_start_exactly_and_within_sampling_error():
    match = {"bots": ["optimal"] * 2, "scores": [0, 200], "rules": "minimal"}
    result, exact = (
        sim.tournament(**match, games="400k", seed=1),
        sim.tournament(**match, exact=True),
    )
    assert exact.seats.set_index("bot")["seat_1"]["optimal"] == pytest.approx(
        0.5040021883, abs=1e-8
    )
    assert close_to(result.seats.set_index("bot")["seat_1"]["optimal"], 0.5040021883, 200_000)


@pytest.mark.parametrize("keys", [{}, {"farkle_penalty": 300, "lowest_score": -600, "entry": 400}])
def test_a_score_follows_its_bot_to_every_seat_and_table_whoever_plays_the_games(keys):
    rules, scores = sim.Rules(target=1500, **keys), [1000, -300 * bool(keys), 0, 400]
    options = {"players": 3, "games": 60, "seed": 1, "keep_games": True, "rules": rules}
    engine, plain = (
        sim.tournament([bot.named("timid"), "threshold:200..600..200"], scores=scores, **options)
        for bot in (timid, as_bot(Timid))
    )
    assert_same_rows(engine.game_rows, plain.game_rows)
    assert engine.standings[["bot", "start"]].iloc[0].tolist() == ["timid", 1000]
    assert "timid (from 1,000) comes first" in str(engine)
    assert "strongest" not in str(engine)


def test_a_saved_run_keeps_its_scores(cli, tmp_path):
    words = "tournament threshold casual --set target=1500 --games 50 --seed 1 --out", tmp_path
    words = *words[0].split(), words[1]
    played = json.loads(cli(*words, "--scores", 0, 1450, "--json").stdout)
    assert sim.report(tmp_path).to_dict()["standings"] == played["standings"]
    assert "--scores 0 1450" in played["command"]
    replay = sim.replay(tmp_path, game=2)
    assert dict(zip(replay.players, replay.to_dict()["starts"], strict=True))["casual"] == 1450
    assert "--scores has changed" in cli(*words, "--resume").stderr


def test_a_bot_that_drops_out_takes_its_score_along():
    bots, scores = [Brittle, "threshold", "casual"], [100, 200, 300]
    result = sim.tournament(bots, scores=scores, games=4, rules=SHORT, seed=1, keep_going=True)
    assert result.standings.set_index("bot")["start"].to_dict() == {"threshold": 200, "casual": 300}
