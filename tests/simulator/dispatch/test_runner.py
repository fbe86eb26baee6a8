import joblib
import pytest

import sim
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
