"""The result of `play`: a game that people played, with their mistakes, their luck and skill."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sim.base import prose
from sim.base.prose import percent
from sim.pages.formatting import interval, records
from sim.pages.page import Block, Table
from sim.questions.replay.result import Replay

_SMALLEST_MISTAKE = {"win chance": 0.00005, "points": 0.5, "turns": 0.0005}
_MISTAKES_SHOWN, _LEAST_EACH = 15, 3
_DUEL_NOTE = (
    "Luck is what a player's throws did to their win chance, and skill is what their decisions "
    "lost beside perfect play. What one gains, the other loses: start + luck + skill, less the "
    "rival's luck and skill, is the end."
)
_LUCK_NOTES = {
    "points": "Luck in points is what a player's throws added to the points to expect of their "
    "turns, and is 0 on average.",
    "turns": "Luck in turns is how many a player's throws saved on the way to the target.",
}
_SKILL_NOTE = (
    "Skill is what a person's decisions lost beside the best moves, so 0 is perfect. Luck and "
    "skill do not add up to the result here: that takes the exact win chances of two players."
)
_BY_RESULT_NOTE = (
    "A turn that was entered by its result does not show what was luck and what was skill, so both "
    'are under "by result".'
)
_ESTIMATES_NOTE = (
    "Estimates have 95% intervals, from games in which everyone plays on as all-rivals. A move is "
    "a mistake only if all of its interval is a loss."
)


class Decision(NamedTuple):
    """A person's choice among several moves."""

    turn: int
    player: int
    dice: str
    move: str
    better_move: str
    cost: float
    ci_low: float
    ci_high: float
    """The cost's interval. Both ends are the cost itself if that is exact."""
    measure: str
    total: int
    exact: bool

    @property
    def is_mistake(self) -> bool:
        return self.ci_low >= _SMALLEST_MISTAKE[self.measure]

    @property
    def cost_text(self) -> str:
        text = worth_text(self.cost, self.measure) + _unit(self.measure)
        if self.ci_low < self.cost:
            text += f" +/- {100 * (self.cost - self.ci_low):.2f}"
        return text


class Share(NamedTuple):
    """One player's luck and skill, with the skill's interval. What is not known is NaN."""

    luck: float
    luck_measure: str
    skill: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    skill_measure: str | None = None
    start: float = math.nan
    end: float = math.nan
    """The win chances before and after, which only two players with exact ones have."""
    by_result: float = 0.0
    """What the turns that were entered by their result did, in the measure of luck."""


