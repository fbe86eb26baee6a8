"""The immutable, validated rule set."""

from __future__ import annotations

import dataclasses
import html
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from sim.base import typed
from sim.base.errors import InputError
from sim.base.files import PathLike, as_path
from sim.base.limits import MAX_POINTS
from sim.rulebook import reading
from sim.rulebook.combinations import ALIKE_KEYS, require_playable
from sim.rulebook.presets import PRESETS
from sim.rulebook.words import in_words

Alike = int | tuple[int, ...] | Literal["double", "add"]

FARKLES_FOR_PENALTY = 3
_BOUNDS = {"target": (1, MAX_POINTS), "dice": (2, 6), "lowest_score": (-MAX_POINTS, 0)}


class RulesFile(NamedTuple):
    """The file that a rule set was read from."""

    name: str
    keys: dict[str, Any]
    """Those that it sets, itself or through its base."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """The rules of one game. The defaults are classic; a score of 0 turns a combination off."""

    target: int = 10_000
    dice: int = 6
    entry: int = 0
    min_bank: int = 0
    hot_dice: Literal["optional", "forced"] = "optional"
    final_round: bool = False
    four_twos_wipe: bool = False
    six_of_a_kind_wins: bool = False
    farkle_penalty: int = 0
    lowest_score: int = 0
    single_one: int = 100
    single_five: int = 50
    three_of_a_kind: tuple[int, ...] = (1000, 200, 300, 400, 500, 600)
    four_of_a_kind: Alike = 0
    five_of_a_kind: Alike = 0
    six_of_a_kind: Alike = 0
    straight: int = 3000
    low_straight: int = 0
    high_straight: int = 0
    three_pairs: int = 1500
    four_and_pair: int = 0
    two_triples: int = 0
    no_score: int = 0

    def __new__(cls, *_: object, **keys: object) -> Self:
        for key in keys.keys() - _CLASSIC.keys():
            raise InputError(f"unknown rule key {key!r}; {typed.suggestion(key, _CLASSIC)}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for key in _CLASSIC:
            object.__setattr__(self, key, _validated(key, getattr(self, key)))
        require_playable(self)

    @classmethod
    def load(cls, source: Rules | PathLike | None = "classic", /, **keys: object) -> Rules:
        """The rules of a preset or a TOML file, with some keys changed."""
        if isinstance(source, Rules) and not keys:
            return source
        given, file = _read(source)
        return with_file(cls(**given | named_keys(keys.items())), file)

    def to_dict(self) -> dict[str, Any]:
        """Every key, as JSON and TOML hold it."""
        keys = dataclasses.asdict(self)
        return {key: list(v) if isinstance(v, tuple) else v for key, v in keys.items()}

    def _identity(self) -> object:
        """For fingerprints, which a key that is added later must not change."""
        return "rules", dict(sorted(changes(self).items()))

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{key}={value!r}' for key, value in changes(self).items())})"

    def __str__(self) -> str:
        return "\n".join(in_words(self))

    def _repr_html_(self) -> str:
        return f"<ul>{''.join(f'<li>{html.escape(line)}</li>' for line in in_words(self))}</ul>"


RulesLike = Rules | PathLike | None
_CLASSIC: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(Rules)}


def least_bank(rules: Rules, score: int) -> int:
    """The least that a player on this score may bank."""
    return max(rules.min_bank, rules.entry if score <= 0 else 0)


def file_of(rules: Rules) -> RulesFile | None:
    """Equal rules may have different files, so never ask this of rules that a cache handed back."""
    return getattr(rules, "_file", None)


def with_file(fresh: Rules, file: RulesFile | None) -> Rules:
    """Note the file beside the fields, as it makes no difference to the game."""
    if file:
        object.__setattr__(fresh, "_file", file)
    return fresh


def changes(rules: Rules, origin: str | RulesFile = "classic") -> dict[str, Any]:
    """The keys in which a rule set differs from a preset or a file."""
    keys = PRESETS[origin].keys if isinstance(origin, str) else origin.keys
    base = _CLASSIC | {key: tuple(v) if isinstance(v, list) else v for key, v in keys.items()}
    return {
        key: value for key, value in rules.to_dict().items() if getattr(rules, key) != base[key]
    }


def nearest_preset(rules: Rules) -> str:
    return min(PRESETS, key=lambda preset: len(changes(rules, preset)))


def named_keys(items: Iterable[tuple[str, object]], also: Iterable[str] = ()) -> dict[str, Any]:
    """Keys in their proper spelling, each given once."""
    keys: dict[str, Any] = {}
    for name, value in items:
        key = typed.choose(name, [*_CLASSIC, *also], "rule key")
        if key in keys:
            raise InputError(f"{key} is given twice")
        keys[key] = value
    return keys


def _read(source: object) -> tuple[dict[str, Any], RulesFile | None]:
    if source is None or isinstance(source, Rules):
        return (source.to_dict(), file_of(source)) if source else ({}, None)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"rules must be a Rules, a preset's name or a file, not {source!r}")
    path = as_path(source)
    is_preset = isinstance(source, str) and typed.fold(source) in map(typed.fold, PRESETS)
    if is_preset or not (path.suffix or len(path.parts) > 1 or path.is_file()):
        return dict(PRESETS[typed.choose(str(source), PRESETS, "preset")].keys), None
    keys = _keys_in(path)
    return keys, RulesFile(path.name, keys)


def _keys_in(path: Path) -> dict[str, Any]:
    written = reading.read_file(path)
    try:
        for name in (name for name, value in written.items() if isinstance(value, Mapping)):
            raise InputError(f"[{name}] is a section; rule keys stand at the top level")
        keys = named_keys(written.items(), also=["base"])
        base = typed.choose(keys.pop("base", "classic"), PRESETS, "base preset")
        return PRESETS[base].keys | {key: _validated(key, value) for key, value in keys.items()}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _validated(key: str, value: object) -> object:
    if isinstance(_CLASSIC[key], bool):
        return typed.flag(value, key)
    if key == "hot_dice":
        return typed.choose(value, ["optional", "forced"], "value of hot_dice")
    if key in ALIKE_KEYS.values():
        return _validated_alike(key, value)
    return typed.whole(value, key, *_BOUNDS.get(key, (0, MAX_POINTS)))


def _validated_alike(key: str, value: object) -> object:
    if isinstance(value, Mapping | set | frozenset):
        raise InputError(f"{key} must be a list in the order of the faces, not {value!r}")
    if isinstance(value, Iterable) and not isinstance(value, str):
        scores = tuple(typed.whole(each, f"each score of {key}", 0, MAX_POINTS) for each in value)
        if len(scores) != 6:
            raise InputError(f"{key} needs 6 scores, one for each face, not {len(scores)}")
        return scores
    if key == "three_of_a_kind":
        if str(value).strip() != "0":
            raise InputError(f"{key} must be a list of 6 scores by face, or 0, not {value!r}")
        return (0,) * 6
    if isinstance(value, str) and value.strip().isalpha():
        return typed.choose(value, ["double", "add"], f"value of {key}")
    return typed.whole(value, key, 0, MAX_POINTS)
