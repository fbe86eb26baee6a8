"""Which questions have an exact answer, which get an estimate or a refusal, and why.

Every command asks here, so that they all decide alike and give the same reasons.
"""

from collections.abc import Sequence
from enum import Enum

from sim.base import cache, limits
from sim.base.errors import InputError, NotExact
from sim.best_turn.cutoffs import highest_total
from sim.best_turn.throw_tree import tree_of
from sim.model.classes import Detail, finest_needed
from sim.model.course import terms_of
from sim.model.hands import hands_of
from sim.model.situations import Situations
from sim.policy.grid import ABOUT_RIVALS
from sim.policy.policy import Policy
from sim.rulebook.loadouts import loadout_of
from sim.rulebook.ruleset import Rules, rivals_rules
from sim.solver.board import Board, board_of
from sim.solver.turns.goals import for_reaching

MOST_PLAYERS_SOLVED = 3
SOLUTION = "solution"
"""The kind of a solution in the cache."""
_SOLVER = "sim.solver.perfect.optimal"

_QUICK_STATE_PASSES = 1.5e9
"""About half a minute of solving and tabulating a game of two on one core."""
_AT_ONCE_STATES = 10**7
"""About a second of solving a game of three on one core."""
_SWEEPS_WITH_PENALTY = 25
_NODES_PER_HAND = 80
_LARGE_BOARD = 5 * 10**8
"""In states. From here on, a race is quicker than a chain even for two."""
_MOST_STATES_ALONE = 300_000_000
"""Some minutes of solving."""
_BYTES_FOR_TWO, _BYTES_FOR_THREE, _BYTES_PER_GAIN = 400, 100, 50
"""For each situation, and in the game alone for each gain that a turn can make."""
_HOPELESS = 1e-7


class Method(Enum):
    """How the chances of given policies are found."""

    RACE = "each policy by itself"
    CHAIN = "all of them on one board"


def method_for(policies: Sequence[Policy], *, any_three: bool = False) -> Method:
    """The exact method for this table, or `NotExact` with the reason why there is none.

    `any_three` allows the chain for three players, which is slow.
    """
    players, board = len(policies), board_between(policies)
    obstacle = _why_no_race(policies)
    if not obstacle and (players > 2 or board.states > _LARGE_BOARD):
        return Method.RACE
    if players == 3 and any_three:
        obstacle = _why_no_chain(policies, board)
    if players > 2 and obstacle:
        raise NotExact(
            f"there is no exact answer for {players} players, because {obstacle}",
            f"tournament --players {players}",
        )
    if players < 3:
        _require_room(board, "evaluating under these rules", 0)
    return Method.CHAIN


def require_policy(name: str, is_player_class: bool) -> None:
    """Refuse a bot whose moves do not follow from its position."""
    if is_player_class:
        raise NotExact(
            f"{name} is a player class, which may remember or use chance, so there is no exact "
            "answer for it"
        )


def _why_no_race(policies: Sequence[Policy]) -> str | None:
    terms = policies[0].terms
    if terms.has_clock:
        return "the order of the seats ties the players' turns together"
    if terms.has_last_turns:
        return "a final round ties the players' turns together"
    if terms.has_offers:
        return "piggyback ties the players' turns together"
    watching = [policy.name for policy in policies if policy.aspects & ABOUT_RIVALS]
    return f"{watching[0]} looks at its rivals" if watching else None


def _why_no_chain(policies: Sequence[Policy], board: Board) -> str | None:
    # A board of three forgets the score of a player who has lost, and any offer that they make.
    minding = [p.name for p in policies if p.sees_losers or (board.has_offers and p.may_go_astray)]
    if minding and board.terms.has_last_turns:
        return f"{minding[0]} tells too many last turns apart"
    try:
        _require_room(board, "evaluating three bots", floats=9 * (15 if board.leads_back else 1))
    except InputError as refusal:
        return str(refusal)
    return None


def board_between(policies: Sequence[Policy]) -> Board:
    """The board of a table, with room for the scores that its strongest dice can reach."""
    rules, kinds = policies[0].rules, [policy.rules.kinds for policy in policies]
    if len(kinds) > 2:
        kinds = sorted(set(kinds), key=lambda own: (-highest_total(rules.with_dice(own, own)), own))
    return board_of(rules.with_dice(*(kinds * 2)[:2]), min(len(policies), MOST_PLAYERS_SOLVED))


def sides_of(rules: Rules, players: int) -> list[Rules]:
    """The rules with each side's dice, for a solution. With the same dice, one stands for all."""
    if players == 1 or (rivals := rivals_rules(rules)) == rules:
        return [rules]
    if players == 2:
        return sorted([rules, rivals], key=lambda side: side.kinds)
    return [rules, rivals, rivals]


def detail_to_win(rules: Rules, players: int) -> Detail:
    """The keeps that perfect play has to weigh.

    Fewer points can be better: to stay short of last turns, to offer less, or to provoke less.
    """
    terms = terms_of(rules)
    if players > 2 or (players == 2 and (terms.has_last_turns or terms.has_offers)):
        return Detail.ALL_KEEPS
    return finest_needed(rules)


def require_solvable(rules: Rules, players: int = 2, purpose: str | None = None) -> None:
    """Refuse to look for perfect play where it would not fit, before any work is done."""
    board = board_of(rules, players)
    floats = len(sides_of(rules, players)) * (5 if board.leads_back else 3)
    usual = "the game of three" if players == 3 else "solving these rules"
    _require_room(board, purpose or usual, floats)


