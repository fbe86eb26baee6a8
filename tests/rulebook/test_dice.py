import itertools

import pytest

import sim


@pytest.fixture
def game():
    """It shows two 1s, on dice that differ."""
    game = sim.Game(first=0, loadouts=["weighted", None], dice=lambda dice: "1 1 2 3 4 6")
    game.throw()
    return game


def is_transitive(things):
    return all(a == c for a, b, c in itertools.permutations(things, 3) if a == b == c)


def test_the_same_faces_on_other_dice_are_another_keep_and_another_move(game):
    keeps, moves = game.keeps(), game.legal_moves()
    assert (len(set(keeps)), len(set(moves))) == (3, 6)
    assert keeps[1] != keeps[2]
    assert is_transitive([*keeps, sim.Keep((1,), 100, 5), ((1,), 100, 5), tuple(keeps[1])])
    assert is_transitive([*moves, sim.Move([1], bank=True)])


def test_dice_are_equal_when_their_faces_are(game):
    _, one, other = (keep.dice for keep in game.keeps())
    assert one == (1,) == other == one
    assert one.places != other.places
