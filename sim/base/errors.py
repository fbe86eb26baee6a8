"""The errors that users see."""

import traceback
from pathlib import Path
from typing import NamedTuple

from sim.base.own_code import PACKAGE


class InputError(ValueError):
    """Bad input. The message names the cause."""


class IllegalMove(InputError):
    """A move that the rules do not allow."""


class BotError(InputError):
    """A bot that cannot be loaded or played."""

    def __init__(self, bot: str, problem: str) -> None:
        super().__init__(bot, problem)
        self.bot, self.problem = bot, problem

    def __str__(self) -> str:
        return f"{self.bot} {self.problem}"


class NotExact(InputError):
    """A table that only simulation can answer for."""

    def __init__(self, reason: str, command: str = "tournament") -> None:
        super().__init__(reason, command)
        self.reason, self.command = reason, command

    def __str__(self) -> str:
        return f"{self.reason}; use {self.command}"


class RunError(RuntimeError):
    """A run that failed although its input was good."""


class Failure(NamedTuple):
    """A bot or a file that cannot play."""

    bot: str
    reason: str


class NotConverged(RunError):
    """A solve whose values did not settle."""

    def __init__(self, residual: float) -> None:
        super().__init__(residual)

    def __str__(self) -> str:
        return f"the solver did not converge: its residual is still {self.args[0]:.1e}"


def bot_raised(bot: str, error: BaseException, when: str) -> BotError:
    """Describe an exception from a user's code, with the line of theirs that caused it."""
    if isinstance(error, SystemExit):
        problem = f"tried to exit {when}"
    elif isinstance(error, EOFError):
        problem = f"asked for input {when}"
    else:
        detail = error.msg if isinstance(error, SyntaxError) else str(error)
        problem = f"raised {type(error).__name__} {when}"
        if detail:
            problem += f": {detail}"
    if isinstance(error, SyntaxError) and error.filename:
        line = f"\n  {error.filename}, line {error.lineno}: {(error.text or '').strip()}"
    else:
        line = users_line(traceback.extract_tb(error.__traceback__))
    return BotError(bot, problem + line)


def users_line(stack: list[traceback.FrameSummary]) -> str:
    """The place in a user's own file that a stack of calls has reached."""
    frames = [frame for frame in stack if PACKAGE not in Path(frame.filename).parents]
    # Deeper frames in other files belong to libraries that the bot called.
    theirs = [frame for frame in frames if frame.filename == frames[0].filename]
    if not theirs:
        return ""
    return f"\n  {theirs[-1].filename}, line {theirs[-1].lineno}: {theirs[-1].line}"
