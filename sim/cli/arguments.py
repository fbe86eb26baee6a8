"""From the words of a command line to a command and its keywords."""

import argparse
import os
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NoReturn

from sim.base import parse
from sim.base.errors import InputError
from sim.base.version import __version__
from sim.cli.commands import COMMANDS, FLAGS, OWN_FLAGS, SYNONYMS
from sim.rulebook import keys

_PROGRAM = "dice10000"
_REPEATABLE: dict[str, Any] = {"set": "append", "vary": "extend"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


class _Once(argparse.Action):
    """An option that is refused if given twice, where argparse would keep the last value."""

    def __call__(self, parser: Any, found: Any, value: Any, flag: str | None = None) -> None:
        if hasattr(found, self.dest):
            raise InputError(f"{flag} is given twice")
        setattr(found, self.dest, True if self.nargs == 0 or value is None else value)


def overview() -> str:
    lines = [f"  {name:<11} {command.help}" for name, command in COMMANDS.items()]
    return "\n".join(
        [
            f"usage: {_PROGRAM} COMMAND [options], or python -m sim COMMAND [options]\n",
            "A simulator and exact solver for the dice game 10000 (Farkle).\n",
            *lines,
            f"\n{_PROGRAM} COMMAND --help lists a command's options.",
        ]
    )


def read(words: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """Read a command line as a command and its keywords, the positional one as "first".

    Help is printed here, and raises `SystemExit`.
    """
    no_command = "-h", "--help", "help", "--version"
    if not words or words[0] in no_command:
        if words[1:] and words[1] not in no_command:
            return read([words[1], "--help"])
        print(f"{_PROGRAM} {__version__}" if words and words[0] == "--version" else overview())
        raise SystemExit(0 if words else 2)
    if words[0].startswith("-"):
        raise InputError(f"the command comes first, before {words[0]}; see {_PROGRAM} --help")
    name = parse.choose(words[0], COMMANDS, "command", SYNONYMS)
    flags = [*COMMANDS[name].flags.split(), "json"]
    spelled = _each_set_apart([_spelled(word, flags, name) for word in words[1:]])
    found = vars(_parser(name, flags).parse_intermixed_args(_sizes_joined(spelled, name)))
    if name == "sweep" and "players" in found:
        found["players"] = "\n".join(found["players"]).split("\n")
    if "people" in found:
        found["people"] = [name for word in found["people"] for name in _names_in(word)]
    return name, found


def _names_in(word: str) -> list[str]:
    """Split a word such as Mum,Dad into names. A number such as 1,000 stays whole."""
    if parse.number(word) is not None:
        return [word]
    return [name.strip() for name in word.split(",") if name.strip()]


def _each_set_apart(words: list[str]) -> list[str]:
    """Give each setting in `--set a=1 b=2` a flag, so that bots and dice may still follow."""
    apart: list[str] = []
    for word in words:
        follows_one = apart[-2:-1] == ["--set"] or (apart and apart[-1].startswith("--set="))
        if follows_one and re.match(r"\w[\w-]*=", word) and not os.path.exists(word):  # noqa: PTH110
            apart.append("--set")
        apart.append(word)
    return apart


def _sizes_joined(words: list[str], command: str) -> list[str]:
    """Make one word of a sweep's `--players` and its numbers, so that a bot may follow them."""
    if command != "sweep" or "--players" not in words:
        return words
    flag = words.index("--players")
    sizes = list(takewhile(lambda word: parse.number(word) is not None, words[flag + 1 :]))
    joined = "--players=" + "\n".join(sizes) if sizes else "--players"
    return [*words[:flag], joined, *words[flag + 1 + len(sizes) :]]


def _spelled(word: str, flags: list[str], command: str) -> str:
    if re.fullmatch(r"-\d[\w,.]*", word):
        return f" {word}"  # or argparse would take -1,000 for a flag
    if not word.startswith("--") or word == "--":
        return word
    flag, equals, value = word[2:].partition("=")
    known = [f"--{each}" for each in (*flags, "help")]
    if parse.fold(f"--{flag}") not in map(parse.fold, known):
        _refuse_misplaced(flag, known, command)
    return parse.choose(f"--{flag}", known, f"option of {command}", SYNONYMS) + equals + value


def _refuse_misplaced(flag: str, known: list[str], command: str) -> None:
    """Refuse a rule key or another command's flag as such, with no guess at a slip."""
    refusal = f"{command} takes no --{flag}"
    is_synonym = any(f"--{flag}" in SYNONYMS.get(each, "").split() for each in known)
    if flag in FLAGS and f"--{flag}s" not in known and not is_synonym:
        raise InputError(f"{refusal}; see {_PROGRAM} {command} --help")
    key = parse.nearest(flag, keys.CLASSIC, keys.SYNONYMS)
    is_slip = parse.fold(flag) != key and parse.nearest(flag, known, SYNONYMS)
    if key and "--set" in known and not is_slip:
        raise InputError(f"{refusal}; for that rule, write --set {key}=VALUE")


def _parser(name: str, flags: list[str]) -> argparse.ArgumentParser:
    about, first, _ = COMMANDS[name]
    parser = _Parser(f"{_PROGRAM} {name}", description=about, allow_abbrev=False)
    if first:
        parser.add_argument("first", **first._asdict())
    for flag in flags:
        words, metavar, nargs = OWN_FLAGS.get((name, flag)) or FLAGS[flag]
        parser.add_argument(
            f"--{flag}",
            action=_REPEATABLE.get(flag, _Once),
            default=argparse.SUPPRESS,
            nargs=nargs if metavar else 0,
            metavar=metavar,
            help=words,
        )
    return parser
