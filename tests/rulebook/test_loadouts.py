from pathlib import Path

import pytest

from sim import InputError
from sim.rulebook.loadouts import known_dice, read_dice_file, read_loadout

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


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\nred,3,1,1,1,1,1\n",
        f"\ufeff{HEADER},\r\nred,3,1,1,1,1,1,\r\n,,,,,,,\r\n",
        "sep=;\nName;1;2;3;4;5;6\nred;1,5;0,5;0,5;0,5;0,5;0,5\n",
        f"My dice\n\n,{HEADER}\n,red,3,1,1,1,1,1\n",
        "name\t1.0\t2.0\t3.0\t4.0\t5.0\t6.0\tjoker\nred\t3\t1\t1\t1\t1\t1\n",
        '6, 5, 4, 3, 2, 1, "name"\n1, 1, 1, 1, 1, 3, "red"\n',
    ],
)
def test_files_are_read_as_spreadsheets_save_them(text, write):
    assert weights(write("mine.csv", text) + ":Red") == [(3, 1, 1, 1, 1, 1, 0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "it has no dice"),
        ("name,1,2,3,4,5\nred,1,1,1,1,1", "lacks the column 6"),
        (f"{HEADER},jokr\nred,1,1,1,1,1,1,1", "did you mean 'joker'"),
        (f"{HEADER}\nred,1,1,,1,1,1", "'' of the die red is no number"),
        (f"{HEADER}\nred,1,5,1,1,1,1,1", "has 8 cells, not 7"),
        ("name,title,1,2,3,4,5,6,joker\nred,3,1,1,1,1,1,0", "has 8 cells, not 9"),
        (f"{HEADER}\nred,1,1,1,1,1,1\nRed,2,1,1,1,1,1", "given twice"),
        (f"{HEADER}\nred,1,1,1,1,1,1\nTotal,1,1,1,1,1,1", "is a sum"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(text, message, write):
    with pytest.raises(InputError, match=rf"mine\.csv: .*{message}"):
        read_dice_file(Path(write("mine.csv", text)))


def test_a_loadout_is_read_back_as_it_is_shown(write):
    write("mine.csv", f"{HEADER}\nred,3,1,1,1,1,1\nblue,1,1,1,1,2,1\n")
    loadout = read_loadout("mine.csv+2x0/1/1/1/1/1/2+ordinary+Odd die")
    assert len(loadout) == 6
    assert read_loadout(str(loadout)) == loadout
