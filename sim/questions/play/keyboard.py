"""A person's side of a game in the terminal: the dice, the menu of keeps, and what they type."""

import re
import shutil
import textwrap
from collections import Counter
from itertools import zip_longest

from sim.base import parse, prose
from sim.base.errors import InputError
from sim.game.game import Game
from sim.game.legal import room_to_keep
from sim.game.record import Move, Offer
from sim.rulebook import typed_dice
from sim.rulebook.dice import JOKER, Placed, in_short, same_kinds, spell
from sim.rulebook.loadouts import read_throw, without_file
from sim.rulebook.throws import Dice

HELP = """\
Type r2 to take keep 2 and roll on, or b2 to take it and bank.
A plain r or b takes keep 1. You can also name dice: 115 bank, 5 roll."""
THROW_HELP = "Type the faces of each throw, a farkle too: 1 1 5 2 3 3, or 115233."
RESULT_HELP = "Or type only how a turn ended: +600, or farkle. fix 3 +450 corrects turn 3."
LEFT_HELP = "+600/3 also says that 3 dice were left, for the next player to take over."
COMMAND_HELP = "At any time: hint, undo [N], redo [N], score, save [FILE], help or quit."
END_HELP = "Press Enter for the review, or type undo if that was a slip."
LOADOUT_HELP = """\
Loaded dice are shown in their loadout's order, with j for a joker.
To say which you keep, type x for the others: 1 x x x x x roll."""
OFFER_HELP = "Type t to take it over, or f for a fresh turn."

_PIPS = {
    JOKER: ("     ", "JOKER", "     "),
    1: ("     ", "  o  ", "     "),
    2: ("o    ", "     ", "    o"),
    3: ("o    ", "  o  ", "    o"),
    4: ("o   o", "     ", "o   o"),
    5: ("o   o", "  o  ", "o   o"),
    6: ("o   o", "o   o", "o   o"),
}
_DIE_WIDTH = 10
_MARKS = r"[\dxj ,]+"


def say(text: str) -> None:
    width = shutil.get_terminal_size().columns
    for line in prose.printable(text).split("\n"):
        # A path or a command stays whole, to be copied.
        wrapped = textwrap.fill(
            line, width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
        )
        print(wrapped, flush=True)


def listen(prompt: str) -> str:
    """Read a line of input. `EOFError` stands for every way in which there can be no more."""
    try:
        return input(prose.printable(prompt)).removeprefix("\N{BYTE ORDER MARK}").strip()
    except UnicodeDecodeError:
        return "\N{REPLACEMENT CHARACTER}"
    except (OSError, ValueError, RuntimeError):
        raise EOFError from None


def drawn(dice: Dice) -> str:
    """Dice drawn in text.

    Loaded dice stand in their places, over their names, with an x for each that is set aside.
    """
    faces: list[int | None] = list(dice)
    names = [""] * len(dice)
    if isinstance(dice, Placed):
        faces = [dice.by_place().get(place) for place in range(len(dice.loadout))]
        names = [without_file(die.name) for die in dice.loadout]
    if len(faces) * _DIE_WIDTH + 2 > shutil.get_terminal_size().columns:
        marks = zip(spell(dice).split(), names, strict=True)
        return "  " + " ".join(f"[{mark}] {name}".rstrip() for mark, name in marks)
    rows = zip_longest(*map(_picture, faces, names), fillvalue="")
    lines = (" ".join(cell.center(_DIE_WIDTH - 1) for cell in row) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)


def _picture(face: int | None, name: str) -> list[str]:
    if face is None:
        return ["", "", "x"]
    edge, label = "+-------+", textwrap.wrap(name, _DIE_WIDTH - 1)
    return [edge, *(f"| {row} |" for row in _PIPS[face]), edge, *label]


def reminders(game: Game, total: int, open_set: Dice) -> list[str]:
    """What a turn on this total has to mind, besides the dice."""
    rules, lines = game.rules, []
    if open_set:
        lines.append(f"  Open set: {prose.spell(open_set)}. More {open_set[0]}s can add to it.")
    if rules.exact_target:
        left = room_to_keep(rules, game.scores[game.player], total)
        lines.append(
            f"  Exactly {left:,} more hits {rules.target:,}."
            if left > 0
            else f"  On {total:,}, every keep goes past {rules.target:,}."
        )
    return lines


def offering(game: Game, offer: Offer) -> str:
    lines = [f"  On offer: {offer}.", *reminders(game, offer.total, ()), f"  {OFFER_HELP}"]
    return "\n".join(lines)


