import json

import numpy as np
import pytest

from sim.base import cache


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


def test_two_processes_share_the_cache(tmp_path, start):
    words, env = ("solve", "--set", "target=2000", "--json"), {"DICE10000_CACHE": str(tmp_path)}
    both = [start(*words, env=env) for _ in range(2)]
    one, other = (json.loads(process.communicate()[0]) for process in both)
    assert one == other
    assert len(list(tmp_path.iterdir())) == 1
