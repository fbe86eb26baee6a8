import os
import platform
import subprocess
import sys

import pytest

SCORE = "import sim; print(sim.score([[1, 5, 5]])[0])"


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_compiled_kernel_that_was_cut_short_is_rebuilt(tmp_path, ending):
    def score():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", SCORE], env=env, text=True)

    score()
    (file,) = tmp_path.rglob(f"*.{ending}")
    size = file.stat().st_size
    os.truncate(file, size // 2)
    assert score() == "200\n"
    assert file.stat().st_size > 0.9 * size


def test_every_kernel_gives_the_same_results_as_plain_python():
    program = """
import sim
rules = sim.Rules(target=200, dice=3, final_round=True, hot_dice="forced")
short = sim.Rules(target=150, dice=2, farkle_penalty=50)
bots = ["threshold:100", "catch-up", "expected-value:2"]
print(sim.score([[1, 5, 5]]), sim.turns("threshold", rules=short, turns=50, seed=1).mean)
print(sim.tournament(bots, rules=rules, games=9, players=3, seed=1).turn_stats)
print(f"{sim.audit('threshold:50', rules=short).win_rate_vs_best_response:.8f}")
print(sim.training_data(40, rules=short, seed=1).positions)
print(f"{sim.learn(short, games=20, seed=1).weights.sum():.2f}")
"""
    compiled, plain = (
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"NUMBA_DISABLE_JIT": flag}
        )
        for flag in "01"
    )
    assert plain == compiled


def test_the_engine_that_another_process_compiles_is_the_one_that_plays(tmp_path):
    program = """
import sim
from sim.simulator.engine.kernel import play_ticks
sim.tournament(["threshold:300", "threshold:500"], games=10, jobs=2)
print(len(play_ticks.stats.cache_hits), len(play_ticks.stats.cache_misses))
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "0"}
    assert subprocess.check_output([sys.executable, "-c", program], env=env, text=True) == "1 0\n"


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="it compiles for Intel")
def test_a_pass_over_the_lanes_fills_the_widest_vectors_of_an_intel_processor():
    program = """
import numba
from sim.simulator.engine.masks import in_use
from sim.simulator.engine.memory import LANE_RECORD

@numba.njit((numba.from_dtype(LANE_RECORD),))
def bank(lanes):
    for lane in in_use(lanes):
        lanes.gain[lane] += lanes.total[lane]

print(*bank.inspect_asm().values())
"""
    env = os.environ | {"NUMBA_CPU_NAME": "skylake-avx512", "NUMBA_CPU_FEATURES": ""}
    assert "%zmm" in subprocess.check_output([sys.executable, "-c", program], env=env, text=True)


@pytest.mark.parametrize(
    ("loss", "name"),
    [
        ("del caching.Cache._load_overload", "_load_overload"),
        ("del caching.IndexDataCacheFile._load_index", "_load_index"),
        ("dispatcher.Dispatcher._cache = property(None, lambda *_: None)", "_cache"),
    ],
)
def test_a_numba_without_a_private_name_that_we_use_fails_at_once(loss, name):
    program = f"from numba.core import caching, dispatcher; {loss}; {SCORE}"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    error = run.stderr.splitlines()[-1]
    assert error.startswith("AttributeError")
    assert name in error or "no deleter" in error


def test_warnings_are_still_shown_after_a_bot_has_waited_for_another_threads_compiling():
    program = """
import threading, time, warnings
from functools import partial
from numba.core.compiler_lock import global_compiler_lock
from sim.policy.functions.compiling import Compiled

def like_numba():
    with global_compiler_lock, warnings.catch_warnings(record=True):
        begun.set()
        time.sleep(1)

Compiled(partial(lambda turn: turn.total > 100), 2, is_choice=True)  # loads all that it needs
begun = threading.Event()
threading.Thread(target=like_numba).start()
begun.wait()
Compiled(partial(lambda turn: turn.total > 300), 2, is_choice=True)
warnings.warn("still heard")
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert "UserWarning: still heard" in run.stderr
