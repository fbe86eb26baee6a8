"""A comparison in words and tables."""

import math
from collections.abc import Sequence
from typing import Any

from sim.base.prose import count, percent
from sim.pages.formatting import settings_of
from sim.pages.page import Block, Finding, Listing, Table, listed
from sim.questions.compare.figures import FIGURES, ComparisonFigures
from sim.rulebook.ruleset import RulesFile, function_names

_MOST_CLAUSES, _MOST_NAMES = 4, 3
_SLIGHT = 0.05
"""A difference is slight if its whole interval is within this share of the first's figure."""
_SUBJECTS = {
    "How a game goes": ("turns", "spread", "farkle_rate", "wait"),
    "Who wins": ("first_seat", "skill", "comeback"),
}
_MARGINS = "Each ± is a 95% margin, and a figure without one is exact."
_DIFFERENCES = (
    " Differences of rates are in percentage points, and a * marks one that chance does not "
    "explain. Their margins allow for the many comparisons: with 95% confidence, all hold together."
)


def figures_shown(result: ComparisonFigures) -> list[str]:
    return [f for f in FIGURES if f != "skill" or result.rows["skill_games"].any()]


def page(result: ComparisonFigures, *, full: bool) -> list[Block]:
    """A report opens with the finding, and the terminal ends with it."""
    shown = figures_shown(result)
    meanings = [f"{FIGURES[figure].heading}: {FIGURES[figure].meaning}" for figure in shown]
    tables = [
        _table(result, title, [figure for figure in figures if figure in shown])
        for title, figures in _SUBJECTS.items()
    ]
    blocks: list[Block] = [
        _about(result),
        Listing("The figures", meanings),
        *tables,
        _MARGINS + _DIFFERENCES * (len(result.rows) > 1),
        *listed("Unfinished games", _unfinished(result)),
        *listed("Left out", [f"{name}: {why}" for name, why in result.left_out.items()]),
    ]
    if full:
        return [Finding(finding(result)), *blocks, Listing("The rule sets", _changes(result))]
    return [*blocks, Finding(finding(result))]


def finding(result: ComparisonFigures) -> str:
    first, *others = result.rule_sets
    if not others:
        return f"{first} is the only rule set: name another, or vary a key, to see what differs."
    found = result.differences[result.differences["differs"]]
    by_claims: dict[str, list[str]] = {}
    for name, rows in found.groupby("rules", sort=False):
        claims = [_claim(row, result.rows[row["figure"]][0]) for row in rows.to_dict("records")]
        by_claims.setdefault(_and(claims), []).append(str(name))
    groups = list(by_claims.items())
    clauses = [f"{_subject(names, 'has', 'have')} {claims}" for claims, names in groups]
    if len(groups) > _MOST_CLAUSES:
        rest = sum(len(names) for _, names in groups[_MOST_CLAUSES - 1 :])
        clauses[_MOST_CLAUSES - 1 :] = [f"{rest} more differ from it as the table marks"]
    same = [name for name in others if result.rule_sets[name] == result.rule_sets[first]]
    alike = [name for name in others if name not in {*same, *found["rules"]}]
    if alike:
        clauses.append(
            f"{_subject(alike, 'shows', 'show')} no difference that these games can tell"
        )
    if same:
        clauses.append(f"{_subject(same, 'is', 'are')} the same game")
    if stopped := [
        name for name, each in result._measured.items() if any(each.unfinished.values())
    ]:
        clauses.append(f"{_subject(stopped, 'leaves', 'leave')} games unfinished, with no winner")
    return f"Compared with {first}: {'; '.join(clauses)}."


def _claim(row: dict[Any, Any], yardstick: float) -> str:
    words = FIGURES[row["figure"]]
    is_slight = max(-row["ci_low"], row["ci_high"]) < _SLIGHT * yardstick
    return (words.more if row["ci_low"] > 0 else words.less).format("slightly " * int(is_slight))


def _subject(names: list[str], one: str, many: str) -> str:
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], count(len(names) - _MOST_NAMES + 1, "other")]
    return f"{_and(names)} {one if len(names) == 1 else many}"


