import pytest

import sim
from sim import BotError
from strategies import threshold
from tests.examples import SHORT


def duel(bot, **options):
    return sim.tournament([bot, "threshold"], games=40, rules=SHORT, seed=1, **options)


def test_a_player_is_made_afresh_for_each_game():
    made = []

    class Counting:
        def __init__(self, pick=1):
            self.pick, self.turns = pick, -1
            made.append(self)

        def move(self, game, rng):
            assert game.turns >= self.turns
            self.turns = game.turns
            return game.legal_moves()[self.pick]

    assert duel(Counting).unfinished == 0
    assert len(made) == 40


def test_a_players_chance_is_apart_from_the_dice():
    def player(draws):
        class Player:
            def move(self, game, rng):
                rng.random(draws)
                return game.legal_moves()[1]

        return Player

    assert duel(player(0)).to_dict() == duel(player(9)).to_dict()


def test_the_engine_does_nothing_for_a_player():
    class Roller:
        def move(self, game, rng):
            return game.legal_moves()[0]

    assert duel(Roller).standings["wins"].tolist() == [40, 0]


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (lambda self, game, rng: sim.Move("2", True), "illegal move on 0 against"),
        (lambda self, game, rng: None, "not a Move"),
        (lambda self, game, rng: game.play(game.legal_moves()[0]), "changed the game"),
        (lambda self, game, rng: [][0], "IndexError on 0 against"),
    ],
)
def test_a_faulty_player_is_named(move, message):
    with pytest.raises(BotError, match=f"Faulty .*{message}"):
        duel(type("Faulty", (), {"move": move}))


def test_a_bot_can_be_prepared_from_the_rules():
    @sim.prepared
    def fifth(rules, parts=5):
        return threshold(rules.target // parts)

    assert sim.evaluate([fifth, "threshold:300"], rules=SHORT).results["win_rate"][
        0
    ] == pytest.approx(0.5)
    with pytest.raises(BotError, match="ZeroDivisionError while being prepared"):
        duel(fifth(0))


def test_a_bot_follows_its_function_when_that_is_reloaded_in_place():
    def banks(turn, bank_at=300):
        return turn.total >= bank_at

    bot, turn = sim.strategy(banks), sim.Turn(total=350)
    assert bot(turn)
    banks.__defaults__ = (400,)
    assert not bot(turn)


def test_a_solved_bot_refuses_other_rules():
    with pytest.raises(BotError, match=r"was made for Rules\(target=500\)"):
        duel(sim.solve(sim.Rules(target=500)).bot)
