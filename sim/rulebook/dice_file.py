"""Files of dice, as people type them and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sim.base import parse
from sim.base.errors import InputError
from sim.base.progress import notice
from sim.rulebook.dice import Die, Kind, read_weights
from sim.rulebook.rules_file import CODE_PAGES, Text, read_text

SUFFIXES = ".csv", ".tsv", ".txt"

_FACES = "1", "2", "3", "4", "5", "6"
_FACE_WORDS = "ones?", "twos?", "threes?", "fours?", "fives?", "six(?:es)?"
_NAME_HEADINGS = "name", "diename", "dicename", "die", "dice", "title", "label", "type", "id"
"""The names of the dice stand under the first of these that a file has."""
_DERIVED_HEADINGS = "", "id", "no", "total", "sum", "weights", "scoresalone"
"""Numbers under these say nothing new about a die, so they are left out without a note."""
_SUMMARY = re.compile(
    r"(grand|sub|overall|column)?(totals?|sums?|averages?|avg|mean|median|minimum|maximum)"
    r"|totalgénéral|moyenne|somme|(gesamt)?summe|gesamt(ergebnis)?|mittelwert|celkem|průměr|suma"
)
_NUMBER_CELL = re.compile(r'[,;\t] *"?\.?\d')


class Listed(NamedTuple):
    """A die in a file of dice."""

    die: Die
    title: str


def read_dice_file(path: Path) -> list[Listed]:
    """The dice in a table with a column of names, one for each face, and perhaps others."""
    content = read_text(path)
    try:
        return list(_dice_in(content, path))
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def die_named(name: str, listed: Sequence[Listed]) -> Die:
    """The die with this name or title. An exact match beats a loose one, and a name a title."""
    for form in _exact, loosely:
        by_name = {each.die for each in listed if form(each.die.name) == form(name)}
        found = by_name or {each.die for each in listed if form(each.title) == form(name)}
        if len(found) > 1:
            names = " or ".join(sorted(repr(die.name) for die in found))
            raise InputError(f"the die {name!r} could be {names}; type one of those")
        if found:
            return found.pop()
    # A short file seldom shows its code page, so a name may have been read with other accents.
    misread = {each.die for each in listed if _as_saved(each.die.name) & _as_saved(name)}
    if len(misread) == 1:
        return misread.pop()
    hint = parse.suggestion(name, [each.die.name for each in listed])
    raise InputError(f"unknown die {name!r}; {hint}")


def loosely(name: str) -> str:
    """A name without its case, its punctuation or the word "die". Numbers stay apart: 1.5, 15."""
    plain = re.sub(r"['\N{RIGHT SINGLE QUOTATION MARK}]", "", _exact(name))
    # Letters, numbers, and the marks that are the vowels of many scripts.
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    words = [word for word in spaced.split() if word not in ("die", "dice")] or spaced.split()
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


def _as_saved(name: str) -> set[bytes]:
    """The bytes of a name in each code page that has its letters."""
    saved = (name.encode(page, "ignore") for page in CODE_PAGES)
    return {each for each in saved if len(each) == len(name)}


def _exact(name: str) -> str:
    return parse.plain(name).strip().casefold()


@lru_cache(maxsize=32)  # so that a file has its notes once, however many of its dice are named
def _dice_in(content: Text, path: Path) -> tuple[Listed, ...]:
    lines = content.text.split("\n")
    start, delimiter, header = _header(lines)
    columns = _columns(header)
    body = "\n".join(line for line in lines[start + 1 :] if not _is_comment(line))
    rows = [row for row in _rows(body, delimiter) if any(row) and row != header]
    listed = tuple(_listed(row, header, columns) for row in rows)
    _require_distinct_dice(listed)

    for line in lines[start + 1 :]:
        if _is_comment(line) and _has_weights(line):
            notice(f"{path}: {line.strip()!r} is a comment; to make it a die, quote its name")
    for place, heading in enumerate(header):
        has_numbers = any(_is_number(row[place]) for row in rows if place < len(row))
        is_known = place in columns.values() or loosely(heading) in _DERIVED_HEADINGS
        if has_numbers and not is_known:
            notice(f"{path}: the column {heading!r} is left out, as it is no face or joker")
    unsure = [die.name for die, _ in listed if not die.name.isascii()]
    if unsure and not content.encoding.startswith("utf"):
        notice(
            f"{path} was read as {content.encoding}, so {unsure[0]!r} may be misspelt; save it as "
            "CSV UTF-8"
        )
    return listed


def _rows(text: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _is_comment(line: str) -> bool:
    """Whether a line starts with a # that is not the number of a die, as in `#1 red,3,1,...`."""
    if re.match(r"\s*#\d", line):
        return not _has_weights(line)
    return line.lstrip().startswith("#")


