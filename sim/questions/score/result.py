"""The result of `score` on the command line: a throw with its keeps."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from sim.pages.formatting import ENDINGS
from sim.pages.named_dice import dice_fields
from sim.pages.page import Block, Finding, Result, Table
from sim.rulebook.dice import Placed, spell, spell_kept
from sim.rulebook.throws import Throw


@dataclass(frozen=True, repr=False)
class ScoredThrow(Result):
    throw: Throw

    def to_dict(self) -> dict[str, Any]:
        dice, keeps, ending = self.throw
        fields = partial(dice_fields, "dice", with_loadout=isinstance(dice, Placed))
        return {
            **fields(dice),
            "points": self.throw.points,
            "ending": ending and ending.value,
            "keeps": [keep._asdict() | fields(keep.dice) for keep in keeps],
        }

    def _page(self) -> list[Block]:
        dice, keeps, ending = self.throw
        if ending:
            return [Finding(f"{spell(dice)} {ENDINGS[ending]}.")]
        rows = [
            [spell_kept(k.dice), f"{k.points:,}", f"{k.left}{' (hot dice)' * (k.dice == dice)}"]
            for k in keeps
        ]
        return [
            Finding(f"{spell(dice)} scores {self.throw.points:,}."),
            Table("Keeps", ["keep", "points", "dice to throw"], rows),
        ]
