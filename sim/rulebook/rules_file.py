"""Rules from TOML files, from Python files and from KEY=VALUE settings."""

import codecs
import re
import tomllib
import traceback
import unicodedata
from pathlib import Path

from sim.base.errors import BotError, InputError, users_line
from sim.base.files import read_bytes
from sim.base.limits import MAX_BOT_BYTES, MAX_RULES_BYTES

_STRAIGHT_QUOTES = {0x201C: '"', 0x201D: '"'}


def read_text(path: Path) -> str:
    text = re.sub(r"\r\n?", "\n", _decode(read_bytes(path, MAX_RULES_BYTES), path))
    # Text pasted from a page or a word processor brings no-break spaces and curly quotes.
    text = unicodedata.normalize("NFKC", text).translate(_STRAIGHT_QUOTES)
    if not text.strip():
        raise InputError(f"{path} is empty")
    return text


def read_file(path: Path) -> dict[str, object]:
    text = read_text(path)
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
    from sim.usercode.running import run_file

    try:
        names = vars(run_file(path, read_bytes(path, MAX_BOT_BYTES)))
    except BotError as error:
        cause = error.__cause__
        if not isinstance(cause, InputError):
            raise InputError(str(error)) from cause
        # Our own refusal is clear as it is, and has a line already if a function raised.
        line = users_line(traceback.extract_tb(cause.__traceback__)) * ("\n" not in str(cause))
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
    # Decimals stay text, so that 10.000 is questioned rather than read as ten.
    return tomllib.loads(text, parse_float=str)


def _decode(content: bytes, path: Path) -> str:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings = ["utf-32"]
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in content:
        encodings = ["utf-16-be" if content[0] == 0 else "utf-16-le"]
    else:
        # Keys and values are ASCII, so a wrong guess of code page can only garble a comment.
        encodings = ["utf-8-sig", "cp1252", "latin-1"]
    for encoding in encodings:
        try:
            return content.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path} is not UTF-8 or UTF-16 text")
