import os
import sys
import threading
import types

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib.parallel import ThreadingBackend

import sim
from sim.simulator.dispatch.cores import Cores
from tests.examples import SHORT, drops_fives

BACKENDS = ["sequential", "threading", "multiprocessing", "loky", "dask"]


@pytest.fixture(params=BACKENDS)
def backend(request):
    if request.param != "dask":
        with joblib.parallel_config(backend=request.param):
            yield
        return
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    local["threads_per_worker"] = 2
    with (
        LocalCluster(n_workers=1, processes=False, protocol="tcp", **local) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        yield


def play(bots=(drops_fives, "threshold"), **more):
    return sim.tournament(bots, games=50_001, rules=SHORT, seed=5, keep_games=True, **more)


def test_every_backend_gives_the_same_games(backend):
    with joblib.parallel_config(backend="threading"):
        alone = play(jobs=1)
    spread = play(jobs=2)
    assert spread.to_dict() == alone.to_dict()
    assert spread.game_rows.equals(alone.game_rows)


def test_every_backend_hands_over_a_bots_error(backend):
    class Broken:
        def move(self, game, rng):
            raise ValueError(threading.Lock())

    with pytest.raises(sim.BotError, match="Broken raised ValueError"):
        play([Broken, "threshold"], jobs=2)


class Echo:
    stop = threading.Event()

    def play(self, span, tables, keep_games):
        return span

    play_for_another = play


@pytest.mark.parametrize(
    ("name", "keep_games", "wave"),
    [("multiprocessing", False, 4), ("threading", True, 4), ("threading", False, 256)],
)
def test_results_come_in_order_and_in_waves(monkeypatch, name, keep_games, wave):
    # Forked workers find the class under its module's name.
    monkeypatch.setitem(sys.modules, __name__, types.SimpleNamespace(Echo=Echo))
    spans = iter([(range(n, n + 1), np.zeros(1)) for n in range(300)])
    with joblib.parallel_config(backend=name):
        results = Cores(2).play(Echo(), spans, keep_games)
        assert [next(results).start for _ in range(4)] == [0, 1, 2, 3]
        assert next(spans)[0].start == wave
        results.close()


@pytest.mark.parametrize(
    ("config", "jobs", "workers"),
    [
        ({}, None, 8),
        ({"backend": "threading"}, None, 8),
        ({"require": "sharedmem"}, None, 8),
        ({"n_jobs": 1}, None, 1),
        ({"n_jobs": 3}, None, 3),
        ({"n_jobs": -2}, None, 7),
        ({"n_jobs": 3, "backend": "threading"}, None, 3),
        ({"n_jobs": 3}, 2, 2),
        ({"n_jobs": 3}, -1, 8),
    ],
)
def test_jobs_come_from_the_call_then_from_joblibs_config_then_from_the_cores(
    monkeypatch, config, jobs, workers
):
    started, configure = [], ThreadingBackend.configure

    def noting(*args, **kwargs):
        started.append(kwargs["n_jobs"] if kwargs["n_jobs"] > 0 else 8)
        return configure(*args, **kwargs)

    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 8)
    monkeypatch.setattr(ThreadingBackend, "configure", noting)
    with joblib.parallel_config(**config):
        sim.tournament(["threshold:300", "threshold:500"], games=2, rules=SHORT, seed=1, jobs=jobs)
    assert started == [workers]


@pytest.mark.parametrize(
    ("config", "is_here"),
    [
        ({"require": "sharedmem"}, True),
        ({"require": "sharedmem", "backend": "loky"}, True),
        ({"prefer": "threads"}, True),
        ({"prefer": "processes"}, False),
    ],
)
def test_what_joblibs_config_requires_or_prefers_decides_where_games_are_played(config, is_here):
    home = os.getpid(), threading.get_ident()

    class Placed:
        def move(self, game, rng):
            assert (os.getpid(), threading.get_ident()) != home
            assert (os.getpid() == home[0]) == is_here
            return game.legal_moves()[-1]

    with joblib.parallel_config(**config):
        result = sim.tournament([Placed, "threshold"], games=20, rules=SHORT, seed=1, jobs=2)
    assert list(result.standings["games"]) == [20, 20]


@pytest.mark.filterwarnings("error")
def test_dropping_the_rest_of_a_run_gives_no_warning():
    results = Cores(2).play(Echo(), iter([(range(1), np.zeros(1))] * 300), keep_games=False)
    assert next(results) == range(1)
    results.close()
