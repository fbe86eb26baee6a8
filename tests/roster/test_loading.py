import importlib
import json
import pickle
import shutil
import sys
from pathlib import Path

import pytest

import sim
from sim.roster.naming import Resolver
from sim.usercode import parcel
from tests.examples import SHORT

BOT = """
    import sim, helpers
    from helpers import limit

    @sim.strategy
    def mine(turn):
        return turn.total >= limit(turn)
"""


def helper(total):
    return f"def limit(turn):\n    return {total} + 0 * turn.score * turn.rival\n"


def first_wins(*bots):
    return sim.evaluate(bots, rules=sim.Rules(target=800, dice=3)).results["win_rate"][0]


@pytest.fixture(scope="module")
def low_against_high():
    rate = first_wins("threshold:300", "threshold:1000")
    assert abs(rate - 0.5) > 0.01
    return rate


def test_each_bot_has_its_own_helpers_as_they_are_now(write, caplog):
    def rate(*bots):
        return sim.tournament(bots, games=2000, seed=1).standings["wins"].tolist()

    bots = [write(f"{name}/bot.py", BOT) for name in ("alice", "bob")]
    write("alice/helpers.py", helper(300))
    for total in (900, 500):
        write("bob/helpers.py", helper(total))
        assert rate(*bots) == rate("threshold:300", f"threshold:{total}")
    assert "plain Python" not in caplog.text


def test_assigned_bots_count_and_imported_ones_do_not(write):
    source = "from strategies import *\nfrom strategies import threshold as t\ntop = optimal\n"
    assert [bot.label for bot in Resolver().bots(write("a.py", source))] == ["a.py:top"]


def test_a_variant_gets_a_keep_rating_that_is_defined_after_it(write):
    source = """
        import sim
        @sim.strategy
        def a(turn, at=300):
            return turn.total >= at
        b = a(500)
        a.keep(lambda turn: turn.dice)
    """
    file = write("a.py", source)
    result = sim.evaluate([f"{file}:b", f"{file}:a:500"], rules=SHORT)
    assert result.results["win_rate"][0] == pytest.approx(0.5)


def test_a_program_that_a_bot_starts_cannot_spoil_the_json(write, start):
    source = "import os\nfrom strategies import threshold\nos.system('echo hi')\nb = threshold(1)"
    run = start("turns", write("a.py", source), "--turns", 5, "--json")
    out, errors = run.communicate()
    assert (json.loads(out)["turns"], "hi" in errors) == (5, True)


@pytest.mark.parametrize(
    "body",
    [
        "return turn.total >= helpers.LIMIT",
        "import helpers as h\n    return turn.total >= h.LIMIT",
        "from helpers import LIMIT\n    return turn.total >= LIMIT",
        "import lib.config\n    return turn.total >= lib.config.limit()",
        "from lib import config\n    return turn.total >= config.limit()",
        "return turn.total >= importlib.import_module('help' + 'ers').LIMIT",
    ],
)
def test_a_bot_gets_its_own_neighbours_however_it_imports_them(
    write, monkeypatch, low_against_high, body
):
    imports = "import importlib, sim" + ", helpers" * ("import" not in body)
    for folder, limit in [(".", 300), ("old", 1000)]:
        write(f"{folder}/mybots.py", f"{imports}\n@sim.strategy\ndef mine(turn):\n    {body}\n")
        write(f"{folder}/helpers.py", f"LIMIT = {limit}")
        write(f"{folder}/lib/value.py", f"LIMIT = {limit}")
        write(f"{folder}/lib/config.py", "def limit():\n from .value import LIMIT\n return LIMIT")
    monkeypatch.syspath_prepend(Path.cwd())
    assert first_wins("mybots.py", "old/mybots.py") == pytest.approx(low_against_high, abs=1e-12)
    assert not {"helpers", "lib", "lib.config"} & sys.modules.keys()


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("from importlib import import_module as load", "found = load('helpers')"),
        ("from importlib import *", "found = import_module('helpers')"),
        ("import importlib as lib", "found = lib.import_module('helpers')"),
        ("import importlib", "load = importlib.__import__; found = load('helpers')"),
        ("import importlib", "found = getattr(importlib, 'import_module')('helpers')"),
        ("load = __import__", "found = load('helpers')"),
        ("", "from importlib import import_module as load; found = load('helpers')"),
        ("from importlib import import_module as f\nALL = [f]", "[found] = map(*ALL, ['helpers'])"),
    ],
)
def test_an_importing_function_finds_the_neighbours_under_any_name(
    write, monkeypatch, low_against_high, top, body
):
    bot = f"@sim.strategy\ndef mine(turn):\n {body}\n return turn.total >= found.LIMIT"
    for folder, limit in [(".", 300), ("old", 1000)]:
        write(f"{folder}/mybots.py", f"import sim\n{top}\n{bot}")
        write(f"{folder}/helpers.py", f"LIMIT = {limit}")
    monkeypatch.syspath_prepend(Path.cwd())
    bots = Resolver().bots(["mybots.py", "old/mybots.py"])
    assert first_wins(*bots) == pytest.approx(low_against_high, abs=1e-12)
    sent = pickle.loads(parcel.pack(bots, bots))
    assert [bot(sim.Turn(total=500)) for bot in sent] == [True, False]
    assert "helpers" not in sys.modules


