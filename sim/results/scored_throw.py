"""The result of `score` on the command line: a throw with its keeps."""

from dataclasses import dataclass
from typing import Any

from sim.base import prose
from sim.results.formatting import ENDINGS
from sim.results.page import Block, Finding, Result, Table
from sim.rulebook.throws import Throw


@dataclass(frozen=True, repr=False)
class ScoredThrow(Result):
    throw: Throw

    def to_dict(self) -> dict[str, Any]:
        return {
            "dice": self.throw.dice,
            "points": self.throw.points,
            "ending": self.throw.ending and self.throw.ending.value,
            "keeps": [keep._asdict() for keep in self.throw.keeps],
        }

    def _page(self) -> list[Block]:
        dice, keeps, ending = self.throw
        if ending:
            return [Finding(f"{prose.spell(dice)} {ENDINGS[ending]}.")]
        rows = [
            [prose.spell(k.dice), f"{k.points:,}", f"{k.left}{' (hot dice)' * (k.dice == dice)}"]
            for k in keeps
        ]
        return [
            Finding(f"{prose.spell(dice)} scores {self.throw.points:,}."),
            Table("Keeps", ["keep", "points", "dice to throw"], rows),
        ]
