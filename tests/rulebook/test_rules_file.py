import pytest

from sim import InputError, Rules
from sim.rulebook.rules_file import read_setting

CLEAN = 'base = "zilch"\ntarget = 5000\nfinal_round = true\n'
TYPED = '# règles\nBase =\xa0\u201cZILCH\u201d\n\nTarget = "5,000"  # short\nfinal-round = "True"'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [CLEAN, TYPED])
def test_a_file_as_any_editor_saves_it(tmp_path, text, line_end, encoding):
    path = tmp_path / "nos règles.toml"
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    assert Rules.load(path) == Rules.load("zilch", target=5000, final_round=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("target = 1\ntarget = 2\n", "line 2.*target.*given twice"),
        ("min_bank = 1\nMin-Bank = 2", "min_bank is given twice"),
        ("target = 10.000", "target is ambiguous"),
        ("target = 10,000", "line 1.*target.*not valid TOML"),
        ("target = 10\N{SUPERSCRIPT FOUR}", "line 1.*not valid TOML"),
        ('target = "5\N{CIRCLED DIGIT ZERO}"', "must be a whole number"),
        ("four_of_a_kind = +1000", r"\+1000 reads as a bonus"),
        ('full_house = "+250"', r"\+250 reads as a bonus"),
        ("five_of_a_kind = [1, +2, 3, 4, 5, 6]", r"\+2 reads as a bonus"),
        ("entri = 500", "'entri'.*'entry'"),
        ("[rules]\ntarget = 500", r"\[rules\] is a section"),
        ('base = "zlich"', "'zlich'.*'zilch'"),
        ("", "is empty"),
        ("dice = 9", "dice must be"),
        ("#" * 200_000, "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_by_file_key_and_cause(write, text, message):
    with pytest.raises(InputError, match=f"house.toml.*{message}"):
        Rules.load(write("house.toml", text))


@pytest.mark.parametrize(
    "content",
    [
        b"dice=5",
        b"dice = +5",
        b"# d\xe9s\ndice = 5",
        b"# \x81\ndice = 5",
        b"dice = 5 # \xbd \xd7 \xa3",
        "dice=5".encode("utf-16-le"),
        "dice=5".encode("utf-32"),
        "dice=\N{FULLWIDTH DIGIT FIVE}".encode(),
        "# ─── ♥♥ !$%^&*<>\ndice=5".encode(),
    ],
)
def test_a_file_too_short_to_show_its_encoding(tmp_path, content):
    (tmp_path / "house.toml").write_bytes(content)
    assert Rules.load(tmp_path / "house.toml") == Rules(dice=5)


def test_a_missing_file_is_not_taken_for_a_preset():
    with pytest.raises(InputError, match=r"cannot read nowhere\.toml"):
        Rules.load("nowhere.toml")


def test_a_name_too_long_for_a_file_is_an_unknown_preset():
    with pytest.raises(InputError, match="unknown preset"):
        Rules.load("a" * 300)


def test_settings_take_toml_or_a_bare_word():
    assert read_setting("hot_dice=forced") == ("hot_dice", "forced")
    assert read_setting("three_of_a_kind=[1,2]") == ("three_of_a_kind", [1, 2])
