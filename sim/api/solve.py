"""The `solve` command."""

from typing import Literal, overload

from sim.api.shared import options
from sim.api.shared.options import Count
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.progress import notice
from sim.policy.table_policy import TablePolicy
from sim.results.solution import Solution
from sim.results.table_solution import TableSolution
from sim.rulebook.ruleset import Rules, RulesLike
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
    players: Count,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Solution | TableSolution: ...


def solve(
    rules: RulesLike = None,
    *,
    players: Count = 2,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Solution | TableSolution:
    """Solve the game of two, on one core, or of three, on all. A larger table gets a card."""
    cores, rules, seats = options.jobs(jobs), Rules.load(rules), options.players(players)
    wanted = layout.SOLUTION if seats == 2 else layout.TABLE_SOLUTION
    with claiming.reserved(out, wanted, force=force), options.working(cores, no_cache):
        solution = (
            Solution(optimal_policy(rules), rules)
            if seats == 2
            else TableSolution(_best_at_table(rules, seats, out is not None), rules, seats, cores)
        )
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
