import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sim
from sim.base import cache
from sim.base.errors import InputError


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setenv("DICE10000_CACHE", str(tmp_path / "cache"))

    def compute():
        fetch.computed += 1
        return {"table": np.arange(500.0)}

    def fetch(key="key"):
        assert cache.cached("test", key, compute)["table"].tolist() == list(range(500))
        return fetch.computed

    fetch.computed = 0
    return fetch


def test_each_key_is_computed_once(fetch):
    assert [fetch(), fetch(), fetch("other")] == [1, 1, 2]


@pytest.mark.parametrize(
    "damage", [lambda b: b[:100], lambda b: b"", lambda b: b[:999] + b"\1\2\3" + b[1002:]]
)
def test_a_damaged_entry_is_rebuilt(fetch, damage):
    fetch()
    (entry,) = cache.folder().iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [fetch(), fetch()] == [2, 2]


def test_a_bypassed_cache_is_neither_read_nor_written(fetch):
    with cache.bypassed():
        assert [fetch(), fetch()] == [1, 2]
    assert not cache.folder().exists()


def test_an_unwritable_cache_costs_only_time(fetch, caplog):
    cache.folder().write_text("a file where the folder should be")
    assert [fetch(), fetch()] == [1, 2]
    assert caplog.text.count("cannot write the cache") == 1


def stored(key, megabytes=0.4):
    """Use an entry a minute after the last, and list the kinds of those that remain."""
    for file in cache.folder().glob("*"):
        os.utime(file, (0, file.stat().st_mtime - 60))
    cache.cached(key, key, lambda: {"table": np.zeros(int(megabytes * 1e6), np.uint8)})
    return sorted(file.name.partition("-")[0] for file in cache.folder().glob("*"))


@pytest.mark.usefixtures("fetch")
def test_the_entries_used_longest_ago_make_room(monkeypatch):
    monkeypatch.setenv("DICE10000_CACHE_MB", "1")
    assert [stored(key) for key in "abac"][-1] == ["a", "c"]
    assert stored("large", 1.5) == ["a", "c"]


@pytest.mark.usefixtures("fetch")
def test_orphans_and_old_drafts_go_but_no_other_file(monkeypatch):
    monkeypatch.setenv("DICE10000_CACHE_MB", "1")
    cache.folder().mkdir()
    digest = "0" * 32
    drafts = [f".{kind}-{digest}.npz.{digest}.tmp" for kind in ("killed", "writing")]
    for name in f"orphan-{digest}.npz", "learner-mine.npz", *drafts:
        (cache.folder() / name).write_bytes(bytes(900_000))
    os.utime(cache.folder() / drafts[0], (0, 0))
    assert stored("a") == [".writing", "a", "learner"]


def test_a_limit_that_is_no_number_is_refused(fetch, monkeypatch):
    monkeypatch.setenv("DICE10000_CACHE_MB", "2GB")
    with pytest.raises(InputError, match="DICE10000_CACHE_MB must be a whole number"):
        fetch()


def test_writers_that_evict_each_others_entries_get_their_own(fetch, monkeypatch):
    def use(number):
        found = cache.cached("test", number % 7, lambda: {"table": np.full(50_000, number % 7)})
        return set(found["table"]) == {number % 7}

    monkeypatch.setenv("DICE10000_CACHE_MB", "1")
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(use, range(60)))
    assert sum(file.stat().st_size for file in cache.folder().iterdir()) <= 10**6


def test_two_processes_share_the_cache(tmp_path, start):
    sim.solve(sim.Rules(target=500))  # or both would compile the solver
    words, env = ("solve", "--set", "target=2000", "--json"), {"DICE10000_CACHE": str(tmp_path)}
    both = [start(*words, env=env) for _ in range(2)]
    one, other = (json.loads(process.communicate()[0]) for process in both)
    assert one == other
    assert len(list(tmp_path.iterdir())) == 1
