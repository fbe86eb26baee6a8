"""The result of `compare`: rule sets side by side, in words, tables and plots."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base import parse
from sim.base.prose import count, percent
from sim.pages.formatting import records, settings_of
from sim.pages.page import Block, Finding, Listing, Table, listed
from sim.pages.report import Plot, Report
from sim.questions.compare.figures import FIGURES, Measured
from sim.rulebook.ruleset import Rules, RulesFile, function_names
from sim.storage import layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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


@dataclass(repr=False, eq=False)
class Comparison(Report):
    """The figures of each rule set in `rows`, and their `differences` from the first."""

    rule_sets: dict[str, Rules]
    left_out: dict[str, str]
    """The varied combinations that make no game, and why."""
    bot: str
    players: int
    max_turns: int
    seed: int
    command: str
    rows: pd.DataFrame
    """A row for each rule set: `rules`, and each figure with its `_low` and `_high`.

    Then come `wait_exact`, `games`, `skill_games`, and the share of `games` `unfinished`.
    """
    differences: pd.DataFrame
    """Each figure less the first rule set's, with intervals that hold together at 95%.

    The columns are `rules`, `figure`, `difference`, `ci_low`, `ci_high`, `exact` and `differs`.
    """
    game_lengths: pd.DataFrame
    """How many `games` took so many `turns`, by `rules`. Unfinished ones are at the limit."""
    _measured: dict[str, Measured]
    _shared: str

    exact = False
    """A comparison is from played games. `wait_exact` and `differences` say what is exact."""

    @property
    def rules(self) -> Rules:  # type: ignore[override]
        """The first rule set, with which the others are compared."""
        return next(iter(self.rule_sets.values()))

    def plot(self, figure: str = "turns", ax: Axes | None = None) -> Axes:
        """One figure of every rule set, with its interval."""
        from sim.questions.compare import plots

        figure = parse.choose(figure, FIGURES, "figure")
        words, even = FIGURES[figure], figure in ("first_seat", "skill")
        values = self.rows.set_index("rules")[[figure, f"{figure}_low", f"{figure}_high"]]
        share = 1 / self.players if even else None
        return plots.figure(values, words.title, words.meaning, words.is_rate, share, ax)

    def plot_game_lengths(self, ax: Axes | None = None) -> Axes:
        """The share of games that are over after so many rounds, for the first six rule sets."""
        from sim.questions.compare import plots

        cut = {name: each.unfinished["turns"] for name, each in self._measured.items()}
        return plots.game_lengths(self.game_lengths, cut, self.players, ax)

    def to_dict(self) -> dict[str, Any]:
        about = {name: getattr(self, name) for name in ("exact", "bot", "players", "seed")}
        frames = {"rows": self.rows, "differences": self.differences}
        return about | {
            "max_turns": self.max_turns,
            **{n: records(f.replace([math.inf, -math.inf], math.nan)) for n, f in frames.items()},
            "finding": _finding(self),
            "rule_sets": {name: rules.to_dict() for name, rules in self.rule_sets.items()},
            "left_out": self.left_out,
        }

    def _layout(self) -> layout.Layout:
        return layout.COMPARISON

    def _tables(self) -> dict[str, pd.DataFrame]:
        lengths = self.game_lengths
        return {"comparison": self.rows, "differences": self.differences, "game_lengths": lengths}

    def _plots(self) -> dict[str, Plot]:
        shown = _figures_shown(self)
        plots: dict[str, Plot] = {figure: partial(self.plot, figure) for figure in shown}
        return plots | {"game_lengths": self.plot_game_lengths}

    def _page(self, *, full: bool = False) -> list[Block]:
        shown = _figures_shown(self)
        meanings = [f"{FIGURES[figure].heading}: {FIGURES[figure].meaning}" for figure in shown]
        tables = [
            _table(self, title, [figure for figure in figures if figure in shown])
            for title, figures in _SUBJECTS.items()
        ]
        blocks: list[Block] = [
            _about(self),
            Listing("The figures", meanings),
            *tables,
            _MARGINS + _DIFFERENCES if len(self.rows) > 1 else _MARGINS,
            *listed("Unfinished games", _unfinished(self)),
            *listed("Left out", [f"{name}: {why}" for name, why in self.left_out.items()]),
        ]
        if full:  # a report opens with the finding, and the terminal ends with it
            return [Finding(_finding(self)), *blocks, Listing("The rule sets", _changes(self))]
        return [*blocks, Finding(_finding(self))]


def _figures_shown(result: Comparison) -> list[str]:
    return [f for f in FIGURES if f != "skill" or result.rows["skill_games"].any()]


def _finding(result: Comparison) -> str:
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
    return (words.more if row["ci_low"] > 0 else words.less).format(
        "slightly " if is_slight else ""
    )


def _subject(names: list[str], one: str, many: str) -> str:
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], count(len(names) - _MOST_NAMES + 1, "other")]
    return f"{_and(names)} {one if len(names) == 1 else many}"


def _and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _about(result: Comparison) -> str:
    def games(column: str) -> str:
        fewest, most = result.rows[column].min(), result.rows[column].max()
        return f"{fewest:,} to {most:,}" if most > fewest else f"{fewest:,}"

    rule_sets, played = count(len(result.rows), "rule set"), f"{games('games')} games"
    if result._shared:
        rule_sets += f" ({result._shared})"
    if result.rows["skill_games"].any() and games("skill_games") != games("games"):
        played += f" ({games('skill_games')} for skill)"
    return (
        f"{rule_sets} at a table of {result.players} who play as {result.bot}, where an even share "
        f"is {percent(1 / result.players)}. Each figure is from {played}, with seed {result.seed}."
    )


def _table(result: Comparison, title: str, figures: list[str]) -> Table:
    """A table of some figures of each rule set, with the differences below them."""
    _, *others = result.rule_sets
    rows = result.rows.to_dict("records")
    cells = [[row["rules"], *(_figure(row, figure) for figure in figures)] for row in rows]
    found = {(row["rules"], row["figure"]): row for row in result.differences.to_dict("records")}
    if others:
        cells.append(["DIFFERENCE FROM THE FIRST", *[""] * len(figures)])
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
    text = _within(gap, low, high, "+", "")
    return f"*{text}" if row["differs"] else text


def _within(value: float, low: float, high: float, sign: str, unit: str) -> str:
    """A value with its margin, which is the wider side of its interval, rounded up."""
    if math.isnan(value) or (math.isinf(low) and math.isinf(high)):
        return "-"
    if math.isinf(high):
        return f"over {math.floor(10 * low) / 10:{sign}z,.1f}"
    if math.isinf(low):
        return f"under {math.ceil(10 * high) / 10:{sign}z,.1f}"
    if not (margin := max(value - low, high - value)):
        return f"{value:{sign}z,.2f}{unit}"
    digits = min(2, max(0, 1 - math.floor(math.log10(margin))))
    while abs(value) > margin and abs(round(value, digits)) <= _rounded_up(margin, digits):
        digits += 1  # or it would seem to reach 0
    return f"{value:{sign}z,.{digits}f}{unit} ±{_rounded_up(margin, digits):,.{digits}f}"


def _rounded_up(margin: float, digits: int) -> float:
    return float(math.ceil(margin * 10**digits) / 10**digits)


def _unfinished(result: Comparison) -> list[str]:
    lines = []
    for name, measured in result._measured.items():
        shares = [
            f"{percent(cut / measured.games(figure))} of those for {figure}"
            for figure, cut in measured.unfinished.items()
            if cut
        ]
        if shares:
            lines.append(f"{name}: {', '.join(shares)}")
    meaning = (
        f"A game is stopped after {count(result.max_turns, 'turn')} (--max-turns), and nobody wins "
        "it. The mean length then has only a lower bound, and its spread is unknown."
    )
    return [*lines, meaning] if lines else []


def _changes(result: Comparison) -> list[str]:
    """What sets each rule set apart from the first, whose rules the report spells out."""
    (first, rules), *others = result.rule_sets.items()
    origin = RulesFile(first, rules.to_dict() | function_names(rules))
    lines = [f"{first}: the rules below"]
    for name, each in others:
        keys = settings_of(each, origin)
        keys += [f"no {key}" for key in function_names(rules) if not getattr(each, key)]
        told = ", ".join(keys) or "another function of the same name"
        lines.append(f"{name}: " + ("the same" if each == rules else f"those, but with {told}"))
    return lines
