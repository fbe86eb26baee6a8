"""A comparison with a baseline, and the ways to time one."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

_IN_A_PROCESS = """
import json, sys, time
import sim
{before}
started, cpu = time.perf_counter(), time.process_time()
{work}
found = dict(seconds=time.perf_counter() - started, cpu=time.process_time() - cpu)
if sys.platform == "linux":  # there, ru_maxrss would include the parent's peak
    peak = 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
elif sys.platform == "darwin":
    import resource
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
else:
    import psutil
    peak = psutil.Process().memory_info().peak_wset
print(json.dumps(dict(found, mebibytes=peak / 2**20, count=globals().get("count"))))
"""


class Comparison(NamedTuple):
    what: str
    unit: str
    ours: Callable[[], float]
    baseline: str
    theirs: Callable[[], float]
    at_least: float | None = None
    at_most: float | None = None

    def measure(self, runs: int) -> dict[str, Any]:
        """The two take turns, so that a busy moment on the machine hits both."""
        pairs = [(self.ours(), self.theirs()) for _ in range(runs)]
        ratios = [ours / theirs for ours, theirs in pairs]
        ratio = statistics.median(ratios)
        met = ratio >= self.at_least if self.at_least is not None else None
        return {
            "what": self.what,
            "unit": self.unit,
            "ours": statistics.median(ours for ours, _ in pairs),
            "baseline": self.baseline,
            "theirs": statistics.median(theirs for _, theirs in pairs),
            "ratio": ratio,
            "ratios": ratios,
            "at_least": self.at_least,
            "at_most": self.at_most,
            "met": ratio <= self.at_most if self.at_most is not None else met,
        }


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command_seconds(*arguments: str, **variables: str) -> float:
    command = [sys.executable, *arguments]
    return seconds(lambda: subprocess.check_output(command, env=os.environ | variables))


def in_a_process(work: str, before: str = "", **variables: str) -> dict[str, float]:
    """What `work` takes by the clock, of all cores and of memory, and any `count` it leaves."""
    script = _IN_A_PROCESS.format(work=work, before=before)
    output = subprocess.check_output([sys.executable, "-c", script], env=os.environ | variables)
    return dict(json.loads(output))
