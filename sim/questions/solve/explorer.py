"""The explorer: one HTML file in which to move two scores and see which totals to bank.

It has no server, so it only looks up what is written into it. For each hand and situation that is
the runs of totals that are played alike, which is far smaller than a table of every total.
"""

import base64
import gzip
import html
import math
from pathlib import Path
from typing import Any

import numpy as np

from sim.base import cache
from sim.base.arrays import Ints
from sim.base.files import PathLike, as_path, write_text
from sim.base.progress import counted
from sim.base.threads import in_order
from sim.best_turn.cutoffs import highest_score
from sim.model.course import room
from sim.model.hands import FRESH
from sim.model.situations import Situations
from sim.pages.dice import DiceLeft, Sides, dice_name
from sim.pages.formatting import rules_name
from sim.policy.value_policy import ValuePolicy
from sim.rulebook.ruleset import Rules
from sim.rulebook.words import in_words
from sim.solver.table.all_rivals import AllRivalsPolicy

THROW, BANK, BARRED, WIN, PAST = range(5)
"""What to do on a total. The last is for totals past an exact target, which no turn has."""
_MOST_ROWS = 800_000
"""Situations times hands. With more, only every so many scores are listed."""
_LEAST_OVERSHOOT, _WHOLE = 60, 10_000


class Explorer:
    """Where a policy banks, by two scores. It draws itself in Jupyter, and can `save` itself.

    At a table of more than two, all the rivals are level.
    """

    def __init__(self, policy: ValuePolicy, rules: Rules, sides: Sides, players: int) -> None:
        import jinja2

        hands = DiceLeft(policy.rules, sides.own)
        axes = _axes(policy, players, len(hands.hands))
        numbers = [hands.number(hand) for hand in hands.hands.values()]
        top = max(axes["rival"][-1] + 1, policy.terms.goal) - policy.terms.lowest
        top = max(top, policy.terms.entry)

        def packed() -> dict[str, Any]:
            tables = _tables(policy, _situations(axes, players), numbers, top)
            return {"bytes": np.frombuffer(gzip.compress(tables, 6, mtime=0), np.uint8)}

        stored = cache.cached("explorer", (policy.name, policy.rules, players, numbers), packed)
        about: dict[str, Any] = {
            "axes": [[name, values] for name, values in axes.items()],
            "step": policy.terms.step,
            "goal": policy.terms.goal,
            "top": top,
            "hands": list(hands.hands),
            "players": players,
            "hasChances": not isinstance(policy, AllRivalsPolicy),
            "finalRound": rules.final_round,
        }
        here = Path(__file__)
        template = here.with_suffix(".html").read_text("utf-8")
        self.html: str = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
            about=about,
            tables=base64.b64encode(stored["bytes"].tobytes()).decode(),
            script=here.with_suffix(".js").read_text("utf-8"),
            name=rules_name(rules),
            dice=[] if sides.are_fair else list(map(dice_name, sides)),
            rules=rules,
            words=in_words(rules),
            spacing=_spacing(axes["score"]) * policy.terms.step,
        )
        """The whole page."""
        self._height = 420 + 80 * min(len(numbers), 6)

    def save(self, file: PathLike) -> None:
        write_text(as_path(file), self.html)

    def __repr__(self) -> str:
        return "<explorer: it draws itself in Jupyter, and save(FILE) writes it as HTML>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Explorer" sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" '
            f'style="width: 100%; height: {self._height}px; border: 0"></iframe>'
        )


def _spacing(scores: list[int]) -> int:
    return scores[1] - scores[0] if scores[1:] else 1


def _axes(policy: ValuePolicy, players: int, hands: int) -> dict[str, list[int]]:
    """The values of all that tells situations apart. Scores are in steps, and 0 is among them."""
    terms, highest = policy.terms, policy.terms.goal - 1
    if players == 2:
        overshoot = max(terms.goal // 2, _LEAST_OVERSHOOT)
        highest = min(highest_score(policy.rules), terms.goal + overshoot)
    counts = list(range(terms.farkle_counts))
    axes = {
        "round": list(range(1, terms.rounds + 1)) or [0],
        "seat": list(range(1, players + 1)) if terms.has_clock else [0],
        "farkles": counts,
        "rivalFarkles": counts,
    }
    pairs = (terms.goal - terms.lowest) * (highest + 1 - terms.lowest)
    stride = math.ceil(math.sqrt(hands * pairs * math.prod(map(len, axes.values())) / _MOST_ROWS))
    first = -(-terms.lowest // stride) * stride
    ends = {"score": terms.goal, "rival": highest + 1}
    return axes | {name: list(range(first, end, stride)) for name, end in ends.items()}


def _situations(axes: dict[str, list[int]], players: int) -> list[Situations]:
    """Every situation in the order of the axes, with a batch for each round."""
    round, seat, farkles, rival_farkles, score, rival = (
        each.ravel() for each in np.meshgrid(*axes.values(), indexing="ij")
    )
    scores = np.column_stack([score, *[rival] * (players - 1)])
    counts = np.column_stack([farkles, *[rival_farkles] * (players - 1)])
    every = Situations.at(scores, counts, seat, round)
    return [every.take(round == each) for each in axes["round"]]


def _tables(policy: ValuePolicy, rounds: list[Situations], hands: list[int], top: int) -> bytes:
    """Each situation's win chance, as its change from the last, and then the runs by hand.

    A run is 8 times its first total plus what to do there, so one on total 1 starts a situation.
    """
    batches = [turns.take(some) for turns in rounds for some in policy.batches(len(turns))]

    def solved(turns: Situations) -> tuple[Ints, list[Ints]]:
        first, which = policy.kinds(turns)
        bank, roll = policy.values(turns.take(first))
        plays = np.where(bank >= roll, BANK, np.where(bank > -np.inf, THROW, BARRED).astype("i1"))
        totals = np.arange(1, top + 1)
        plays = plays.take(totals, axis=1, mode="clip").transpose(2, 0, 1)[hands][:, which]
        plays[(plays == BANK) & (totals >= turns.winning_bank(policy.terms)[:, np.newaxis])] = WIN
        plays[:, totals > room(policy.terms, turns.score)[:, np.newaxis]] = PAST
        starts = np.diff(plays, prepend=np.int8(-1)) != 0
        runs = [
            8 * totals[at.nonzero()[1]] + own[at] for own, at in zip(plays, starts, strict=True)
        ]
        return np.rint(roll[which, 0, FRESH] * _WHOLE).clip(0, _WHOLE).astype(np.int64), runs

    found = list(counted("making the explorer", in_order(solved, batches), "batches", len(batches)))
    chances = np.diff(np.concatenate([chances for chances, _ in found]), prepend=0)
    runs = (runs[hand] for hand in range(len(hands)) for _, runs in found)
    return np.concatenate([chances, *runs]).astype("<i4").tobytes()
