"""The syntax of a bot's name: [FILE.py:]NAME[:ARG,...][~SLIP][@LOADOUT].

An argument may be a range, and so may the slip, which is held as a last argument.
"""

import itertools
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from sim.base.errors import InputError
from sim.base.limits import MAX_BOTS
from sim.base.parse import number
from sim.bot.kinds import SLIP

_FILE = re.compile(r"(.*?\.(?:py|npz))(?::(.*))?", re.IGNORECASE | re.DOTALL)
_FILE_WITH_DICE = re.compile(r"(.*?\.(?:py|npz))(?:~[^@/\\]*)?@", re.IGNORECASE | re.DOTALL)
_SLIP = re.compile(r"(.*)~\s*([-+]?[\d.,]+(?:[eE]-?\d+)?%?|)", re.DOTALL)


class Range(NamedTuple):
    """The values FIRST..LAST..STEP of an argument. A search needs no step."""

    low: Decimal
    high: Decimal
    step: Decimal | None


class Argument(NamedTuple):
    name: str | None
    text: str
    span: Range | None

    def __str__(self) -> str:
        return f"{self.name}={self.text}" if self.name else self.text


class Spec(NamedTuple):
    """A bot's name as it was typed, and its parts."""

    text: str
    file: str | None
    name: str
    """The bot's name, or empty for all the bots in a file."""
    arguments: tuple[Argument, ...]
    loadout: str | None = None

    def label(self, arguments: tuple[Argument, ...]) -> str:
        own = ",".join(str(each) for each in arguments if each.name != SLIP)
        bot = ":".join(filter(None, [self.file, self.name, own]))
        bot += "".join(SLIP + each.text for each in arguments if each.name == SLIP)
        return bot if self.loadout is None else f"{bot}@{self.loadout}"

    def size(self) -> int:
        """The number of bots that the ranges in the name stand for."""
        return math.prod(_size(each.span, self.text) for each in self.arguments)

    def settings(self) -> Iterator[tuple[Argument, ...]]:
        """The arguments with their ranges spelled out, in every combination."""
        if self.size() > MAX_BOTS:
            raise InputError(
                f"{self.text} stands for {self.size():,} bots, and the limit is {MAX_BOTS:,}"
            )
        sizes = [_size(each.span, self.text) for each in self.arguments]
        return itertools.product(*map(_values, self.arguments, sizes))


def parse(text: str, *, with_loadout: bool = True) -> Spec:
    # A last #2 numbers a repeated bot. In "@dice.csv:red #2" it is part of a die's name.
    bare = re.sub(r"(?<![\s:])#\d+$", "", text.strip())
    bare, loadout = _without_loadout(bare) if with_loadout else (bare, None)
    slips = []
    if slipping := _SLIP.fullmatch(bare):
        bare, slips = slipping[1].rstrip(), [_argument(slipping[2], text)._replace(name=SLIP)]
    in_file = _FILE.fullmatch(bare)
    file, rest = (in_file[1], in_file[2] or "") if in_file else (None, bare)
    name, colon, arguments = rest.partition(":")
    if colon and not name:
        raise InputError(f"{text} has arguments but no bot's name before them")
    if re.search(r"\d,0\d\d(?!\d)", arguments):
        raise _separator_hint(text)
    parts = [part.strip() for part in arguments.split(",")] if colon else []
    return Spec(text, file, name.strip(), (*(_argument(p, text) for p in parts), *slips), loadout)


def of_range(text: str) -> Spec:
    """A range by itself, as the one argument of no bot."""
    return Spec(text, None, "", (_argument(text, text),))


def _without_loadout(text: str) -> tuple[str, str | None]:
    """Split NAME@LOADOUT at the first @ that is not in the name of the bot's file."""
    in_file = _FILE.fullmatch(text) or _FILE_WITH_DICE.match(text)
    start = in_file.end(1) if in_file else 0
    name, at, loadout = text[start:].partition("@")
    if not at:
        return text, None
    return text[:start] + name, loadout.strip()


def check_commas(spec: Spec, parameters: int) -> None:
    """Refuse arguments that look like one number with a thousands separator."""
    own = [each for each in spec.arguments if each.name != SLIP]
    for before, after in itertools.pairwise(own):
        grouped = not after.name and re.fullmatch(r"\d{3}(\.\..*)?", after.text)
        if grouped and (before.name or len(own) > parameters):
            raise _separator_hint(spec.text)
        if before.name and not after.name:
            raise InputError(
                f"in {spec.text}, {after.text} needs a name, as it follows a named one"
            )


def _separator_hint(text: str) -> InputError:
    joined = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    return InputError(f"in {text} a comma separates arguments; did you mean {joined}?")


def _argument(part: str, whole: str) -> Argument:
    name, equals, text = (piece.strip() for piece in part.rpartition("="))
    if not text or (equals and not name):
        raise InputError(f"{whole} has an empty argument")
    ends = [number(piece) for piece in text.split("..")]
    if len(ends) == 1 or not re.search(r"\d\.\.|\.\.\d", text):
        return Argument(name or None, text, None)
    if re.search(r"\d\.000\b", text):
        raise InputError(f"the range {text} is ambiguous: a dot could mark decimals or thousands")
    low, high, step = [*ends, None][:3]
    if low is None or high is None or None in ends or len(ends) > 3:
        raise InputError(f"{text} in {whole} is not a range; write FIRST..LAST..STEP")
    if high < low or (step is not None and step <= 0):
        raise InputError(f"the range {text} must rise, by a step above 0")
    return Argument(name or None, text, Range(low, high, step))


def _size(span: Range | None, whole: str) -> int:
    if span is None:
        return 1
    if span.step is None:
        raise InputError(f"the range in {whole} needs a step: FIRST..LAST..STEP")
    steps = (span.high - span.low) / span.step
    if steps != int(steps):
        raise InputError(f"in {whole}, steps of {span.step:f} do not land on {span.high:f}")
    return int(steps) + 1


def _values(argument: Argument, size: int) -> list[Argument]:
    if argument.span is None:
        return [argument]
    values = (argument.span.low + n * (argument.span.step or 0) for n in range(size))
    return [Argument(argument.name, f"{value.normalize():f}", None) for value in values]
