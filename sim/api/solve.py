"""The `solve` command."""

from typing import Literal, overload

from sim.api.shared import options
from sim.api.shared.options import Count
from sim.base import parse
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.limits import MAX_PLAYERS
from sim.base.progress import notice
from sim.policy.table_policy import TablePolicy
from sim.results.lone_solution import LoneSolution
from sim.results.solution import Solution
from sim.results.table_solution import TableSolution
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.alone import alone_policy
from sim.solver.duel.optimal import optimal_policy
from sim.solver.table import three
from sim.solver.table.all_rivals import AllRivalsPolicy
from sim.storage import claiming, layout


@overload
def solve(
    rules: RulesLike = None,
    *,
    players: Literal[2] = 2,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Solution: ...


@overload
def solve(
    rules: RulesLike = None,
    *,
    players: Literal[1],
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> LoneSolution: ...


@overload
def solve(
    rules: RulesLike = None,
    *,
    players: Count,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Solution | TableSolution | LoneSolution: ...


def solve(
    rules: RulesLike = None,
    *,
    players: Count = 2,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Solution | TableSolution | LoneSolution:
    """Solve the game of one or two, on one core, or of three, on all. More players get a card."""
    cores, rules = options.jobs(jobs), Rules.load(rules)
    seats = parse.whole(players, "players", 1, MAX_PLAYERS)
    wanted = {1: layout.LONE_SOLUTION, 2: layout.SOLUTION}.get(seats, layout.TABLE_SOLUTION)
    solution: Solution | TableSolution | LoneSolution
    with claiming.reserved(out, wanted, force=force), options.working(cores, no_cache):
        if seats == 1:
            solution = LoneSolution(alone_policy(rules))
        elif seats == 2:
            solution = Solution(optimal_policy(rules), rules)
        else:
            policy = _best_at_table(rules, seats, out is not None)
            solution = TableSolution(policy, rules, seats, cores)
        if out is not None:
            solution.save(out, force=force)
    return solution


def _best_at_table(rules: Rules, players: int, card_will_do: bool) -> TablePolicy:
    if players == 3:
        try:
            return three.optimal_three(rules)
        except InputError as refusal:
            if not card_will_do:
                raise
            notice(f"making the card alone: {refusal}")
    return AllRivalsPolicy(optimal_policy(rules))
