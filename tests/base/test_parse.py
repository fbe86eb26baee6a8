import pytest

from sim import InputError
from sim.base import parse, prose


@pytest.mark.parametrize(
    "text", ["1000000", "1_000_000", "1,000,000", "1 000 000", "1e6", "1M", "1m", "1000k", 1e6]
)
def test_a_million_as_people_type_it(text):
    assert parse.whole(text, "games", 1, 10**9) == 1_000_000


@pytest.mark.parametrize("text", ["1,00", "1,000_000", "2.5", "1.000", "lots", "", True, "1e999"])
def test_what_is_no_clear_whole_number_is_refused(text):
    with pytest.raises(InputError, match="games"):
        parse.whole(text, "games", 1, 10**9)


@pytest.mark.parametrize("dice", ["1 1 5", "115", "1,1,5", "5, 1, 1", [5, 1, 1]])
def test_dice_as_people_type_them(dice):
    assert parse.faces(dice) == (1, 1, 5)


def test_names_match_in_any_case_and_suggest_the_nearest():
    assert parse.choose("Kingdom_COME", ["kingdom-come"], "preset") == "kingdom-come"
    with pytest.raises(InputError, match="did you mean 'classic'"):
        parse.choose("clasic", ["quick", "classic"], "preset")


def test_control_characters_are_spelled_out():
    assert prose.printable("a\x1b[31m\u202eé") == "a\\x1b[31m\\u202eé"
