"""A person's side of a game in the terminal: the dice, the menu of keeps, and what they type."""

import re
import shutil

from sim.base import parse, prose
from sim.base.errors import InputError
from sim.game.game import Game, room_to_keep
from sim.game.record import Move, Offer
from sim.rulebook.throws import Dice

HELP = """\
Type r2 to take keep 2 and roll on, or b2 to take it and bank.
A plain r or b takes keep 1. You can also name dice: 115 bank, 5 roll.
Type hint for advice, or quit to leave."""
OFFER_HELP = "Type t to take it over, or f for a fresh turn."

_PIPS = {
    1: ("     ", "  o  ", "     "),
    2: ("o    ", "     ", "    o"),
    3: ("o    ", "  o  ", "    o"),
    4: ("o   o", "     ", "o   o"),
    5: ("o   o", "  o  ", "o   o"),
    6: ("o   o", "o   o", "o   o"),
}
_DIE_WIDTH = 10


def drawn(dice: Dice) -> str:
    if len(dice) * _DIE_WIDTH + 2 > shutil.get_terminal_size().columns:
        return "  " + " ".join(f"[{face}]" for face in dice)
    edge = " ".join(["+-------+"] * len(dice))
    rows = [" ".join(f"| {_PIPS[face][row]} |" for face in dice) for row in range(3)]
    return "\n".join(f"  {line}" for line in (edge, *rows, edge))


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


def read_answer(text: str) -> str:
    """The action that was meant by an answer to an offer: "take" or "fresh"."""
    words = text.strip().lower()
    if words in ("t", "take", "y", "yes"):
        return "take"
    if words in ("f", "fresh", "n", "no"):
        return "fresh"
    raise InputError(f"{text.strip()!r} is no answer to an offer.\n" * bool(words) + OFFER_HELP)


def menu(game: Game) -> str:
    lines = [f"  {'keep':<13} {'total':>7}  roll on     bank"]
    for number, keep in enumerate(game.keeps(), 1):
        roll = f"r{number} ({prose.count(keep.left, 'die', 'dice')})"
        bank = f"b{number}{' (wins)' * game.wins_at_once(keep)}" if game.can_bank(keep) else "-"
        lines.append(
            f"  {prose.spell(keep.dice):<13} {game.total + keep.points:>7,}  {roll:<11} {bank}"
        )
    return "\n".join(lines)


def read_move(text: str, game: Game) -> Move:
    """The move that was meant. Whether it is legal is for the game to say."""
    words = text.strip().lower()
    if numbered := re.fullmatch(r"(?:([rb])(\d{0,3})|(r)oll|(b)ank)", words):
        number = int(numbered[2] or 1)
        if not 1 <= number <= len(game.keeps()):
            raise InputError(f"there is no keep {number}; choose from 1 to {len(game.keeps())}")
        return Move(game.keeps()[number - 1].dice, words[0] == "b")
    if named := re.fullmatch(r"(?:keep )?([\d ,]+?) *(?:and )?(r|roll|b|bank)", words):
        return Move(parse.faces(named[1]), named[2][0] == "b")
    if named := re.fullmatch(r"(roll|bank) ([\d ,]+)", words):
        return Move(parse.faces(named[2]), named[1] == "bank")
    if re.fullmatch(r"[\d ,]+", words):
        raise InputError(f"say what to do after keeping: {words} roll, or {words} bank")
    raise InputError(f"{text.strip()!r} is not a move.\n{HELP}" if words else HELP)