def require_dice_to_be_solved(rules: Rules, players: int) -> None:
    """Refuse loadouts at a table that gets only a card, which is for fair dice."""
    if players > MOST_PLAYERS_SOLVED and (rules.kinds or rules.rival_kinds):
        raise InputError(
            f"loadouts are solved for up to three players, not for {players}; a tournament plays "
            "them at any table, as in optimal@2xweighted"
        )


def is_solvable(rules: Rules, players: int) -> bool:
    """Whether `require_solvable` would let it be tried."""
    try:
        require_solvable(rules, players)
    except InputError:
        return False
    return True


def _require_room(board: Board, purpose: str, floats: int) -> None:
    """Refuse a board that is too large. For three, each situation needs so many floats."""
    each = _BYTES_FOR_THREE + 8 * floats if board.players == 3 else _BYTES_FOR_TWO
    last_turns = highest_total(board.rules) ** 2 * board.terms.has_last_turns
    limits.require_room(board.states, board.size * each + 8 * last_turns, purpose)
    most = limits.MAX_SOLVED_STATES // _SWEEPS_WITH_PENALTY
    if board.players == 3 and board.leads_back and board.terms.penalty and board.states > most:
        raise InputError(
            f"{purpose} has {board.states:,} states, past the limit of {most:,} under a farkle "
            "penalty; lower the target, or use scores with a larger common divisor"
        )


def require_room_alone(rules: Rules) -> None:
    """Refuse to look for the fewest turns where that would take too long, or would not fit."""
    board = board_of(rules, 1, timed=False)
    gains = board.size * max(board.terms.goal - board.terms.lowest, board.terms.entry)
    if (states := gains * len(hands_of(rules).dice)) > _MOST_STATES_ALONE:
        raise InputError(
            f"the game alone has {states:,} states, past the limit of {_MOST_STATES_ALONE:,}; "
            "lower the target, or use scores with a larger common divisor"
        )
    limits.require_memory(_BYTES_PER_GAIN * gains, "solving the game alone")


def require_a_game(*sides: Rules) -> None:
    """Refuse rules under which none of these players can be expected ever to bank."""
    if any(map(_has_hope, sides)):
        return
    rules, least = sides[0], max(sides[0].entry, sides[0].min_bank)
    what = f"the {least:,} that it takes to bank"
    if terms_of(rules).near_goal_differs or not least:
        what = "a total that may be banked"
    whose = f"with the dice {loadout_of(rules.kinds)}, " if rules.kinds else ""
    raise InputError(f"there is no game to solve: {whose}a turn all but never reaches {what}")


def _has_hope(rules: Rules) -> bool:
    return bool(for_reaching(rules, Situations.alone(0), 1).roll[0, 0].max() > _HOPELESS)


def solves_quickly(rules: Rules) -> bool:
    """Whether the game of two is quick enough to solve for someone who has not asked for it."""
    board = board_of(rules)
    passes = 3 if board.is_limited else 30 if board.leads_back else 12
    passes *= 2 if board.has_offers else 1
    return board.states * _weight_of_dice(rules, 2) * passes <= _QUICK_STATE_PASSES


def is_two_at_hand(rules: Rules) -> bool:
    """Whether the solution for two is quick to find, or is on disk."""
    return solves_quickly(rules) or is_two_on_disk(rules)


def is_two_on_disk(rules: Rules) -> bool:
    return cache.holds(SOLUTION, (sides_of(rules, 2)[0], 2), _SOLVER)


def is_three_at_hand(rules: Rules) -> bool:
    """Whether the solution for three is on disk, or takes about a second."""
    board = board_of(rules, 3)
    passes = (_SWEEPS_WITH_PENALTY if board.terms.penalty else 10) if board.leads_back else 1
    passes *= 3 if board.has_offers else 1
    if board.states * _weight_of_dice(rules, 3) * passes <= _AT_ONCE_STATES:
        return True
    return cache.holds(SOLUTION, (rules, 3), _SOLVER)


def _weight_of_dice(rules: Rules, players: int) -> float:
    """The work for each state, beside that of fair dice. Mixed dice have many more throws."""
    if not (rules.kinds or rules.rival_kinds):
        return 1
    trees = (tree_of(side, detail_to_win(rules, players)) for side in sides_of(rules, players))
    return sum(tree.nodes for tree in trees) / _NODES_PER_HAND / len(hands_of(rules).dice)


def has_win_chances(rules: Rules, players: int) -> bool:
    """Whether advice has exact win chances before the last turns. Otherwise it estimates them."""
    return players <= 2 or (players == 3 and is_three_at_hand(rules))


def why_no_estimate(rules: Rules, players: int) -> str | None:
    """Why advice at this table has neither exact win chances nor estimates, if it has not."""
    if not (rules.kinds or rules.rival_kinds) or has_win_chances(rules, players):
        return None
    return (
        "with loadouts, win chances are known only for two players, and for three once they are "
        "solved; give your score and one rival's, or use --goal points, turns or reach:N without "
        "--rival-loadout"
    )


def why_estimated(rules: Rules, players: int) -> str:
    """Why advice at this table cannot be had in bulk, and what can be done instead."""
    solve = "run solve --players 3 first, " if players == 3 and is_solvable(rules, 3) else ""
    return (
        f"win chances for {players} players are estimates here, each of which takes seconds; "
        f"{solve}ask about one position at a time, choose another goal, or ask only a bot with "
        "goal=None"
    )
