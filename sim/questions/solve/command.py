"""The `solve` command."""

from typing import Literal, overload

from sim.base import options, parse
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.limits import MAX_PLAYERS
from sim.base.options import Count
from sim.base.progress import notice
from sim.model.situations import Situations
from sim.pages.dice import Sides
from sim.questions.solve.figures import SolvedDuel, SolvedGame
from sim.questions.solve.lone_result import LoneSolution, TimedSolution
from sim.questions.solve.table_result import Solution, TableSolution
from sim.rulebook.loadouts import LoadoutLike, read_loadout
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver import exactness
from sim.solver.perfect.alone import alone_policy
from sim.solver.perfect.optimal import in_time_policy, optimal_policy, optimal_three
from sim.solver.table.all_rivals import all_rivals_policy
from sim.storage import claiming, layout


@overload
def solve(
    rules: RulesLike = None,
    *,
    players: Literal[2] = 2,
    loadout: LoadoutLike = None,
    rival_loadout: LoadoutLike = None,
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
    loadout: LoadoutLike = None,
    rival_loadout: LoadoutLike = None,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> LoneSolution | TimedSolution: ...


@overload
def solve(
    rules: RulesLike = None,
    *,
    players: Count,
    loadout: LoadoutLike = None,
    rival_loadout: LoadoutLike = None,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Solution | TableSolution | LoneSolution | TimedSolution: ...


def solve(
    rules: RulesLike = None,
    *,
    players: Count = 2,
    loadout: LoadoutLike = None,
    rival_loadout: LoadoutLike = None,
    out: PathLike | None = None,
    force: bool = False,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Solution | TableSolution | LoneSolution | TimedSolution:
    """Solve the game of one, two or three players. More get a card.

    The solution is for the player with `loadout`. Dice that are not named are ordinary.
    """
    cores, rules = options.jobs(jobs), Rules.load(rules)
    seats = parse.whole(players, "players", 1, MAX_PLAYERS)
    if seats == 1:
        options.refuse("on the game alone", rival_loadout=rival_loadout)
        rules = rules.alone()
    sides = _sides(rules, loadout, rival_loadout)
    rules = sides.seated(rules)
    exactness.require_dice_to_be_solved(rules, seats)
    wanted = layout.TABLE_SOLUTION if sides.are_fair else layout.LOADED_TABLE_SOLUTION
    if seats == 1:
        wanted = layout.TIMED_SOLUTION if rules.rounds else layout.LONE_SOLUTION
    elif seats == 2:
        wanted = layout.SOLUTION if sides.are_fair else layout.LOADED_SOLUTION
    solution: Solution | TableSolution | LoneSolution | TimedSolution
    with claiming.reserved(out, wanted, force=force), options.working(cores, no_cache):
        if seats == 1:
            solution = _alone(rules, sides)
        elif seats == 2:
            solution = Solution(SolvedDuel(optimal_policy(rules), rules, sides, cores))
        else:
            solution = _at_table(rules, sides, seats, cores, out is not None and sides.are_fair)
        if out is not None:
            solution.save(out, force=force)
    return solution


def _sides(rules: Rules, loadout: LoadoutLike, rival_loadout: LoadoutLike) -> Sides:
    """The rules that a prepared bot is given hold both sides' dice already."""
    pairs = zip((loadout, rival_loadout), Sides.of(rules), strict=True)
    return Sides(*(read_loadout(held if given is None else given) for given, held in pairs))


def _alone(rules: Rules, sides: Sides) -> LoneSolution | TimedSolution:
    if not rules.rounds:
        fewest = alone_policy(rules)
        return LoneSolution(SolvedGame(fewest, rules, sides, 1, None), fewest.turns)
    in_time = in_time_policy(rules)
    solved = SolvedGame(in_time, rules, sides, 1, None)
    rounds = (Situations.alone(solved.scores, 0, 1, n) for n in range(1, rules.rounds + 1))
    return TimedSolution(solved, [in_time.win_chances(turns) for turns in rounds])


def _at_table(
    rules: Rules, sides: Sides, players: int, jobs: int | None, card_will_do: bool
) -> TableSolution:
    if players == 3:
        try:
            three = optimal_three(rules)
        except InputError as refusal:
            if not card_will_do:
                raise
            notice(f"making the card alone: {refusal}")
        else:
            solved = SolvedGame(three, rules, sides, players, jobs)
            return TableSolution(solved, three.by_seat, three.residual)
    strongest = all_rivals_policy(optimal_policy(rules))
    return TableSolution(SolvedGame(strongest, rules, sides, players, jobs))
