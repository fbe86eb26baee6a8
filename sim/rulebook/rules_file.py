"""Rules from TOML files, from Python files and from KEY=VALUE settings."""

import re
import tomllib
import traceback
from pathlib import Path
from typing import NamedTuple

from sim.base import parse
from sim.base.errors import BotError, InputError, users_line
from sim.base.files import read_bytes
from sim.base.limits import MAX_BOT_BYTES, MAX_RULES_BYTES

CODE_PAGES = "cp1250", "cp1251", "cp1252"
_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    *CODE_PAGES,
)
"""Our files have too few letters to choose among all encodings."""
_WITH_PLUS = re.compile(r"""([=\[,]\s*)(\+\d[\w.]*+)(?!["'])""")


class Text(NamedTuple):
    """What a file says, and the encoding in which it was read."""

    text: str
    encoding: str


def read_text(path: Path) -> Text:
    """A file of rules or dice as text, with plain spaces, quotes and line ends."""
    import chardet

    content = read_bytes(path, MAX_RULES_BYTES)
    encoding = chardet.detect(content, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{path} is not a text file")
    text = parse.plain(re.sub(r"\r\n?", "\n", content.decode(encoding, "replace")))
    if not text.strip():
        raise InputError(f"{path} is empty")
    return Text(text, encoding.lower())


def read_file(path: Path) -> dict[str, object]:
    """The keys and values in a TOML file, as they were written."""
    text = read_text(path).text
    try:
        return _toml(text)
    except RecursionError:
        raise InputError(f"{path}: its lists are nested too deeply") from None
    except ValueError as error:
        lines = text.rstrip("\n").split("\n")
        place = re.search(r"line (\d+)", str(error))
        row = min(int(place[1]), len(lines)) if place else len(lines)
        cause = re.sub(r" \(at .*", "", str(error))
        if "overwrite" in cause:
            cause = "this key is given twice"
        else:
            cause = f'not valid TOML ({cause}); write key = 500, key = true or key = "text"'
        raise InputError(f"{path}, line {row}: {lines[row - 1].strip()!r}: {cause}") from None


def read_code(path: Path) -> object:
    """Run a Python file as a bot's file is run, and return what it calls `rules`."""
    from sim.usercode.neighbours import run_file

    try:
        names = vars(run_file(path, read_bytes(path, MAX_BOT_BYTES)))
    except BotError as error:
        cause = error.__cause__
        if not isinstance(cause, InputError):
            raise InputError(str(error)) from cause
        # Our own refusal is clear as it is, and has a line already if a function raised.
        line = "" if "\n" in str(cause) else users_line(traceback.extract_tb(cause.__traceback__))
        raise InputError(f"{path}: {str(cause).removeprefix(f'{path}: ')}{line}") from cause
    if "rules" not in names:
        raise InputError(f"{path} defines no rules; it needs a line rules = sim.Rules(...)")
    return names["rules"]


def read_setting(setting: str) -> tuple[str, object]:
    """Split KEY=VALUE, where the value is TOML or a bare word."""
    key, equals, value = setting.partition("=")
    if not equals or not value.strip() or "\n" in value:
        raise InputError(f"--set takes KEY=VALUE, such as target=5000, not {setting!r}")
    try:
        return key, _toml(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key, value.strip()


def _toml(text: str) -> dict[str, object]:
    # Decimals and numbers with a plus stay text, so that 10.000 and +1000 can be questioned.
    return tomllib.loads(_WITH_PLUS.sub(r'\1"\2"', text), parse_float=str)
