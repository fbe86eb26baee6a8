import json
import subprocess
import sys
import time

import joblib
import pytest
from distributed import Client, LocalCluster

import sim
from sim.results.checkpoint import Checkpoint
from tests.examples import SHORT, drops_fives, uncompilable

MINE = """
    import sim
    from my_helper import bar

    @sim.strategy
    def mine(turn):
        return turn.total >= bar(turn.dice)
"""


@pytest.fixture
def mine(write):
    write("bots/my_helper.py", "def bar(dice):\n    return 150 * dice\n")
    return write("bots/mine.py", MINE)


def test_a_seed_gives_the_same_result_for_any_jobs_and_backend(mine):
    def run(jobs):
        bots = [mine, drops_fives, uncompilable, "optimal"]
        return sim.tournament(bots, games=20_001, players=3, rules=SHORT, seed=5, jobs=jobs)

    alone = run(1).to_dict()
    assert run(3).to_dict() == alone
    with joblib.parallel_config(backend="loky"):
        assert run(2).to_dict() == alone


def test_a_players_games_do_not_depend_on_jobs_either():
    one, two = (
        sim.tournament(["random", "threshold"], games=250, rules=SHORT, seed=5, jobs=jobs)
        for jobs in (1, 2)
    )
    assert one.to_dict() == two.to_dict()


def test_a_cluster_that_loses_a_worker_gives_the_same_result(mine, start, tmp_path):
    words = ["tournament", mine, "optimal", "threshold", "--set", "target=1500"]
    words += ["--games", "8M", "--seed", "3", "--json"]
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard"]
        (tmp_path / "elsewhere").mkdir()
        workers = [
            subprocess.Popen(command, cwd=tmp_path / "elsewhere", stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=60)
            run, out = start(*words, "--scheduler", address, "--out", "run"), tmp_path / "run"
            while not ((out / "progress.npz").exists() and (done := Checkpoint.load(out)[2])):
                assert run.poll() is None, run.stderr.read()
                time.sleep(0.02)
            workers[0].kill()
            assert done < 24_000_000
            remote, errors = run.communicate(timeout=120)
            assert run.returncode == 0, errors
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert json.loads(remote) == json.loads(start(*words).communicate()[0])
