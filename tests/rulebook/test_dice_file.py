from pathlib import Path

import pytest

import sim
from sim import InputError
from sim.roster import specs
from sim.rulebook.dice_file import read_dice_file
from sim.rulebook.loadouts import known_dice, read_loadout
from tests.rulebook.test_loadouts import HEADER, weights


def with_names(*names, header=HEADER):
    """A file whose first die has a weight of 2 on its 1, the second 3, and so on."""
    return header + "".join(f"\n{name},{n},1,1,1,1,1" for n, name in enumerate(names, 2))


def place_of(typed):
    return weights(typed)[0][0] - 2


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\nred,3,1,1,1,1,1\n",
        f"\ufeff{HEADER},\r\nred,3,1,1,1,1,1,\r\n,,,,,,,\r\n",
        "sep=;\nName;1;2;3;4;5;6\nred;1,5;0,5;0,5;0,5;0,5;0,5\n",
        f"My dice\n\n,{HEADER}\n,red,3,1,1,1,1,1\n",
        "name\t1.0\t2.0\t3.0\t4.0\t5.0\t6.0\tjoker\nred\t3\t1\t1\t1\t1\t1\n",
        '6, 5, 4, 3, 2, 1, "name"\n1, 1, 1, 1, 1, 3, "red"\n',
        "Die,Side 1,Side 2,Side 3,Side 4,Side 5,Side 6\nred,3,1,1,1,1,1\n",
        "Die name" + "".join(f",Prob of {n}" for n in range(1, 7)) + "\nred,3/8" + ",1/8" * 5,
        "Würfel;P(1);P(2);P(3);P(4);P(5);P(6);Wild\nred;37,5%" + ";12,5%" * 5 + ";0%",
        "Dice,Ones,Twos,Threes,Fours,Fives,Sixes\nred,3,1,1,1,1,1\n",
        ",1,2,3,4,5,6\nred,3,1,1,1,1,1\n",
        f"#,{HEADER}\n1,red,3,1,1,1,1,1\n",
        f'{HEADER},Notes\nred,3,1,1,1,1,1,"chipped, and\nvery old"\n',
        f"{HEADER},Notes\nred,3,1,1,1,1,1\n",
        f'# {HEADER}\n{HEADER}\n# from a shop, "the best\n{HEADER}\nred,3,1,1,1,1,1\n',
    ],
)
def test_files_are_read_as_spreadsheets_save_them(text, write, caplog):
    assert weights(write("mine.csv", text)) == weights("mine.csv:Red") == [(3, 1, 1, 1, 1, 1, 0)]
    assert not caplog.text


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
        (f"{HEADER}\nred,1,1,1,1,1,1\nTotal,1,1,1,1,1,1", "is a summary"),
        (f"{HEADER}\nred,1,1,1,1,1,1\nGrand Total,1,1,1,1,1,1", "Grand Total is a summary"),
        (f"{HEADER}\nAverage:,1,1,1,1,1,1\nred,1,1,1,1,1,1", "Average: is a summary"),
        ("red,1,2,3,4,5,6\nblue,1,1,1,1,1,1", "has no header"),
        (f"{HEADER},7\nred,1,1,1,1,1,1,1", "no face '7'"),
        (f"{HEADER},\nred,1,5,1,1,1,1,1", "has 8 cells, not 7"),
        (f"{HEADER},Side 1\nred,1,1,1,1,1,1,1", "column 1 is given twice"),
        (f'{HEADER},note\nred,1,1,1,1,1,1,"big\nblue,1,1,1,1,1,1', "a quote is not closed"),
        (f"{HEADER},weights\nred,1,1,1,1,1,1,2/1/1/1/1/1", "weights and the faces differ"),
        (f"{HEADER}\nred,1,1,1,1,1,1\nred#2,2,1,1,1,1,1", "needs a space before its #"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(text, message, write):
    with pytest.raises(InputError, match=rf"mine\.csv: .*{message}"):
        read_dice_file(Path(write("mine.csv", text)))


@pytest.mark.parametrize("name", ["mine.tsv", "MINE.TXT"])
def test_files_with_tabs_have_their_own_endings(name, write):
    write(name, with_names("red", "blue").replace(",", "\t"))
    assert place_of(f"{name}:blue") == 1
    assert list(sim.dice(name).dice["name"]) == ["red", "blue"]


def test_a_name_beats_a_title_that_is_only_like_it(write):
    dice = "lucky,Old bone", "lucky2,Lucky die", "a,Twin", "b,Twin"
    write("mine.csv", with_names(*dice, header="name,title,1,2,3,4,5,6"))
    typed = "lucky", "old-bone", "Lucky die", "lucky2"
    assert [place_of(f"mine.csv:{name}") for name in typed] == [0, 0, 1, 1]
    with pytest.raises(InputError, match="could be 'a' or 'b'"):
        read_loadout("mine.csv:twin")


@pytest.mark.parametrize("names", [("काला", "कील"), ("d1.5", "d15"), ("d²", "d2")])
def test_names_that_differ_are_two_dice(names, write):
    write("both.csv", with_names(*names))
    assert [place_of(f"both.csv:{name}") for name in names] == [0, 1]
    with pytest.raises(InputError, match="unknown die"):
        read_loadout(write("one.csv", with_names(names[0])) + f":{names[1]}")


def test_a_numbered_die_is_no_comment_and_a_die_that_is_one_gets_a_note(write, caplog):
    write("mine.csv", with_names("#1 red", "red", "red #2", "#old", '"#new"'))
    names = ["#1 red", "red", "red #2", "#new"]
    assert list(sim.dice("mine.csv").dice["name"]) == names
    assert "'#old,5,1,1,1,1,1' is a comment" in caplog.text
    loadouts = [specs.parse(f"threshold@mine.csv:{name}").loadout for name in names]
    assert list(map(place_of, loadouts)) == [0, 1, 2, 4]


def test_a_column_of_numbers_is_left_out_with_one_note(write, caplog):
    write("mine.csv", f"{HEADER},owned\nred,3,1,1,1,1,1,2")
    assert weights("mine.csv:red+mine.csv:red") == [(3, 1, 1, 1, 1, 1, 0)] * 2
    assert caplog.text.count("the column 'owned' is left out") == 1


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("černá", "cp1250"),
        ("żółta", "cp1250"),
        ("Würfel", "cp1252"),
        ("dé", "cp1252"),
        ("rød™ №7", "utf-8"),
        ("crème", "utf-8"),
        ("černá", "utf-8"),
        ("crème", "utf-8-sig"),
        ("★ red", "utf-8-sig"),
        ("счастливая", "cp1251"),
        ("红色", "utf-16"),
        ("černá", "utf-16-le"),
    ],
)
def test_names_keep_their_letters(name, encoding, tmp_path, caplog):
    (tmp_path / "mine.csv").write_text(with_names(name), encoding)
    assert [die.name for die, _ in read_dice_file(tmp_path / "mine.csv")] == [name]
    assert ("may be misspelt" in caplog.text) == encoding.startswith("cp")


