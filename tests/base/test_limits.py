import pytest

from sim import InputError
from sim.base import container
from sim.base.limits import require_memory

MIB = 2**20


def v1(group, limit):
    return {
        f"memory/{group}/memory.limit_in_bytes": limit,
        f"memory/{group}/memory.usage_in_bytes": 60 * MIB,
        f"memory/{group}/memory.stat": f"total_active_file {MIB}\ntotal_inactive_file {9 * MIB}",
    }


def v2(group, limit):
    return {
        f"{group}/memory.max": limit,
        f"{group}/memory.current": 60 * MIB,
        f"{group}/memory.stat": f"anon 5\nactive_file {MIB}\ninactive_file {9 * MIB}",
    }


@pytest.fixture
def inside(write, tmp_path, monkeypatch):
    monkeypatch.setattr(container, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(container, "_MOUNT", tmp_path)
    return lambda files: [write(name, f"{text}\n") for name, text in files.items()]


@pytest.mark.parametrize(
    "files",
    [
        {"self": "0::/"} | v2(".", 100 * MIB),
        {"self": "0::/job/step"} | v2("job", 100 * MIB) | v2("job/step", "max"),
        {"self": "5:cpu:/\n4:memory:/docker/abc\n0::/"} | v1(".", 100 * MIB),
        {"self": "4:memory:/job"} | v1("job", 100 * MIB) | v1(".", 2**63 - 4096),
    ],
)
def test_work_must_fit_in_the_container(inside, files):
    inside(files)
    require_memory(50 * MIB, "this")
    with pytest.raises(InputError, match="this needs about"):
        require_memory(50 * MIB + 1, "this")


@pytest.mark.parametrize("files", [{}, {"self": "0::/"} | v2(".", "max")])
def test_without_a_limit_the_machine_decides(inside, files):
    inside(files)
    require_memory(51 * MIB, "this")
    with pytest.raises(InputError, match="this needs about"):
        require_memory(2**60, "this")