def _and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _about(result: ComparisonFigures) -> str:
    def games(column: str) -> str:
        fewest, most = result.rows[column].min(), result.rows[column].max()
        return f"{fewest:,}" + f" to {most:,}" * bool(most > fewest)

    for_skill = result.rows["skill_games"].any() and games("skill_games") != games("games")
    return (
        f"{count(len(result.rows), 'rule set')}{f' ({result._shared})' * bool(result._shared)} at "
        f"a table of {result.players} who play as {result.bot}, where an even share is "
        f"{percent(1 / result.players)}. Each figure is from {games('games')} games"
        + f" ({games('skill_games')} for skill)" * bool(for_skill)
        + f", with seed {result.seed}."
    )


def _table(result: ComparisonFigures, title: str, figures: list[str]) -> Table:
    """The figures of each rule set, and below them the differences."""
    _, *others = result.rule_sets
    rows = result.rows.to_dict("records")
    cells = [[row["rules"], *(_figure(row, figure) for figure in figures)] for row in rows]
    found = {(row["rules"], row["figure"]): row for row in result.differences.to_dict("records")}
    cells += [["DIFFERENCE FROM THE FIRST", *[""] * len(figures)]] * bool(others)
    cells += [[name, *(_gap(found.get((name, figure))) for figure in figures)] for name in others]
    return Table(title, ["rules", *(FIGURES[figure].heading for figure in figures)], cells)


def _figure(row: dict[Any, Any], figure: str) -> str:
    value, low, high = (row[figure + end] for end in ("", "_low", "_high"))
    scale, unit = (100, "%") if FIGURES[figure].is_rate else (1, "")
    return _within(value * scale, low * scale, high * scale, "", unit)


def _gap(row: dict[Any, Any] | None) -> str:
    if row is None:
        return "-"
    scale = 100 if FIGURES[row["figure"]].is_rate else 1
    gap, low, high = (row[column] * scale for column in ("difference", "ci_low", "ci_high"))
    return "*" * bool(row["differs"]) + _within(gap, low, high, "+", "")


def _within(value: float, low: float, high: float, sign: str, unit: str) -> str:
    """The wider side is the margin, rounded up."""
    if math.isnan(value) or (math.isinf(low) and math.isinf(high)):
        return "-"
    if math.isinf(high) or math.isinf(low):
        if math.isinf(high):
            return f"over {math.floor(10 * low) / 10:{sign}z,.1f}"
        return f"under {math.ceil(10 * high) / 10:{sign}z,.1f}"
    if not (margin := max(value - low, high - value)):
        return f"{value:{sign}z,.2f}{unit}"
    digits = min(2, max(0, 1 - math.floor(math.log10(margin))))
    while abs(value) > margin and abs(round(value, digits)) <= _rounded_up(margin, digits):
        digits += 1  # or it would seem to reach 0
    return f"{value:{sign}z,.{digits}f}{unit} ±{_rounded_up(margin, digits):,.{digits}f}"


def _rounded_up(margin: float, digits: int) -> float:
    return float(math.ceil(margin * 10**digits) / 10**digits)


def _unfinished(result: ComparisonFigures) -> list[str]:
    lines = []
    for name, measured in result._measured.items():
        shares = [
            f"{percent(cut / measured.games(figure))} of those for {figure}"
            for figure, cut in measured.unfinished.items()
            if cut
        ]
        lines += [f"{name}: {', '.join(shares)}"] * bool(shares)
    meaning = (
        f"A game is stopped after {count(result.max_turns, 'turn')} (--max-turns), and nobody wins "
        "it. The mean length then has only a lower bound, and its spread is unknown."
    )
    return [*lines, meaning] if lines else []


def _changes(result: ComparisonFigures) -> list[str]:
    """What sets each apart from the first, whose rules the report spells out."""
    (first, rules), *others = result.rule_sets.items()
    origin = RulesFile(first, rules.to_dict() | function_names(rules))
    lines = [f"{first}: the rules below"]
    for name, each in others:
        keys = settings_of(each, origin)
        keys += [f"no {key}" for key in function_names(rules) if not getattr(each, key)]
        told = ", ".join(keys) or "another function of the same name"
        lines.append(f"{name}: " + ("the same" if each == rules else f"those, but with {told}"))
    return lines