@pytest.mark.parametrize("name", ["crème", "niño", "rød", "coração"])
def test_a_western_name_finds_its_die_however_it_was_read(name, tmp_path):
    (tmp_path / "mine.csv").write_text(with_names("red", name), "cp1252")
    (die,) = read_loadout(f"{tmp_path}/mine.csv:{name}")
    assert die.weights[0] == 3


@pytest.mark.parametrize(("name", "encoding"), [("crème", "cp1252"), ("кость", "cp1251")])
def test_a_name_that_fits_two_code_pages_keeps_its_weights_and_gets_a_note(
    name, encoding, tmp_path, caplog
):
    (tmp_path / "mine.csv").write_text(with_names(name), encoding)
    ((die, _),) = read_dice_file(tmp_path / "mine.csv")
    assert die.name in (name, name.encode(encoding).decode("cp1250"))
    assert die.weights == (2, 1, 1, 1, 1, 1, 0)
    assert f"{die.name!r} may be misspelt; save it as CSV UTF-8" in caplog.text


@pytest.mark.usefixtures("unrendered")
def test_our_own_tables_of_dice_are_read_back_exactly(write, caplog):
    write("mine.csv", with_names("-red", "12"))
    sim.dice(out="known")
    assert read_dice_file(Path("known/dice.csv")) == known_dice()
    sim.dice("mine.csv", out="own")
    assert read_dice_file(Path("own/dice.csv")) == read_dice_file(Path("mine.csv"))
    loadout = "2xtengris+mine.csv:12+1/2/3/4/5/7"
    sim.dice(loadout, out="loadout")
    assert weights("loadout/dice.csv")[:4] == weights(loadout)
    assert not caplog.text
