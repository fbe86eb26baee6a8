"""`piggyback`: the offer in a game, and how bots and players answer it."""

import pytest

import sim
from sim import BotError, Game, IllegalMove, Move, Rules
from sim.bot.kinds import as_bot
from sim.simulator import stepwise
from tests.examples import scripted
from tests.game.test_game import FARKLE
from tests.rulebook.test_keeps import DOUBLED

TAKE = "take"
THOUSAND = 111234, 111, True
SHORT = Rules(target=1500, piggyback=True)


def played(*steps, players=2, **keys):
    """Each step is `TAKE`, a throw, or a throw with its keep and whether to bank."""
    steps = [step if isinstance(step, tuple) else (step,) for step in steps]
    dice = scripted(*(step[0] for step in steps if step[0] != TAKE))
    game = Game(Rules(piggyback=True, **keys), players, first=0, dice=dice)
    for first, *move in steps:
        game.take() if first == TAKE else game.throw()
        if move:
            game.play(Move(str(move[0]), move[1]))
    return game


def test_a_taken_turn_goes_on_and_is_offered_on():
    assert played(THOUSAND).offer == (1000, 3, ())
    game = played(THOUSAND, TAKE, (523, 5, True))
    assert (game.scores, game.offer) == ((1000, 1050), (1050, 2, ()))


def test_the_banker_keeps_what_the_taker_loses():
    game = played(THOUSAND, TAKE, 234)
    assert (game.scores, game.offer) == ((1000, 0), None)


def test_throwing_declines():
    game = played(THOUSAND, 122346)
    assert (game.offer, game.total) == (None, 0)
    with pytest.raises(IllegalMove, match="nothing is on offer"):
        game.take()


def test_hot_dice_and_an_open_set_are_handed_on():
    assert played((123456, 123456, True)).offer == (3000, 6, ())
    game = played((444236, 444, True), TAKE, (423, 4, True), grow_sets=True, **DOUBLED)
    assert (game.scores, game.offer) == ((400, 800), (800, 2, (4, 4, 4, 4)))


def test_nothing_is_offered_at_the_start_or_after_a_farkle_a_wipe_or_a_win():
    assert played().offer is None
    assert played(THOUSAND, FARKLE, players=3).offer is None
    assert played(THOUSAND, 222234, four_twos_wipe=True).offer is None
    assert played(THOUSAND, target=1000).offer is None


def test_under_entry_only_those_on_the_board_may_take():
    assert played(THOUSAND, entry=500).offer is None
    assert played(THOUSAND, THOUSAND, entry=500).offer == (1000, 3, ())


@pytest.mark.parametrize("exact", [False, True])
def test_a_taker_must_throw_even_on_the_target(exact):
    steps = THOUSAND, THOUSAND, TAKE
    game = played(*steps, target=2000, exact_target=exact)
    assert (game.over, game.legal_moves()) == (False, [])
    game = played(*steps, 123, target=2000, exact_target=exact)
    assert bool(game.legal_moves()) != exact


def test_offers_go_on_through_a_final_round():
    steps = THOUSAND, TAKE, (523, 5, True), TAKE, (52, 5, True)
    game = played(*steps, players=3, target=1000, final_round=True)
    assert (game.scores, game.winner, game.offer) == ((1000, 1050, 1100), 2, None)


def banker(take=None):
    bot = sim.strategy(lambda turn, bank_at=300: turn.total >= bank_at)
    if take:
        bot.take(take)
    return bot


def player(take=None):
    class Player:
        def move(self, game, rng):
            return Move(game.keeps()[0].dice, game.can_bank(game.keeps()[0]))

    if take:
        Player.take = lambda self, game, rng: take(game)
    return Player


def takes(bot, *steps):
    game = played(*steps)
    entrant = stepwise.entrant(as_bot(bot), game.rules, 2, 1)
    return stepwise.mover(entrant, 0).take(game)


@pytest.mark.parametrize("make", [banker, player])
def test_by_default_an_offer_is_taken_if_it_is_worth_more_points(make):
    assert takes(make(), THOUSAND)
    assert not takes(make(), (222346, 222, True))


def test_a_bot_sees_the_offer_with_its_own_parameters():
    bot = banker(lambda turn, bank_at: (turn.total, turn.dice, turn.rival) == (bank_at, 3, 200))
    assert takes(bot(200), (222346, 222, True))
    assert not takes(bot, (222346, 222, True))


def test_a_player_answers_for_itself():
    assert not takes(player(lambda game: game.offer.total < 1000), THOUSAND)


@pytest.mark.parametrize("make", [banker, player])
@pytest.mark.parametrize(
    ("take", "why"),
    [(lambda turn: 1 / 0, "ZeroDivisionError"), (lambda turn: None, "True or False")],
)
def test_a_bad_answer_is_reported_with_the_offer(make, take, why):
    with pytest.raises(BotError, match=why) as error:
        sim.tournament([make(take), "threshold"], games=20, rules=SHORT, seed=1, jobs=1)
    assert "offered" in str(error.value)


def test_a_player_may_not_take_the_offer_itself():
    with pytest.raises(BotError, match="changed the game"):
        takes(player(lambda game: game.take() or True), THOUSAND)


def test_a_take_function_can_only_name_the_bots_parameters():
    with pytest.raises(BotError, match="no parameter 'bankat' for taking offers"):
        banker(lambda turn, bankat: True)


def test_a_take_function_counts_in_the_fingerprint():
    def taking_from(least):
        return banker(lambda turn: turn.total >= least).fingerprint()

    assert banker().fingerprint() != taking_from(300) == taking_from(300) != taking_from(500)
