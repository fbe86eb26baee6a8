import random
import re

import pytest

from sim import Rules
from sim.rulebook.keys import ALIKE_KEYS, COMBINATION_KEYS
from sim.rulebook.presets import PRESETS
from sim.rulebook.scoring import scorer
from sim.rulebook.words import score_sheet


@pytest.mark.parametrize(
    ("keys", "title", "points"),
    [
        ({"six_of_a_kind": 1300}, "Six of a kind", "1,300, but 1s 2,000"),
        ({"four_of_a_kind": 1000}, "Four of a kind", "1,000, but 1s 1,100"),
        ({"three_of_a_kind": [200] * 6}, "Three of a kind", "200, but 1s 300"),
        ({"five_of_a_kind": 2000, "four_twos_wipe": True}, "Five of a kind", "2,000, but not 2s"),
        ({"six_of_a_kind": 3000, "six_of_a_kind_wins": True}, "Six of a kind", None),
        ({"two_triples": 1500}, "Two triples", "1,500, or its parts if more"),
        ({"two_triples": 2500}, "Two triples", "2,500"),
        ({"two_triples": 100}, "Two triples", None),
        ({"full_house": 600}, "A full house", "600, or its parts if more"),
        ({"straight": 500, "high_straight": 750}, "1-2-3-4-5-6", "850"),
    ],
)
def test_the_sheet_says_what_the_dice_are_worth(keys, title, points):
    assert dict(score_sheet(Rules(**keys))).get(title) == points


@pytest.mark.parametrize("seed", range(8))
def test_the_sheet_of_dice_alike_agrees_with_the_scorer(seed):
    draw = random.Random(seed)
    keys = {key: draw.randrange(50, 2500, 50) for key in COMBINATION_KEYS}
    rules = Rules(**keys | {"three_of_a_kind": [draw.randrange(50, 900, 50) for _ in range(6)]})
    sheet = dict(score_sheet(rules))
    for size, key in ALIKE_KEYS.items():
        line = sheet[key.replace("_", " ").capitalize()].replace(",", "")
        by_face = dict(re.findall(r"(\d)s (\d+)", line))
        for face in "123456":
            said = int(by_face.get(face) or line.split()[0])
            assert said == keep_points(rules, face * size)


def keep_points(rules, dice):
    return next(k.points for k in scorer(rules).read(dice).keeps if len(k.dice) == len(dice))


@pytest.mark.parametrize(
    ("keys", "note"),
    [
        ({"dice": 5, "straight": 3000}, "straight has no effect: it needs 6 dice"),
        ({"dice": 3, "four_twos_wipe": True}, "four_twos_wipe has no effect: it needs 4 dice"),
        ({"lowest_score": -500}, "lowest_score has no effect: only farkle_penalty"),
        ({"six_of_a_kind": 3000, "six_of_a_kind_wins": True}, "win or wipe before"),
        ({"six_of_a_kind": 300}, "always score more as smaller combinations"),
        ({"three_of_a_kind": 0, "four_of_a_kind": "double"}, "multiplies three_of_a_kind"),
        ({"entry": 300, "min_bank": 350}, "entry has no effect: min_bank already"),
        ({"min_bank": 50}, "min_bank has no effect: every keep"),
    ],
)
def test_a_key_that_can_do_nothing_gets_one_note_however_it_is_set(keys, note, write, caplog):
    file = write("house.toml", "".join(f"{k} = {v!r}\n".lower() for k, v in keys.items()))
    for make in lambda: Rules(**keys), lambda: Rules.load(**keys), lambda: Rules.load(file):
        caplog.clear()
        rules = make()
        Rules.load(rules, target=500).with_dice(((0, 2, 1, 1, 1, 1, 1),) * rules.dice)
        assert len(caplog.messages) == 1
        assert note in caplog.text


@pytest.mark.parametrize("preset", PRESETS)
def test_keys_that_the_user_did_not_set_or_turned_off_get_no_note(preset, write, caplog):
    Rules.load(write("house.toml", f'base = "{preset}"\ndice = 5\nstraight = 0'))
    Rules(**Rules.load(preset, dice=5).to_dict())
    Rules(**PRESETS[preset].keys)
    assert not caplog.text
