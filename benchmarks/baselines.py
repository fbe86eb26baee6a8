"""What we measure against: the C yardstick, and the simulator that one would write in Python."""

import json
import random
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from pathlib import Path


class Yardstick:
    """`duel.c`, compiled for this machine unless another processor is named."""

    def __init__(self, compiler: str, scratch: Path, processor: str = "native") -> None:
        self._compiler, self._program = compiler, scratch / f"duel-{processor}"
        flags = "-O3", f"-march={processor}", "-o", self._program
        subprocess.run([compiler, *flags, Path(__file__).with_name("duel.c")], check=True)

    def compiled_for(self, processor: str) -> "Yardstick":
        return Yardstick(self._compiler, self._program.parent, processor)

    @classmethod
    def build(cls, scratch: Path) -> "Yardstick | None":
        compiler = next(filter(None, map(shutil.which, ["cc", "gcc", "clang"])), None)
        return cls(compiler, scratch) if compiler else None

    def games_per_second(self) -> float:
        return self._run()["games_per_second"]

    def throws_per_second(self) -> float:
        figures = self._run()
        return figures["games_per_second"] * figures["rolls_per_game"]

    def _run(self) -> dict[str, float]:
        output = subprocess.check_output([self._program, "1500000", "300", "500"])
        return dict(json.loads(output))


def best_keep(dice: Sequence[int]) -> tuple[int, int]:
    """The most points under the classic rules, and how many dice that takes."""
    counts = Counter(dice)
    if len(counts) == 6:
        return 3000, 6
    if list(counts.values()) == [2, 2, 2]:
        return 1500, 6
    points = used = 0
    for face, count in counts.items():
        triples, singles = count // 3, count % 3 if face in (1, 5) else 0
        points += triples * (1000 if face == 1 else 100 * face) + singles * (
            100 if face == 1 else 50
        )
        used += 3 * triples + singles
    return points, used


def turn(bank_at: int, rng: random.Random) -> int:
    total, dice = 0, 6
    while total < bank_at:
        points, used = best_keep(rng.choices(range(1, 7), k=dice))
        if not points:
            return 0
        total, dice = total + points, dice - used or 6
    return total


def game(thresholds: Sequence[int], rng: random.Random) -> int:
    needs, player = [10_000, 10_000], rng.randrange(2)
    while True:
        needs[player] -= turn(min(needs[player], thresholds[player]), rng)
        if needs[player] <= 0:
            return player
        player = 1 - player
