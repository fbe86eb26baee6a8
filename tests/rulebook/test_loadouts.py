import pytest

from sim import InputError
from sim.rulebook.loadouts import known_dice, read_loadout

HEADER = "name,1,2,3,4,5,6"


def weights(loadout):
    return [die.weights for die in read_loadout(loadout)]


@pytest.mark.parametrize(
    "typed",
    [
        "devils-head",
        "Devil's head die",
        "Devil\N{RIGHT SINGLE QUOTATION MARK}s Head",
        "devils_head",
        " DEVILS HEAD ",
        "1 x devils-head",
    ],
)
def test_names_are_read_as_people_type_them(typed):
    assert str(read_loadout(typed)) == "devils-head"


def test_every_known_die_goes_by_its_name_and_its_title():
    assert len(known_dice()) == 43
    for die, title in known_dice():
        assert read_loadout(die.name) == read_loadout(title) == (die,)


@pytest.mark.parametrize(
    "typed",
    ["2xweighted+odd", "2 \N{MULTIPLICATION SIGN} Weighted die + odd", ["2*weighted", "odd"]],
)
def test_counts(typed):
    assert str(read_loadout(typed)) == "2xweighted+odd"


@pytest.mark.parametrize(
    "typed",
    [
        "3/1/1/1/1/1",
        "6/2/2/2/2/2/0",
        "37.5%/12.5%/12.5 %/12.5%/12.5%/12.5%/0",
        "0.375/.125/0.125/0.125/0.125/0.125",
        "1,5/0,5/0,5/0,5/0,5/0,5",
        "3,000/1,000/1,000/1,000/1,000/1,000",
        "3.375/1.125/1.125/1.125/1.125/1.125",
        [[0.3, 0.1, 0.1, 0.1, 0.1, 0.1]],
    ],
)
def test_only_the_ratios_of_weights_count(typed):
    assert weights(typed) == [(3, 1, 1, 1, 1, 1, 0)]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("1/1/-1/1/1/1", "'-1' .* is negative"),
        ("0/0/0/0/0/0", "all 0"),
        ("1/1/nan/1/1/1", "is no number"),
        ("1/1/1/1/1", "has 5 weights"),
        ("1/1/1/1/1/1/1/1", "has 8 weights"),
        ("50%/0.1/0.1/0.1/0.1/0.1", "only some weights"),
        ("1,500/900/900/900/900/900", "1,500 .* is ambiguous"),
        ("1.500/900/900/900/900/900", "1.500 .* is ambiguous"),
        ("1.125/900/900/900/900/900", "1.125 .* is ambiguous"),
        ("1,125/900.5/1/1/1/1", "1,125 .* is ambiguous"),
        ("1.125/2,500/2,500/2,500/2,500/2,500", "1.125 .* is ambiguous"),
        ("1,125/1,125,000/1,125/1,125/1,125/1,125", "1,125 .* is ambiguous"),
        ("mine.xlsx:red", "save its sheet of dice as CSV"),
        ("wieghted", "did you mean 'weighted'"),
        ("odd+", "a part with no die"),
        ("0xodd", "the count in 0xodd"),
        ("4xodd+3xeven", "has 7 dice, and the game has 6"),
        ({"odd": 2}, "a loadout is text"),
    ],
)
def test_refusals(typed, message):
    with pytest.raises(InputError, match=message):
        read_loadout(typed).filled(6)


def test_three_decimals_are_read_where_nobody_means_thousands():
    assert weights("1.125/1/1/1/1/1") == [(9, 8, 8, 8, 8, 8, 0)]
    assert weights("1.125/0.5/90/0/0/0") == [(9, 4, 720, 0, 0, 0, 0)]


def test_a_loadout_is_read_back_as_it_is_shown(write):
    write("mine.csv", f"{HEADER}\nred,3,1,1,1,1,1\nblue,1,1,1,1,2,1\n")
    loadout = read_loadout("mine.csv+2x0/1/1/1/1/1/2+ordinary+Odd die")
    assert len(loadout) == 6
    assert read_loadout(str(loadout)) == loadout
