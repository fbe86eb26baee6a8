"""The immutable, validated rule set."""

from __future__ import annotations

import html
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from sim.base import parse
from sim.base.errors import InputError
from sim.base.files import PathLike, as_path
from sim.base.progress import notice
from sim.rulebook import rules_file
from sim.rulebook.dice import Kinds
from sim.rulebook.functions import KINDS, BankRule, EditedKeeps
from sim.rulebook.keys import CLASSIC, SYNONYMS, Keys, validated
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.playable import require_playable
from sim.rulebook.presets import PRESETS
from sim.rulebook.scoring import scores_in, step_of
from sim.rulebook.words import in_words, why_idle


class RulesFile(NamedTuple):
    """The file that a rule set was read from."""

    name: str
    keys: dict[str, Any]
    """The keys that the file sets, itself or through its base. A function is there by its name."""
    path: str | None = None
    """The path as it was given, for a Python file that has just been run."""

    def as_saved(self) -> dict[str, Any]:
        """The name and the keys, for JSON. The path is left out, as it may lead elsewhere later."""
        return {"name": self.name, "keys": self.keys}


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules(Keys):
    """The rules of one game. The defaults are classic; a score of 0 turns a combination off."""

    def __new__(cls, *_: object, **keys: object) -> Self:
        if unknown := [key for key in keys if key not in CLASSIC]:
            hint = parse.suggestion(unknown[0], CLASSIC, SYNONYMS)
            raise InputError(f"unknown rule key {unknown[0]!r}; {hint}")
        rules = super().__new__(cls)
        # Whoever gives every key is copying a rule set, and has chosen none of them.
        is_copy = keys.keys() >= CLASSIC.keys() - KINDS.keys()
        object.__setattr__(rules, "_chosen", () if is_copy else tuple(keys))
        return rules

    def __post_init__(self) -> None:
        for key in CLASSIC:
            object.__setattr__(self, key, validated(key, getattr(self, key)))
        if self.edit_keeps is not None:
            object.__setattr__(self, "edit_keeps", EditedKeeps.of(self.edit_keeps, self))
        if self.may_bank is not None:
            table = BankRule.of(self.may_bank, self, step_of(self), max(scores_in(self)))
            object.__setattr__(self, "may_bank", table)
        if not isinstance(self, StandInRules):
            require_playable(self)
        note_idle_keys([self], vars(self).pop("_chosen", ()))

    @classmethod
    def load(cls, source: Rules | PathLike | None = "classic", /, **keys: object) -> Rules:
        """The rules of a preset, a TOML file or a Python file, with some keys changed."""
        if isinstance(source, Rules) and not keys:
            return source
        rules, chosen = read_rules(source, named_keys(keys.items()))
        note_idle_keys([rules], chosen)
        if isinstance(source, SeatRules):
            return rules._seated(source.kinds, source.rival_kinds, source.is_alone)
        return rules

    def with_dice(self, kinds: Kinds = (), rival_kinds: Kinds = ()) -> Rules:
        """The rules as they are for a player with these kinds of dice. Not part of the API."""
        return self._seated(kinds, rival_kinds, self.is_alone and bool(kinds or rival_kinds))

    def alone(self) -> Rules:
        """The rules for a question about one player, who is at no table. Not part of the API.

        Nobody can take over that player's dice, so `piggyback` is no bar to a loadout. Take the
        dice from these rules, with `with_dice`.
        """
        return self._seated(self.kinds, self.rival_kinds, is_alone=True)

    def _seated(self, kinds: Kinds, rival_kinds: Kinds, is_alone: bool) -> Rules:
        # Under other rules it makes no difference, so one player and a table share their tables.
        seat = kinds, rival_kinds, is_alone and self.piggyback
        if seat == (self.kinds, self.rival_kinds, self.is_alone):
            return self
        return _at_seat(self, *seat, id(file_of(self)))

    def to_dict(self) -> dict[str, Any]:
        """Every key, as JSON and TOML hold it. A function is its name and a digest of its table."""
        return {
            key: repr(value) if key in KINDS else list(value) if type(value) is tuple else value
            for key in CLASSIC
            if (value := getattr(self, key)) is not None
        }

    def _identity(self) -> object:
        """What a fingerprint holds of the rules. A key that is added later does not change it."""
        return "rules", dict(sorted(changes(self).items()))

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{key}={value!r}' for key, value in changes(self).items())})"

    def __str__(self) -> str:
        return "\n".join(in_words(self))

    def _repr_html_(self) -> str:
        return f"<ul>{''.join(f'<li>{html.escape(line)}</li>' for line in in_words(self))}</ul>"


@dataclass(frozen=True, kw_only=True, repr=False)
class SeatRules(Rules):
    """The rules as one player meets them: with loaded dice, against a rival's, or with no rival."""

    kinds: Kinds = ()
    rival_kinds: Kinds = ()
    is_alone: bool = False

    def __new__(cls, *_: object, **keys: object) -> Self:
        return object.__new__(cls)

    def _identity(self) -> object:
        return super()._identity(), self.kinds, self.rival_kinds

    def __repr__(self) -> str:
        rival = "alone" if self.is_alone else f"against {loadout_of(self.rival_kinds)} dice"
        return f"{super().__repr__()} with {loadout_of(self.kinds)} dice {rival}"


class StandInRules(SeatRules):
    """The rules with dice that nobody plays: they only stand in for others, to list the keeps."""

    @classmethod
    def of(cls, rules: Rules, kinds: Kinds) -> Self:
        return cls(
            **{key: getattr(rules, key) for key in CLASSIC}, kinds=kinds, is_alone=rules.is_alone
        )