def test_a_module_that_the_program_has_imported_is_shared_only_with_its_neighbours(
    write, monkeypatch
):
    bots = [write(f"{name}/bot.py", BOT) for name in ("alice", "bob")]
    write("alice/helpers.py", helper(300))
    write("bob/helpers.py", helper(900))
    monkeypatch.syspath_prepend("alice")
    mine = importlib.import_module("helpers")
    try:
        mine.limit = lambda turn: 500
        alice, bob = Resolver().bots(bots)
        assert [bot(sim.Turn(total=t)) for t in (450, 850) for bot in (alice, bob)] == [0, 0, 1, 0]
        assert sys.modules["helpers"] is mine
        sent = pickle.loads(parcel.pack([alice, bob], [alice, bob]))
        assert [bot(sim.Turn(total=850)) for bot in sent] == [True, False]
    finally:
        del sys.modules["helpers"]


def test_a_library_that_is_installed_below_the_bots_folder_stays_imported(write, monkeypatch):
    write(".local/lib/python3/site-packages/their_library.py", "LIMIT = 300")
    monkeypatch.syspath_prepend(Path(".local/lib/python3/site-packages").resolve())
    write("their_library.py", "raise ValueError('a neighbour hides a library')")
    Resolver().one(write("a.py", "import their_library, strategies\nb = strategies.threshold(1)"))
    assert sys.modules.pop("their_library").LIMIT == 300


def test_a_worker_gets_neighbours_that_are_imported_inside_a_function(write, tmp_path):
    write("far/one.py", "import two\nLIMIT = 400")
    write("far/two.py", "import one")
    source = "import sim\n@sim.strategy\ndef b(turn):\n import one\n return turn.total > one.LIMIT"
    bot = Resolver().one(write("far/a.py", source))
    packed = parcel.pack(bot, bot)
    shutil.rmtree(tmp_path / "far")
    assert [pickle.loads(packed)(sim.Turn(total=total)) for total in (400, 450)] == [False, True]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_annotations_may_name_what_only_type_checkers_import(write):
    source = """
        import sim

        @sim.strategy
        def mine(turn: Turn, bank_at: int = 300, spare: Unknown = None) -> bool:
            return turn.total >= bank_at + 0 * turn.score * turn.rival

        class Player:
            last: Move

            def __init__(self, pick: Index = 1):
                self.pick = pick

            def move(self, game: Game, rng: Generator) -> Move:
                return game.legal_moves()[self.pick]
    """
    sim.tournament([write("a.py", source)], games=4, out="run")
    assert sim.replay("run").winner
    with pytest.raises(sim.InputError, match="whole number"):
        Resolver().one("a.py:mine:2.5")
    bots = Resolver().bots("a.py")
    assert pickle.loads(parcel.pack(bots, bots))[0](sim.Turn(total=300))
