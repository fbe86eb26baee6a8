import argparse
import json
import os
import platform
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.baselines import Yardstick
from benchmarks.comparisons import GROUPS, SLOW


def figure(value: float) -> str:
    return (
        f"{value / 1e6:.3g} M"
        if value >= 1e6
        else f"{value:,.0f}"
        if value >= 100
        else f"{value:.3g}"
    )


def line(row: dict[str, Any]) -> str:
    bound = "at_least" if row["at_most"] is None else "at_most"
    target = "" if row["met"] is None else f"{bound.replace('_', ' ')} {row[bound]:g}"
    cells = [
        row["what"],
        f"{figure(row['ours'])} {row['unit']}",
        f"{row['baseline']}: {figure(row['theirs'])}",
        f"{figure(row['ratio'])} ({figure(min(row['ratios']))} to {figure(max(row['ratios']))})",
        f"{target}: MISSED" if row["met"] is False else target,
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument(
        "groups", nargs="*", help=f"of {', '.join(GROUPS)} (default: not {' or '.join(SLOW)})"
    )
    parser.add_argument("--runs", type=int, default=5, help="runs behind each median (default: 5)")
    parser.add_argument("--json", type=Path, default=Path(__file__).with_name("results.json"))
    options, rows = parser.parse_args(), []
    if unknown := set(options.groups) - GROUPS.keys():
        parser.error(f"there is no group {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"DICE10000_CACHE": scratch, "DICE10000_PROGRESS": "0"}
        yardstick = Yardstick.build(Path(scratch))
        if yardstick is None:
            print("There is no C compiler, so comparisons with C are skipped.", file=sys.stderr)
        print("| work | ours | baseline | ratio (range) | target |\n" + "| --- " * 5 + "|")
        for name in options.groups or [name for name in GROUPS if name not in SLOW]:
            for comparison in GROUPS[name](yardstick):
                rows.append({"group": name} | comparison.measure(options.runs))
                print(line(rows[-1]), flush=True)
    machine = {
        "machine": platform.machine(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
    }
    options.json.write_text(json.dumps(machine | {"results": rows}, indent=1))
    print(f"\nThe same as JSON: {os.path.relpath(options.json)}", file=sys.stderr)


main()
