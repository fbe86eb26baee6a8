"""Rules that users give as functions, each asked about every case and a table from then on.

Rule sets are equal if their tables are. So caches, saved runs and workers need none of the code.
"""

import hashlib
import inspect
import json
import numbers
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any, ClassVar, Self

from sim.base import parse, prose
from sim.base.errors import InputError, bot_raised
from sim.base.limits import MAX_POINTS
from sim.rulebook.combinations import Combinations
from sim.rulebook.keys import Keys, lowest_score
from sim.rulebook.throws import Dice, Keep, chances, face_counts, ranked

_MUST_ROLL = "!"
_KEEPS_IN_A_ROW = 100
_MOST_STEPS = 2**15
"""`may_bank` is asked this far past the target too, for turns that are played for points."""


class RuleFunction:
    """A user's rule function, held as the `table` of its answers.

    The `basis` says for which scores and dice it was asked.
    """

    key: ClassVar[str]
    arguments: ClassVar[tuple[str, str]]

    def __init__(
        self, name: str, basis: Any, table: Any, function: Callable[..., Any] | None = None
    ) -> None:
        self.name, self.basis, self.table, self._function = name, basis, table, function
        self._digest = hashlib.sha256(json.dumps(table, sort_keys=True).encode()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"{self.name}#{self._digest[:16]}"

    def __call__(self, *arguments: Any) -> Any:
        return self.code(self)(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.basis, self.table)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def as_saved(self) -> dict[str, Any]:
        return {"name": self.name, "basis": self.basis, "table": self.table}

    @classmethod
    def code(cls, given: Any) -> Callable[..., Any]:
        """The user's function itself, which a table that was read from a file no longer has."""
        function: Callable[..., Any] | None = given._function if isinstance(given, cls) else given
        if function is None:
            raise InputError(
                f"{cls.key} was saved as a table, for other scores or dice; give its function again"
            )
        return function

    @classmethod
    def _answers(
        cls, function: Any, cases: Sequence[Any], ask: Callable[[Any], Hashable], describe: Any
    ) -> list[Any]:
        """The function's answer to each case.

        Every case is asked twice, the second time backwards, to catch memory and chance.
        """
        name = _name_of(function)
        title = f"the rule {name}" if name == cls.key else f"the rule {cls.key} ({name})"
        if not _takes(function, cls.arguments):
            raise InputError(f"{title} must take two arguments: {', '.join(cls.arguments)}")

        def answer(case: Any) -> Hashable:
            try:
                return ask(case)
            except _Impossible as problem:
                raise InputError(f"{title}, {describe(case)}, {problem}") from None
            except (Exception, SystemExit) as error:
                raise InputError(str(bot_raised(title, error, describe(case)))) from error

        answers = list(map(answer, cases))
        for case, first in zip(reversed(cases), reversed(answers), strict=True):
            if answer(case) != first:
                raise InputError(
                    f"{title} gave different answers {describe(case)}; a rule must be pure"
                )
        return answers


class _Impossible(Exception):
    """An answer that no game could follow."""


class EditedKeeps(RuleFunction):
    """`edit_keeps` as a table of the throws whose keeps it changes: "155" -> {"5": 100, ...}.

    The dice of a keep that must be thrown on from end in "!".
    """

    key = "edit_keeps"
    arguments = "thrown", "keeps"

    @classmethod
    def of(cls, given: Any, rules: Keys) -> Self:
        scoring = Combinations(rules)
        basis = hashlib.sha256(repr((rules.dice, rules.no_score, scoring.each)).encode())
        if isinstance(given, cls) and given.basis == basis.hexdigest():
            return given
        function = cls.code(given)

        throws = [dice for size in range(rules.dice) for dice in chances(size + 1)]
        usual = {dice: ranked(scoring.keeps(dice), len(dice), rules.dice) for dice in throws}

        def ask(dice: Dice) -> Hashable:
            return _checked_keeps(function(face_counts(dice), list(usual[dice])), dice, usual[dice])

        answers = cls._answers(function, throws, ask, lambda d: f"for the throw {prose.spell(d)}")
        table = {
            _digits(dice): {
                _digits(kept) + (_MUST_ROLL if must_roll else ""): points
                for kept, (points, must_roll) in keeps
            }
            for dice, keeps in zip(throws, answers, strict=True)
            if dict(keeps) != {keep.dice: (keep.points, False) for keep in usual[dice]}
        }
        return cls(_name_of(function), basis.hexdigest(), table, function)

    def keeps(self, dice: Dice) -> dict[Dice, int] | None:
        """The keeps of a throw with their points, or None if the function leaves them alone."""
        edited = self.table.get(_digits(dice))
        return None if edited is None else {_dice(kept): points for kept, points in edited.items()}

    def must_roll(self, dice: Dice) -> set[Dice]:
        """The keeps of a throw after which the player has to throw on."""
        return {_dice(kept) for kept in self.table.get(_digits(dice), ()) if _MUST_ROLL in kept}

    @cached_property
    def has_must_roll(self) -> bool:
        return any(_MUST_ROLL in kept for keeps in self.table.values() for kept in keeps)

    def points(self) -> set[int]:
        return {points for keeps in self.table.values() for points in keeps.values()}


class BankRule(RuleFunction):
    """`may_bank` as a table, with a row for each number of dice.

    A row has "1" for each total that may be banked. Totals count in steps from 0, and the last
    serves all above it.
    """

    key = "may_bank"
    arguments = "total", "dice"

    @classmethod
    def of(cls, given: Any, rules: Keys, step: int, best_keep: int) -> Self:
        in_play = (rules.target - 1 - lowest_score(rules)) // step
        last = max(in_play, min(_KEEPS_IN_A_ROW * best_keep // step, _MOST_STEPS))
        if isinstance(given, cls) and given._covers(rules.dice, step, in_play):
            return given
        function = cls.code(given)

        def ask(case: tuple[int, int]) -> Hashable:
            return _checked_flag(function(case[1] * step, case[0]))

        def describe(case: tuple[int, int]) -> str:
            words = f"for a total of {case[1] * step:,} with {prose.count(case[0], 'die', 'dice')}"
            if case[1] > in_play:
                words += " (points per turn have no target in sight, so it must answer there too)"
            return words

        cases = list(product(range(1, rules.dice + 1), range(1, last + 1)))
        flags = "".join("01"[flag] for flag in cls._answers(function, cases, ask, describe))
        rows = [f"0{flags[start : start + last]}" for start in range(0, len(flags), last)]
        table = [row.rstrip(row[-1]) + row[-1] for row in rows]
        return cls(_name_of(function), [step, in_play], table, function)

    def allows(self, total: int, dice: int) -> bool:
        row = self.table[dice - 1]
        return bool(row[min(total // self.basis[0], len(row) - 1)] == "1")

    def _covers(self, dice: int, step: int, in_play: int) -> bool:
        return len(self.table) == dice and self.basis[0] == step and self.basis[1] >= in_play


KINDS: dict[str, type[RuleFunction]] = {kind.key: kind for kind in (EditedKeeps, BankRule)}


def _name_of(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def _takes(function: Any, arguments: Sequence[str]) -> bool:
    """Whether a function takes these arguments. A built-in one that does not say may be tried."""
    try:
        with suppress(ValueError):
            inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    return True


def _digits(dice: Dice) -> str:
    return "".join(map(str, dice))


def _dice(digits: str) -> Dice:
    return tuple(map(int, digits.removesuffix(_MUST_ROLL)))


def _checked_flag(answer: Any) -> bool:
    if type(answer) is not bool and str(getattr(answer, "dtype", "")) != "bool":
        raise _Impossible(f"returned {_shown(answer)}, not True or False")
    return bool(answer)


def _checked_keeps(
    answer: Any, thrown: Dice, given: Sequence[Keep]
) -> tuple[tuple[Dice, tuple[int, bool]], ...]:
    """The dice of each keep, with its points and whether it must be thrown on from."""
    if isinstance(answer, Keep | str) or not isinstance(answer, Iterable):
        raise _Impossible(f"returned {_shown(answer)}, not a list of keeps")
    best: dict[Dice, tuple[int, bool]] = {}
    # Keeps that are handed back as they were given need no reading, which is most of the work.
    ours = {id(keep) for keep in given if keep.points <= MAX_POINTS}
    for keep in answer:
        dice, points = keep[:2] if id(keep) in ours else _checked_keep(keep, thrown)
        best[dice] = max((points, not keep.must_roll), best.get(dice, (0, False)))
    return tuple(sorted((dice, (points, not is_free)) for dice, (points, is_free) in best.items()))


def _checked_keep(keep: Any, thrown: Dice) -> tuple[Dice, int]:
    """The sorted dice and the points of a keep that a user's function has made."""
    if not isinstance(keep, Keep):
        raise _Impossible(f"returned {keep!r} among its keeps; use sim.Keep(dice, points)")
    try:
        dice = parse.faces(keep.dice)
        if not isinstance(keep.points, numbers.Real):
            raise InputError(f"its points must be a whole number, not {keep.points!r}")
        points = parse.whole(keep.points, "its points", 1, MAX_POINTS)
        if not dice or Counter(dice) - Counter(thrown):
            raise InputError("its dice must be one or more of those thrown")
    except InputError as error:
        shown = f"Keep({keep.dice!r}, {keep.points!r})"
        raise _Impossible(f"returned the impossible {shown}: {error}") from None
    return dice, points


def _shown(answer: Any) -> str:
    return "nothing" if answer is None else repr(answer)