def read_throw_in_hand(text: str, game: Game) -> Dice:
    """Read a throw of real dice."""
    if not re.fullmatch(_MARKS, words := " ".join(text.lower().split())):
        problem = "is not a throw."
        if words.endswith(("b", "bank")):
            problem += " To change your last move, type undo."
        raise _not_understood(text, problem, THROW_HELP)
    if re.fullmatch(r"[\d,]+0", words) and not game.loadouts[game.player].kinds:
        raise InputError(f"no die shows a 0; for a turn that scored {words}, type +{words}")
    if (loadout := game.loadouts[game.player]).kinds:
        return typed_dice.real_loaded_throw(words, loadout, game._in_hand())
    return typed_dice.real_throw(words, game.dice_left)


def read_answer(text: str) -> str:
    """The action that was meant by an answer to an offer: "take" or "fresh"."""
    words = text.strip().lower()
    if words in ("t", "take", "y", "yes"):
        return "take"
    if words in ("f", "fresh", "n", "no"):
        return "fresh"
    raise _not_understood(text, "is no answer to an offer.", OFFER_HELP)


def _not_understood(text: str, problem: str, usage: str) -> InputError:
    """The error for what was typed. An empty line gets only the usage."""
    return InputError(f"{text.strip()!r} {problem}\n{usage}" if text.strip() else usage)


def menu(game: Game) -> str:
    header = "  set aside" if isinstance(game.showing, Placed) else ""
    width = 10 + len(str(len(game.keeps())))
    lines = [f"  {'keep':<13} {'total':>7}  {'roll on':<{width}} {'bank':<9}{header}".rstrip()]
    for number, keep in enumerate(game.keeps(), 1):
        roll = f"r{number} ({prose.count(keep.left, 'die', 'dice')})"
        bank = f"b{number}" if game.can_bank(keep) else "-"
        if game.wins_at_once(keep):
            bank += " (wins)"
        row = f"  {spell(keep.dice):<13} {game.total + keep.points:>7,}  {roll:<{width}} {bank:<9}"
        lines.append(f"{row}  {_names(keep.dice)}".rstrip())
    return "\n".join(lines)


def _names(dice: Dice) -> str:
    """The names of some loaded dice, in short: 2xweighted+odd."""
    if not isinstance(dice, Placed):
        return ""
    return in_short(Counter(dice.loadout[place].name for place in dice.by_place()).items())


def read_move(text: str, game: Game) -> Move:
    """Read the move that a person typed. Whether it is legal is for the game to say."""
    words = re.sub(r" *\(.*\)", "", text.strip().lower())  # a hint names its dice in brackets
    if numbered := re.fullmatch(r"(?:([rb])(\d{0,3})|(r)oll|(b)ank)", words):
        number = int(numbered[2] or 1)
        if not 1 <= number <= len(game.keeps()):
            raise InputError(f"there is no keep {number}; choose from 1 to {len(game.keeps())}")
        return Move(game.keeps()[number - 1].dice, words[0] == "b")
    if named := re.fullmatch(rf"(?:keep )?({_MARKS}?) *(?:and )?(r|roll|b|bank)", words):
        return _named_move(named[1], named[2][0] == "b", game)
    if named := re.fullmatch(rf"(roll|bank) ({_MARKS})", words):
        return _named_move(named[2], named[1] == "bank", game)
    if re.fullmatch(_MARKS, words):
        raise InputError(f"say what to do after keeping: {words} roll, or {words} bank")
    usage = f"{HELP}\n{LOADOUT_HELP}" if isinstance(game.showing, Placed) else HELP
    raise _not_understood(text, "is not a move.", usage)


def _named_move(marks: str, bank: bool, game: Game) -> Move:
    """The move that keeps the dice typed. Faces alone will do if it cannot matter which dice."""
    if not isinstance(game.showing, Placed):
        return Move(parse.faces(marks), bank)
    if "x" in marks:
        return Move(read_throw(marks, game.showing.loadout), bank)
    faces = (JOKER,) * marks.count("j") + parse.faces(marks.replace("j", ""))
    meant = [keep.dice for keep in game.keeps() if keep.dice == faces]
    if len(meant) > 1 and not bank:
        ways = " or ".join(f"{spell(dice)} roll" for dice in meant)
        raise InputError(f"it matters which dice you keep: type {ways}")
    return Move(meant[0] if meant else faces, bank)


def as_listed(move: Move, game: Game) -> Move:
    """A move as the menu has it, which lists only one of several dice that are alike."""
    if isinstance(move.keep, Placed):
        for dice, _, _ in game.keeps():
            if same_kinds(dice, move.keep):
                return Move(dice, move.bank)
    return move
