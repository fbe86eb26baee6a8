"""The `solve` command."""

from sim.api.shared import options
from sim.api.shared.options import Count
from sim.base import cache
from sim.base.files import PathLike
from sim.results.solution import Solution
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.duel.optimal import optimal_policy
from sim.storage import claiming, layout


def solve(
    rules: RulesLike = None,
    *,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Solution:
    """Solve the two-player game, and the turn that maximises points. It takes one core."""
    options.jobs(jobs)
    rules = Rules.load(rules)
    with claiming.reserved(out, layout.SOLUTION, force=force), cache.bypassed(no_cache):
        solution = Solution(optimal_policy(rules), rules)
        if out is not None:
            solution.save(out, force=force)
    return solution