@dataclass(frozen=True, repr=False, eq=False)
class Review(Replay):
    """A game that people played, with what their mistakes cost and what the dice did."""

    _decisions: list[Decision]
    _measures: list[str]
    """What each person's costs are counted in. People have the first places."""
    _shares: list[Share]
    saved: Path | None
    """The file that `resume` goes on from, if the game was saved."""

    @property
    def decisions(self) -> int:
        return len(self._decisions)

    @property
    def ungraded_turns(self) -> int:
        """How many turns were entered by their result, in whole or from some throw on."""
        return sum(not step.dice and step.action != "take" for step in self.game.history)

    @property
    def measure(self) -> str:
        """What costs are counted in: "win chance", "points" or "turns".

        It is points where win chances are not at hand, and turns for dice that hardly ever fail.
        If people differ in this, it is the first one's.
        """
        return self._measures[0]

    @property
    def exact(self) -> bool:
        """Whether every decision was judged exactly, and none by an estimate."""
        return all(each.exact for each in self._decisions)

    @property
    def mistakes(self) -> pd.DataFrame:
        """One row for each mistake: turn, player, dice, move, better_move, cost, and the turn's
        total before those dice. For an offer, `dice` describes it, and the moves are "take" and
        "fresh".

        Unless the review is `exact`, `ci_low` and `ci_high` are the cost's interval. If some
        mistakes are not counted in the review's `measure`, each row has its own.
        """
        slips = [each for each in self._decisions if each.is_mistake]
        unused = ["exact", "ci_low", "ci_high"] if self.exact else ["exact"]
        if all(slip.measure == self.measure for slip in slips):
            unused.append("measure")
        rows = [(turn, self.players[player], *rest) for turn, player, *rest in slips]
        return pd.DataFrame(rows, columns=list(Decision._fields)).drop(columns=unused)

    @property
    def luck_and_skill(self) -> pd.DataFrame:
        """One row for each player: `luck` and `skill`, each with its measure. Higher is better.

        With the win chances of two players, `start` and `end` are the chance before and after.
        Otherwise those are missing, as is a bot's skill. Luck is always exact. Unless the review
        is, `ci_low` and `ci_high` are the interval of the skill. If there are `ungraded_turns`,
        `by_result` is what those did, by luck and skill together.
        """
        rows = [(name, *share) for name, share in zip(self.players, self._shares, strict=True)]
        frame = pd.DataFrame(rows, columns=["player", *Share._fields])
        if not self.ungraded_turns:
            del frame["by_result"]
        return frame.drop(columns=["ci_low", "ci_high"]) if self.exact else frame

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "measure": self.measure,
            "exact": self.exact,
            "ungraded_turns": self.ungraded_turns,
            "mistakes": records(self.mistakes),
            "luck_and_skill": records(self.luck_and_skill),
            "saved": self.saved and str(self.saved),
        }

    def _page(self) -> list[Block]:
        if not self.game.history:
            return [self._finding()]
        return [
            *self._score_sheet(),
            self._finding(),
            " ".join(self._verdicts()),
            *(block for person in range(len(self._measures)) for block in self._slip_table(person)),
            *self._luck_and_notes(),
        ]

    def _verdicts(self) -> list[str]:
        """Who played best and who was lucky, as far as the game's entries tell."""
        lines = [self._who_played_best(), self._who_was_lucky()]
        if self.ungraded_turns:
            were = prose.count(self.ungraded_turns, "turn was", "turns were")
            lines.append(f"{were} entered by result, with no decisions to grade.")
        return [line for line in lines if line]

    def _is_graded(self, player: int) -> bool:
        if player >= len(self._measures):  # a bot
            return self._shares[player].skill_measure is not None and self._has_thrown(player)
        return any(each.player == player for each in self._decisions)

    def _has_thrown(self, player: int) -> bool:
        return any(step.dice and step.player == player for step in self.game.history)

    def _who_played_best(self) -> str:
        graded = [n for n in range(len(self.players)) if self._is_graded(n)]
        if len({self._shares[n].skill_measure for n in graded}) != 1:
            return ""
        best, *others = sorted(graded, key=lambda n: -self._shares[n].skill)
        name, share = self.players[best], self._shares[best]
        measure = share.skill_measure or self.measure
        margin = _SMALLEST_MISTAKE[measure]
        record = f"gave away {_amount(abs(share.skill), measure)}"
        if share.ci_low < share.ci_high:
            record += f" (an estimate: {interval(abs(share.ci_high), abs(share.ci_low))})"
        elif abs(share.skill) < margin:
            record = "made no mistake"
        if not others:
            return f"Only {name} had decisions to grade, and {record}."
        if level := [n for n in others if self._shares[n].ci_high > share.ci_low - margin]:
            names = " and ".join(self.players[n] for n in (best, *level))
            return f"{names} played best, and cannot be told apart."
        return f"{name} played best, and {record}."

    def _who_was_lucky(self) -> str:
        measure, *others = {share.luck_measure for share in self._shares}
        luck = [share.luck + share.by_result for share in self._shares]
        if others or any(map(math.isnan, luck)):
            return ""
        (most, name), (second, other), *_ = sorted(zip(luck, self.players, strict=True))[::-1]
        ahead = f"{_amount(most - second, measure)} ahead of {other}"
        if self.ungraded_turns:
            return f"The turns went best for {name}, by luck or by good play: {ahead}."
        return f"{name} had the best luck: {ahead}."

    def _slip_table(self, person: int) -> list[Block]:
        title, shown = self._costliest(person)
        if not shown:
            return [f"{title}."] if self._is_graded(person) else []
        rows = [
            [
                str(s.turn),
                f"{s.total:,}",
                s.dice,
                *map(_typed, (s.move, s.better_move)),
                s.cost_text,
            ]
            for s in shown
        ]
        cost = "win chance lost" if all(s.measure == "win chance" for s in shown) else "cost"
        return [Table(title, ["turn", "total", "dice", "played", "better", cost], rows, (2, 3, 4))]

    def _costliest(self, person: int) -> tuple[str, list[Decision]]:
        """A person's costliest mistakes, with a title that counts them all."""
        own = [each for each in self._decisions if each.player == person]
        slips = [each for each in own if each.is_mistake]
        slips.sort(key=lambda slip: (slip.measure != "win chance", -slip.cost))
        found = prose.count(len(slips), "mistake") if slips else "no mistakes"
        title = f"{self.players[person]}: {found} in {prose.count(len(own), 'decision')}"
        shown = slips[: max(_LEAST_EACH, _MISTAKES_SHOWN // len(self._measures))]
        if len(shown) < len(slips):
            title += f"; the {len(shown)} costliest"
        return title, shown

    def _luck_and_notes(self) -> list[Block]:
        shares, is_duel = self._shares, self._shares[0].luck_measure == "win chance"
        skills = [self._skill_text(player) for player in range(len(shares))]
        columns = {"player": self.players}
        if is_duel:
            columns["start"] = [percent(each.start) for each in shares]
            skills = [text.removesuffix(" win chance") for text in skills]
        columns |= {"luck": [_signed(s.luck, s.luck_measure) for s in shares], "skill": skills}
        if self.ungraded_turns:
            columns["by result"] = [_signed(s.by_result, s.luck_measure) for s in shares]
        if is_duel:
            columns["end"] = [self._end_text(each.end) for each in shares]
        title = "Luck and skill, in win chance" if is_duel else "Luck and skill"
        notes = [_DUEL_NOTE] if is_duel else self._notes_at_a_table()
        if self.ungraded_turns:
            notes.append(_BY_RESULT_NOTE)
        table = Table(title, list(columns), list(zip(*columns.values(), strict=True)))
        return [table, " ".join(notes), *([] if self.exact else [_ESTIMATES_NOTE])]

    def _notes_at_a_table(self) -> list[str]:
        notes = [_LUCK_NOTES[each] for each in dict.fromkeys(s.luck_measure for s in self._shares)]
        notes.append(_SKILL_NOTE)
        if any(each.measure != self._measures[each.player] for each in self._decisions):
            notes.append("Last turns are judged in win chance, so this skill leaves them out.")
        return notes

    def _end_text(self, chance: float) -> str:
        return f"{chance:.0%}" if self.game.over else percent(chance)

    def _skill_text(self, player: int) -> str:
        share = self._shares[player]
        if share.skill_measure is None or (self.ungraded_turns and not self._is_graded(player)):
            return "not judged"
        text = _signed(share.skill, share.skill_measure)
        if share.skill_measure == "win chance":
            text += " win chance"
        if any(each.player == player and not each.exact for each in self._decisions):
            text += f" (an estimate: {_signed(share.ci_low)} to {_signed(share.ci_high)})"
        return text


def _signed(change: float, measure: str = "win chance") -> str:
    if math.isnan(change):
        return "not known"
    style = {"points": "+z,.0f", "turns": "+z.3f"}.get(measure, "+z.2%")
    return f"{change:{style}}{_unit(measure)}"


def _typed(move: str) -> str:
    """A move in short, as it can be typed: 1 1 5 bank."""
    return re.sub(r"^keep ([\dxj ]+) .*and (\w+)$", r"\1 \2", move)


def _amount(worth: float, measure: str) -> str:
    return worth_text(worth, measure) + (_unit(measure) or " of a win")


def _unit(measure: str) -> str:
    return "" if measure == "win chance" else f" {measure}"


def worth_text(worth: float, measure: str) -> str:
    digits = {"points": 0, "turns": 3}.get(measure)
    return percent(worth) if digits is None else f"{worth:,.{digits}f}"
