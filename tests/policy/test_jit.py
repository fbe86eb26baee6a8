import os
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
