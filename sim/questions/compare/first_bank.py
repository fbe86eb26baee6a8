"""How many turns a player takes to get on the board, the turn of the first bank included.

The turns of a final round do not count, since nobody plays those to get on the board.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from sim.base.progress import progress
from sim.bot.kinds import Bot
from sim.bot.seating import dice_of, dice_to_mind
from sim.game.dice import DiceStream
from sim.game.game import Game
from sim.model import course
from sim.model.moves import FARKLE, SIX_ALIKE, THROWN_ENDINGS, WIPE
from sim.policy.policy import Policy
from sim.policy.situations import ABOUT_RIVALS, Situations
from sim.questions.compare.estimates import UNKNOWN, Amount, from_batches, mean
from sim.rulebook.ruleset import Rules
from sim.simulator import stepwise
from sim.solver.turn_results import results_in

_LEAST_CHANCE = 1e-9
"""Of banking in a turn. Below it, the positions that an exact turn drops could matter."""
_FEWEST_GAMES = _FEWEST_BANKS = 30
_MOST_ROUNDS = 100


def wait(bot: Bot, rules: Rules, players: int, turns: int, seed: int) -> Amount:
    """Exact if the others make no difference to it, and else from about so many turns of play."""
    entrant = stepwise.entrant(bot, rules, players, turns, dice_to_mind(bot, rules, [bot]))
    exact = _exact(entrant) if isinstance(entrant, Policy) else None
    return exact or _played(entrant, bot, rules, players, turns, seed)


def _exact(policy: Policy) -> Amount | None:
    """Off the board, a turn leads only to another farkle count, or to a penalty."""
    terms, counts = policy.terms, policy.terms.farkle_counts
    if course.may_take(terms, 0) or policy.aspects & ABOUT_RIVALS:
        return None
    scores = np.unique([*range(0, terms.lowest, -terms.penalty or -1), terms.lowest])
    score, farkles = np.repeat(scores, counts), np.tile(np.arange(counts), len(scores))
    ends = results_in(policy, Situations(score, 0 * score, farkles, 0 * score), 1)
    if policy.aspects & ABOUT_RIVALS:  # following its turns brought that to light
        return None
    chance = dict(zip(THROWN_ENDINGS, ends.endings[ends.kind].T, strict=True))
    if (1 - chance[FARKLE] - chance[WIPE]).min() < _LEAST_CHANCE:
        return UNKNOWN
    equations = sparse.eye_array(len(score), format="csc")
    for ending in set(THROWN_ENDINGS) - {SIX_ALIKE}:
        next_score, next_farkles = course.after_turn(terms, score, farkles, ending, 0)
        there = np.searchsorted(scores, next_score) * counts + next_farkles
        equations -= sparse.csc_array((chance[ending], (range(len(score)), there)), equations.shape)
    return Amount(float(spsolve(equations, np.ones(len(score)))[-counts]))


def _played(
    entrant: stepwise.Entrant, bot: Bot, rules: Rules, players: int, turns: int, seed: int
) -> Amount:
    """The turns spent off the board for each first bank, which allows for games that end early."""
    games: list[tuple[int, int]] = []
    with progress("getting on the board", turns, "turns") as advance:
        while turns > 0 or len(games) < _FEWEST_GAMES:
            dice, loadouts = DiceStream(seed, 0, len(games)), [dice_of(bot, rules)] * players
            game = Game(rules, players, first=0, dice=dice, loadouts=loadouts)
            movers = [stepwise.mover(entrant, seed, len(games), seat) for seat in range(players)]
            games.append(_opening(game, movers))
            turns -= game.turns
            advance(game.turns)
    banks, waited = np.array(games).T
    return from_batches(mean, banks, waited) if banks.sum() >= _FEWEST_BANKS else UNKNOWN


def _opening(game: Game, movers: list[stepwise.Mover]) -> tuple[int, int]:
    """Play until all are on the board. Gives how many got there, and the turns spent off it."""
    waiting, waited = set(range(game.players)), 0
    for turn in range(_MOST_ROUNDS * game.players):
        if not waiting or game.over or max(game.scores) >= game.rules.target:
            break
        player, before = game.player, game.scores[game.player]
        while game.turns == turn:
            stepwise.take_step(game, movers[player])
        waited += player in waiting
        if game.scores[player] > before or game.winner == player:
            waiting.discard(player)
    return game.players - len(waiting), waited