def _has_weights(line: str) -> bool:
    return len(_NUMBER_CELL.findall(line)) >= len(_FACES)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\.?\d[\d.,/ ]*%?", cell))


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The place, the delimiter and the cells of the first line that heads all six faces."""
    nearest: set[str] = set()
    for place, line in enumerate(lines):
        delimiter = max(",;\t", key=line.count)
        for cells in _rows(line, delimiter):
            if _is_comment(line) and cells[0] != "#":
                continue
            faces = set(_FACES).intersection(map(_face, cells))
            if faces and _could_head(cells):
                if len(faces) == len(_FACES):
                    return place, delimiter, cells
                nearest = max(nearest, faces, key=len)
    missing = min(set(_FACES) - nearest)
    problem = f"its header lacks the column {missing}" if nearest else "it has no header"
    raise InputError(f"{problem}; write name,1,2,3,4,5,6, and then a line for each die")


def _could_head(cells: list[str]) -> bool:
    """Whether a line with faces in it is a header, and not a die such as `red,1,2,3,4,5,6`."""
    words = [loosely(cell) for cell in cells if cell and not _is_number(cell)]
    has_numbers = any(map(_is_number, cells))
    return not (has_numbers and words) or any(word in _NAME_HEADINGS for word in words)


def _face(heading: str) -> str | None:
    """The face that a column is for, as in 1, 1.0, Side 1, P(1), Ones or Joker."""
    text = heading.casefold().replace("_", " ")
    if re.search(r"\b(jokers?|wilds?)\b|^j$", text):
        return "joker"
    for face, word in zip(_FACES, _FACE_WORDS, strict=True):
        text = re.sub(rf"\b{word}\b", face, text)
    found = re.fullmatch(r"\D*(\d)(?:[.,]0+)?\D*", text)
    return found[1] if found else None


def _columns(header: list[str]) -> dict[str, int]:
    """The place of each column that is read: name, title, weights, the faces and the joker."""
    columns: dict[str, int] = {}
    for place, heading in enumerate(header):
        face, word = _face(heading), loosely(heading)
        if face not in (None, *_FACES, "joker"):
            raise InputError(f"a die has no face {heading!r}; a seventh is headed joker")
        if face is None and parse.nearest(heading, ["joker"]):
            raise InputError(f"unknown column {heading!r}; did you mean 'joker'?")
        column = face or word
        if column in columns and (face or word in ("name", "title")):
            raise InputError(f"the column {column} is given twice")
        columns.setdefault(column, place)
    names = [columns[word] for word in _NAME_HEADINGS if word in columns]
    others = [place for place, heading in enumerate(header) if not _face(heading)]
    if not others:
        raise InputError("its header lacks the column name; write name,1,2,3,4,5,6")
    read = {key: columns[key] for key in ("title", "weights", *_FACES, "joker") if key in columns}
    return read | {"name": (names or others)[0]}


def _listed(row: list[str], header: list[str], columns: dict[str, int]) -> Listed:
    cells = {key: row[place] if place < len(row) else "" for key, place in columns.items()}
    # Our own files put an apostrophe before a name that a spreadsheet would take for a formula.
    name, title = (re.sub(r"^'(?=[-=.\d])", "", cells.get(key, "")) for key in ("name", "title"))
    if any(_has_weights(line) for cell in row for line in cell.split("\n")[1:]):
        raise InputError(f"a quote is not closed in the line that starts with {row[0][:20]!r}")
    if _has_moved(row, header, columns):
        raise InputError(f"the line for {name} has {len(row)} cells, not {_width(header)}")
    if not loosely(name) or re.search(r"[+@\n]", name):
        line = ",".join(row)
        raise InputError(f"in the line {line!r}, the name needs a letter or a digit, and no + or @")
    kind = read_weights([*(cells[face] for face in _FACES), cells.get("joker") or "0"], name)
    if cells.get("weights", "").count("/") >= 5:
        kind = _unrounded(kind, read_weights(cells["weights"].split("/"), name), name)
    return Listed(Die(name, kind), title or name)


def _width(header: list[str]) -> int:
    """The number of columns up to the last that has a heading."""
    return max(place + 1 for place, heading in enumerate(header) if heading)


def _has_moved(row: list[str], header: list[str], columns: dict[str, int]) -> bool:
    """Whether a line has cells too many or too few for its weights to be under their faces."""
    if any(map(_is_number, row[_width(header) :])) or any(row[len(header) :]):
        return True
    # A short line may leave out the joker or a note. If it left out a title, a weight is there.
    before = [place for place in range(columns["1"]) if place != columns["name"]]
    is_short = len(row) < _width(header)
    return is_short and any(_is_number(row[place]) for place in before[-1:] if place < len(row))


def _unrounded(by_faces: Kind, exact: Kind, name: str) -> Kind:
    """The exact weights of a die in our own dice.csv, if its rounded faces agree with them."""
    for rounded, weight in zip(by_faces, exact, strict=True):
        if not math.isclose(rounded / sum(by_faces), weight / sum(exact), abs_tol=1e-6):
            raise InputError(
                f"the column weights and the faces differ for the die {name}; change both, or "
                "take that column out"
            )
    return exact


def _require_distinct_dice(listed: Sequence[Listed]) -> None:
    """Refuse a file with no dice, a name that could mean two dice, or a line that sums up others.

    The same line twice is allowed: it is two of one die.
    """
    if not listed:
        raise InputError("it has no dice")
    dice = dict.fromkeys(each.die for each in listed)
    times = Counter(_exact(die.name) for die in dice)
    for die in dice:
        if times[_exact(die.name)] > 1:
            raise InputError(f"the die {die.name} is given twice")
        # In BOT@FILE:red#2, the #2 numbers the bot.
        if (numbered := re.fullmatch(r"(.*\S)#\d+", die.name)) and _exact(numbered[1]) in times:
            raise InputError(f"the die {die.name} needs a space before its #, or another name")
        if len(dice) > 1 and _SUMMARY.fullmatch(re.sub(r"[\W_]", "", _exact(die.name))):
            raise InputError(
                f"the line {die.name} is a summary, not a die; take it out, or if it is a die, "
                f"call it '{die.name} die'"
            )
