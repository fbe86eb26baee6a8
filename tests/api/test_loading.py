import json

import pytest

import sim
from sim.api.naming import Resolver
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
