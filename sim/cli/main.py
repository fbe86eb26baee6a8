"""Running a command: its output, its errors and its exit code."""

import contextlib
import errno
import gc
import io
import json
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import sim
from sim.base import prose
from sim.base.errors import InputError, RunError
from sim.base.extras import MissingExtra
from sim.base.progress import waiting
from sim.cli import arguments
from sim.cli.commands import COMMANDS

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):  # input that is partly read
                stream.reconfigure(errors="backslashreplace")
    try:
        with _interruptible():
            name, keywords = arguments.read(sys.argv[1:] if words is None else words)
            if words is None:
                _load_for_good(name)
            return _run(name, keywords)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except KeyboardInterrupt:
        print("\ninterrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`: the rest is not wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, MissingExtra, RunError, OSError, MemoryError) as error:
        print(f"error: {prose.printable(str(error) or 'out of memory')}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError | MissingExtra) else FAILED


def _load_for_good(name: str) -> None:
    """Import a command, and spare the collector its libraries: on loading, later and at exit."""
    gc.disable()
    getattr(sim, name)
    gc.freeze()
    gc.enable()


def _run(name: str, keywords: dict[str, Any]) -> int:
    from sim.pages.page import show

    as_json = keywords.pop("json", False)
    if name == "serve":  # it has no result, and goes on until Ctrl-C
        if as_json:
            raise InputError("--json has no effect on serve, whose first line is its address")
        _call(name, keywords)
    busy = _printing() if name == "play" else waiting(f"running {name}")
    with _bots_kept_apart(interactive=name == "play", as_json=as_json), busy:
        result = _call(name, keywords)
        text = json.dumps(result.to_dict(), allow_nan=False) if as_json else None
    with _printing():
        if text:
            print(text)
        else:
            show(result, sys.stdout)
        sys.stdout.flush()
    if "out" in keywords:
        print(prose.printable(f"saved in {keywords['out']}: open report.html"), file=sys.stderr)
    if name == "loadout" and result.partial:
        raise KeyboardInterrupt
    return BAD_INPUT if name == "bots" and result.failures else 0


def _call(name: str, keywords: dict[str, Any]) -> Any:
    from sim.rulebook.rules_file import read_setting
    from sim.rulebook.ruleset import Rules, named_keys

    has_own_rules = name == "play" and not keywords.keys() & {"rules", "set"}  # a saved game has
    if "rules" in COMMANDS[name].flags.split() and not has_own_rules:
        changed = named_keys(map(read_setting, keywords.pop("set", [])))
        keywords["rules"] = Rules.load(keywords.get("rules"), **changed)
    if keywords.get("keep_games") and "out" not in keywords:
        raise InputError("--keep-games needs --out")
    first = [keywords.pop("first")] if "first" in keywords else []
    if name in ("score", "advise"):
        first = [" ".join(first[0])] if first[0] else []
    if name == "score":  # the function gives only the points
        from sim.questions.score.command import ScoredThrow
        from sim.rulebook import typed_dice

        return ScoredThrow(typed_dice.throw(first[0], keywords["rules"], keywords.get("loadout")))
    return getattr(sim, name)(*first, **keywords)


@contextlib.contextmanager
def _printing() -> Iterator[None]:
    """Raise `BrokenPipeError` for a closed pipe, which Windows reports as an invalid argument."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EINVAL and error.filename is None:
            raise BrokenPipeError from None
        raise


@contextlib.contextmanager
def _bots_kept_apart(*, interactive: bool, as_json: bool) -> Iterator[None]:
    """Send what bots print to standard error, and give none of them any input."""
    stdin, sys.stdin = sys.stdin, sys.stdin if interactive else io.StringIO()
    diverted, standard_output = as_json or not interactive, os.dup(1)
    try:
        if diverted:  # at both levels, since a bot can also start a program that prints
            os.dup2(2, 1)
        with contextlib.redirect_stdout(sys.stderr if diverted else sys.stdout):
            yield
    finally:
        os.dup2(standard_output, 1)
        os.close(standard_output)
        sys.stdin = stdin


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """End in `KeyboardInterrupt` after Ctrl-C, which compiled code can turn into other errors."""
    pressed = False

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception:
        if pressed:
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, before)
