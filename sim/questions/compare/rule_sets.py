"""The rule sets of a comparison: those named, with every combination of the varied keys."""

import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sim.base import parse
from sim.base.errors import InputError
from sim.pages.formatting import rules_name
from sim.roster import naming, specs
from sim.rulebook.keys import CLASSIC, validated
from sim.rulebook.rules_file import read_setting
from sim.rulebook.ruleset import Rules, RulesLike, named_keys, note_idle_keys, read_rules

MOST_RULE_SETS = 100
_GROUPED = re.compile(r"(\d,0\d\d|(^|,)\s*-?[1-9],\d{3})(?!\d)")
"""What looks like a number with a thousands separator."""

Sources = RulesLike | Iterable[RulesLike] | Mapping[str, RulesLike]
Settings = Mapping[str, Any] | Iterable[str] | str | None
"""Rule keys with their values: a mapping, or text as the command line takes it."""


class RuleSets(NamedTuple):
    """The rule sets that a comparison was asked for."""

    by_name: dict[str, Rules]
    left_out: dict[str, str]
    """The combinations that make no game, and why."""
    shared: str
    """What all the rule sets have in common that their names do not say."""
    words: list[str] | None
    """The words of a command line that asks for these rule sets, if there is one."""


def rule_sets(sources: Sources, vary: Settings, fixed: Settings) -> RuleSets:
    bases, varied = _bases(sources), _varied(vary)
    changed = {key: validated(key, value) for key, value in _keys(fixed, read_setting).items()}
    if not bases and not varied:
        raise InputError(
            "name rules or vary a key: compare classic quick, or compare --vary entry=0,500"
        )
    if both := varied.keys() & changed.keys():
        raise InputError(f"{min(both)} is given to both --set and --vary")
    bases = bases or [("classic", "classic")]
    _require_few(len(bases) * math.prod(map(len, varied.values())), "that")
    shared = [bases[0][0]] if len(bases) == 1 and varied else []
    if changed:
        shared += ["with", *itertools.starmap(_setting, changed.items())]
    return RuleSets(
        *_combined(bases, varied, changed), " ".join(shared), _words(bases, varied, changed)
    )


def _require_few(size: int, cause: str) -> None:
    if size > MOST_RULE_SETS:
        raise InputError(f"{cause} makes {size:,} rule sets, and the limit is {MOST_RULE_SETS}")


def _combined(
    bases: list[tuple[str, RulesLike]], varied: dict[str, list[Any]], changed: dict[str, Any]
) -> tuple[dict[str, Rules], dict[str, str]]:
    by_name: dict[str, Rules] = {}
    left_out, seen = {}, Counter[str]()
    used: set[object] = set()
    chosen: list[str] = []
    refusals: dict[object, str] = {}
    for (place, (base, source)), *values in itertools.product(enumerate(bases), *varied.values()):
        keys = dict(zip(varied, values, strict=True))
        settings = list(itertools.starmap(_setting, keys.items()))
        name = " ".join([base, *settings] if len(bases) > 1 or not varied else settings)
        try:
            rules, own_keys = read_rules(source, changed | keys)
        except InputError as error:
            left_out[name] = str(error)
            what = " ".join([base, *itertools.starmap(_setting, (changed | keys).items())])
            refusal = f"{what}: {error}" if what != base else str(error)
            refusals = dict.fromkeys([place, *settings], refusal) | refusals
            continue
        used |= {place, *settings}
        chosen += own_keys
        unique = name
        while unique in by_name:
            seen[name] += 1
            unique = f"{name}#{seen[name] + 1}"
        by_name[unique] = rules
    # A cross product may hold clashes, but whatever was asked for has to play in some rule set.
    if unused := [text for part, text in refusals.items() if part not in used]:
        raise InputError(unused[0])
    note_idle_keys(list(by_name.values()), chosen)
    return by_name, left_out


def _bases(sources: Sources) -> list[tuple[str, RulesLike]]:
    if isinstance(sources, Mapping):
        return [(str(name), source) for name, source in sources.items()]
    return [(_name(each), each) for each in naming.as_list(() if sources is None else sources)]


def _name(source: RulesLike) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return rules_name(Rules.load(source)).replace(" rules", "", 1)


def _keys(given: Settings, read: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return named_keys(given.items())
    return named_keys(read(str(each)) for each in naming.as_list(given or ()))


def _varied(vary: Settings) -> dict[str, list[Any]]:
    varied = {}
    for key, given in _keys(vary, _key_and_values).items():
        if isinstance(given, range):
            _require_few(len(given), f"varying {key}")
        values = _values(key, given) if isinstance(given, str) else naming.as_list(given)
        varied[key] = [validated(key, value) for value in values]
        if not values:
            raise InputError(f"--vary has no values for {key}")
        for value, times in Counter(varied[key]).items():
            if times > 1:
                raise InputError(f"--vary has {_setting(key, value)} twice")
    return varied


def _key_and_values(text: str) -> tuple[str, str]:
    key, equals, values = text.partition("=")
    if not equals and CLASSIC.get(parse.fold(key)) is False:
        return key, "false,true"
    if not equals:
        raise InputError(
            f"--vary takes KEY=V,V..., such as target=5000,10000, not {text!r}; presets and files "
            "go before it"
        )
    return key, values


def _values(key: str, text: str) -> list[object]:
    """The values of one varied key, split at commas outside brackets, with ranges spelled out."""
    if _GROUPED.search(text):
        raise InputError(
            f"in --vary {key}={text} commas separate the values; write thousands without them"
        )
    values: list[object] = []
    for piece in re.split(r",(?![^\[]*\])", text):
        if not piece.strip() or "\n" in piece:
            raise InputError(f"--vary {key}={text} has an empty value")
        if ".." in piece:
            span = specs.of_range(f"{key}={piece}")
            _require_few(span.size(), f"--vary {key}={piece}")
            sign = "+" if piece.strip().startswith("+") else ""  # for `validated` to question
            values += [sign + each.text for (each,) in span.settings()]
        else:
            values.append(read_setting(f"{key}={piece}")[1])
    return values


def _words(
    bases: list[tuple[str, RulesLike]], varied: dict[str, list[Any]], changed: dict[str, Any]
) -> list[str] | None:
    words = [os.fspath(source) for _, source in bases if isinstance(source, str | os.PathLike)]
    if len(words) < len(bases) or any(
        map(callable, itertools.chain(changed.values(), *varied.values()))
    ):
        return None
    for key, values in varied.items():
        listed = ",".join(map(_typed, values))
        words += [
            "--vary",
            f"{key}={listed.replace(',', ', ') if _GROUPED.search(listed) else listed}",
        ]
    for key, value in changed.items():
        words += ["--set", _setting(key, value)]
    return words


def _setting(key: str, value: object) -> str:
    return f"{key}={_typed(value)}"


def _typed(value: object) -> str:
    if callable(value):
        return str(getattr(value, "__name__", value))
    return str(list(value) if isinstance(value, tuple) else value).lower().replace(" ", "")