@lru_cache(maxsize=256)
def _at_seat(rules: Rules, kinds: Kinds, rival_kinds: Kinds, is_alone: bool, file: int) -> Rules:
    keys = {key: getattr(rules, key) for key in CLASSIC}
    if kinds or rival_kinds or is_alone:
        seat = SeatRules(**keys, kinds=kinds, rival_kinds=rival_kinds, is_alone=is_alone)
        return with_file(seat, file_of(rules))
    return with_file(Rules(**keys), file_of(rules))


RulesLike = Rules | PathLike | None


def read_rules(source: RulesLike, changed: Mapping[str, Any]) -> tuple[Rules, list[str]]:
    """A rule set with some keys changed, and those of its keys that the user chose."""
    given, file, chosen = _read(source)
    if file and _is_code(file.name) and changed.keys() & KINDS.keys():
        file = None  # or it would be credited with a function that is not its own
    return with_file(Rules(**{**CLASSIC, **given, **changed}), file), [*chosen, *changed]


def note_idle_keys(rule_sets: Sequence[Rules], keys: Iterable[str]) -> None:
    """Tell the user of each of these keys that makes no difference to any of the rule sets."""
    for key in dict.fromkeys(keys):
        reasons = [why_idle(rules, key) for rules in rule_sets if getattr(rules, key)]
        if reasons and all(reasons):
            notice(f"{key} has no effect: {reasons[0]}")


def rivals_rules(rules: Rules) -> Rules:
    """The rules as the rival meets them, with the two players' dice the other way round."""
    return rules._seated(rules.rival_kinds, rules.kinds, is_alone=False)


def as_saved(rules: Rules) -> dict[str, Any]:
    """Every key as JSON holds it, with the whole table of each function."""
    return rules.to_dict() | {k: getattr(rules, k).as_saved() for k in KINDS if getattr(rules, k)}


def from_saved(keys: Mapping[str, Any]) -> Rules:
    functions = {key: KINDS[key](**keys[key]) for key in KINDS if key in keys}
    return Rules(**{**CLASSIC, **keys, **functions})


def file_of(rules: Rules) -> RulesFile | None:
    """The file that a rule set was read from, if any.

    Equal rules may have different files, so never ask this of rules that a cache handed back.
    """
    return getattr(rules, "_file", None)


def with_file(fresh: Rules, file: RulesFile | None) -> Rules:
    """Mark new rules with the file that they came from. Equality takes no notice of it."""
    if file:
        object.__setattr__(fresh, "_file", file)
    return fresh


def changes(rules: Rules, origin: str | RulesFile = "classic") -> dict[str, Any]:
    """The keys in which a rule set differs from a preset or a file."""
    keys = PRESETS[origin].keys if isinstance(origin, str) else origin.keys
    base = CLASSIC | {key: tuple(v) if isinstance(v, list) else v for key, v in keys.items()}
    now = {key: getattr(rules, key) for key in CLASSIC} | function_names(rules)
    return {key: value for key, value in rules.to_dict().items() if now[key] != base[key]}


def function_names(rules: Rules) -> dict[str, str]:
    return {key: getattr(rules, key).name for key in KINDS if getattr(rules, key)}


def nearest_preset(rules: Rules) -> str:
    return min(PRESETS, key=lambda preset: len(changes(rules, preset)))


def named_keys(items: Iterable[tuple[str, object]], also: Iterable[str] = ()) -> dict[str, Any]:
    """Typed keys in their proper spelling, with their values. A key given twice is refused."""
    keys: dict[str, Any] = {}
    for name, value in items:
        key = parse.choose(name, [*CLASSIC, *also], "rule key", SYNONYMS)
        if key in keys:
            raise InputError(f"{key} is given twice")
        keys[key] = value
    return keys


def _read(source: object) -> tuple[dict[str, Any], RulesFile | None, list[str]]:
    """The keys of a source, its file if it has one, and the keys that a TOML file itself sets."""
    if source is None:
        return {}, None, []
    if isinstance(source, Rules):
        return {key: getattr(source, key) for key in CLASSIC}, file_of(source), []
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"rules must be a Rules, a preset's name or a file, not {source!r}")
    path = as_path(source)
    is_preset = isinstance(source, str) and parse.fold(source) in map(parse.fold, PRESETS)
    is_file = os.path.isfile(path)  # noqa: PTH113 (Path's raises on a name that is too long)
    if is_preset or not (path.suffix or len(path.parts) > 1 or is_file):
        return dict(PRESETS[parse.choose(str(source), PRESETS, "preset")].keys), None, []
    if _is_code(path.name):
        rules = _defined_in(path)
        file = RulesFile(path.name, changes(rules) | function_names(rules), str(path))
        return _read(rules)[0], file, []
    base, own = _keys_in(path)
    keys = PRESETS[base].keys | own
    return keys, RulesFile(path.name, keys), list(own)


def _is_code(name: str) -> bool:
    return name.lower().endswith(".py")


def _defined_in(path: Path) -> Rules:
    rules = rules_file.read_code(path)
    if not isinstance(rules, Rules):
        found = "the class itself" if rules is Rules else f"of type {type(rules).__name__}"
        raise InputError(f"{path}: rules must be made by sim.Rules(...), but is {found}")
    return rules


def _keys_in(path: Path) -> tuple[str, dict[str, Any]]:
    """The preset that a TOML file starts from, and the keys that it sets."""
    written = rules_file.read_file(path)
    try:
        if sections := [name for name, value in written.items() if isinstance(value, Mapping)]:
            raise InputError(f"[{sections[0]}] is a section; rule keys stand at the top level")
        keys = named_keys(written.items(), also=["base"])
        base = parse.choose(keys.pop("base", "classic"), PRESETS, "base preset")
        return base, {key: validated(key, value) for key, value in keys.items()}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
