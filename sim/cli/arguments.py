"""From the words of a command line to a command and its keywords."""

import argparse
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NoReturn

from sim.base import parse
from sim.base.errors import InputError
from sim.base.version import __version__
from sim.cli.commands import COMMANDS, FLAGS, OWN_FLAGS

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
    """The command and its keywords, the positional one as "first". Help raises `SystemExit`."""
    if not words or words[0] in ("-h", "--help", "help", "--version"):
        if words[1:]:
            return read([words[1], "--help"])
        print(f"{_PROGRAM} {__version__}" if words and words[0] == "--version" else overview())
        raise SystemExit(0 if words else 2)
    if words[0].startswith("-"):
        raise InputError(f"the command comes first, before {words[0]}; see {_PROGRAM} --help")
    name = parse.choose(words[0], COMMANDS, "command")
    flags = [*COMMANDS[name].flags.split(), "json"]
    spelled = [_spelled(word, flags, name) for word in words[1:]]
    found = vars(_parser(name, flags).parse_intermixed_args(_sizes_joined(spelled, name)))
    if name == "sweep" and "players" in found:
        found["players"] = "\n".join(found["players"]).split("\n")
    return name, found


def _sizes_joined(words: list[str], command: str) -> list[str]:
    """A sweep's `--players` and its numbers as one word, so that a bot may follow them."""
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
    if flag in FLAGS and flag not in flags and f"{flag}s" not in flags:
        raise InputError(f"{command} takes no --{flag}; see {_PROGRAM} {command} --help")
    known = [f"--{each}" for each in (*flags, "help")]
    return parse.choose(f"--{flag}", known, f"option of {command}") + equals + value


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
