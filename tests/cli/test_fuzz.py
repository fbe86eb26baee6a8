"""Whatever is typed or saved gives a value or an `InputError`, and never another error."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

import sim
from sim import InputError
from sim.cli import arguments
from sim.questions.compare.rule_sets import rule_sets
from sim.questions.play import keyboard
from sim.roster.naming import Resolver
from sim.rulebook import typed_dice
from sim.rulebook.dice_file import read_dice_file
from sim.rulebook.loadouts import is_dice_file, read_loadout

ROUNDS, SEED = 200, 1
ODD_PIECES = [
    *",;:@#+-*/=.%\"'()[]\\~ \t\n\r\0\x1bxjo019",
    *"²½٣é\N{FULLWIDTH DIGIT FIVE}\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}\ufeff\udcff",
    *("..", "1e99", "1e-99", "nan", "inf", "-1", "1,000", "1.000"),
    *(".csv", ".py", ".npz", "name", "joker", "die", "roll", "bank"),
    "9" * 30,
    "9" * 5000,
    "a" * 300,
]
DICE_FILE = 'name,title,1,2,3,4,5,6,joker,note\nred,"Red, old",3,1,1,1,1,1,0,x\n#1,,1,1,1,1,1,1,1\n'


def dice_file(text):
    Path("typed.csv").write_bytes(text.encode(errors="surrogateescape"))
    return read_dice_file(Path("typed.csv"))


def loadout(text):
    return is_dice_file(text), str(read_loadout(text).filled(6))


def move(text):
    for own in None, "weighted+devils-head":
        game = sim.Game(first=0, loadouts=[own, None], dice=lambda dice: "115234")
        with suppress(InputError):
            keyboard.read_throw_in_hand(text, game)
        with suppress(InputError):
            typed_dice.throw(text, game.rules, own)
        with suppress(InputError):
            typed_dice.places_left(text, game.rules, typed_dice.loadout(own, game.rules))
        game.throw()
        with suppress(InputError):
            game.play(keyboard.read_move(text, game))


def varied(text):
    return rule_sets("quick", text, None)


def command_line(text):
    with suppress(SystemExit):  # after --help
        arguments.read(text.split(" "))


SAMPLES = {
    dice_file: [DICE_FILE, "Die;Side 1;2;3;4;5;6;weights\nred;1,5;1/2;1;1;1;1;3/1/2/2/2/2\n"],
    loadout: ["2xweighted+odd", "3/1/1.5/1/1/1/0", "mine.csv:red+1xmine.csv", "~/a.tsv"],
    Resolver().bots: [
        "threshold:200..400..100@2xodd",
        "threshold:bank_at=300#2",
        "expected-value:2@mine.csv:red",
        "bots/a.py:mine:1,b=2",
    ],
    move: ["r2", "keep 1 1 5 and bank", "1 x x x x x roll", "bank 1j", "1j5234", "oxoxoo"],
    varied: ["target=500..900..200", "hot_dice=forced"],
    command_line: ["play --people A,B --set a=1 b=2", "sweep --players 2 3 casual --out=x"],
}


def mangled(text, draw):
    pieces = re.findall(r"\w+|\W", text)
    for _ in range(draw.randint(1, 4)):
        start = draw.randint(0, len(pieces))
        added = draw.choices(draw.choice([ODD_PIECES, pieces or [""]]), k=draw.randint(0, 2))
        pieces[start : start + draw.randint(0, 2)] = added
    return "".join(pieces)


@pytest.mark.parametrize("read", SAMPLES, ids=lambda read: read.__name__)
def test_mangled_input_gives_a_value_or_an_input_error(read, write):
    write("mine.csv", DICE_FILE)
    draw, crashes = random.Random(SEED), {}
    for _ in range(ROUNDS):
        text = mangled(draw.choice(SAMPLES[read]), draw)
        try:
            read(text)
        except InputError:
            continue
        except Exception as error:
            crashes.setdefault(repr(error)[:45], text[:200])
    assert not crashes
