"""What one rule set is like at a table: the figures that `compare` sets side by side."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from sim.base.arrays import Ints
from sim.base.errors import InputError
from sim.base.progress import notice, progress
from sim.bot.kinds import Bot
from sim.bot.seating import dice_of, dice_to_mind, seat_rules
from sim.game.dice import DiceStream
from sim.game.game import Game
from sim.game.legal import starting_scores
from sim.model import course
from sim.model.moves import FARKLE, SIX_ALIKE, THROWN_ENDINGS, WIPE
from sim.model.situations import Situations
from sim.policy.grid import ABOUT_RIVALS, BEYOND_THE_GRID
from sim.policy.policy import Policy
from sim.questions.compare.figures import (
    UNKNOWN,
    Amount,
    Estimate,
    Measured,
    Rate,
    deviation,
    from_batches,
    mean,
)
from sim.roster import naming
from sim.rulebook.ruleset import Rules, changes
from sim.rulebook.scoring import step_of
from sim.simulator import simulation, stepwise
from sim.simulator.counts import NOBODY
from sim.simulator.dispatch import runner
from sim.simulator.field import Conditions, Field
from sim.simulator.tally import Tally
from sim.solver.exactness import require_solvable, solves_quickly
from sim.solver.table.all_rivals import AllRivalsPolicy, solves_last_turns
from sim.solver.turns.results import results_in

FEWEST_GAMES = 100
_MOST_GAMES = 1_000_000
_TURNS, _PLAYER_CLASS_TURNS, _LAST_TURNS = 100_000_000, 40_000, 40_000
"""The turns played for one figure by default, which take from a second to half a minute."""
_LEAST_CHANCE = 1e-9
"""The least chance of banking for an exact wait. Below it, dropped positions could matter."""
_FEWEST_OPENINGS = _FEWEST_BANKS = 30
_MOST_ROUNDS = 100
_PILOT_GAMES, _BATCHES = 10, 50
_FEWEST_OPENING_TURNS, _GAMES_PER_OPENING_TURN = 2_000, 100


@dataclass
class RulesInPlay:
    """One rule set at a table of one bot, whose figures are to be measured."""

    name: str
    rules: Rules
    bot: Bot
    players: int
    games: int | None
    max_turns: int
    seed: int
    jobs: int | None
    with_skill: bool

    def check(self) -> None:
        """Refuse what would fail, before any other rule set has been worked on."""
        own = seat_rules(self.bot, self.rules)
        if self.with_skill:
            try:
                require_solvable(self._solved_rules, 2, "solving them for skill")
            except InputError as error:
                raise InputError(f"{error}; or add --no-skill") from None
        starting_scores(self._behind, [own] * self.players)

    @property
    def runs(self) -> int:
        return 2 + self.with_skill

    def measured(self, advance: Callable[[int], object]) -> Measured:
        """Play the games for every figure. `advance` is told of each run that is finished."""
        table = [self.bot] * self.players
        games = self._games_at(table)
        figures, lengths, unfinished = self._among_equals(games)
        advance(1)
        comeback, cut_short = self._wins_of_first(table, "comeback", self._behind)
        advance(1)
        opening = max(_FEWEST_OPENING_TURNS, (self.games or _MOST_GAMES) // _GAMES_PER_OPENING_TURN)
        wait = wait_to_bank(self.bot, self.rules, self.players, opening, self._seed("wait"))
        figures |= {"comeback": comeback, "wait": wait, "skill": UNKNOWN}
        cut = {"turns": unfinished, "comeback": cut_short, "skill": 0}
        if self.with_skill:
            table[0] = self._expert
            self._announce_slow_skill(table)
            figures["skill"], cut["skill"] = self._wins_of_first(table, "skill")
            advance(1)
        return Measured(figures, lengths, cut)

    def _among_equals(self, games: int) -> tuple[dict[str, Estimate], Ints, int]:
        """The figures of a table of equals, its games by their turns, and how many are unfinished.

        Each batch of games is a table with bots of its own, so that it is counted apart.
        """
        size = math.ceil(games / _BATCHES)
        tables = np.arange(math.ceil(games / size) * self.players).reshape(-1, self.players)
        played = self.players, size, len(tables), self._seed("equals"), self.max_turns
        numbers = range(tables.size)
        field = Field(
            dict.fromkeys(numbers, self.bot),
            dict.fromkeys(numbers, games * self.players),
            Conditions(self.rules, *played),
        )
        tally, unfinished = Tally.empty(tables, tables.size, size), 0
        lengths, squares = np.zeros(self.max_turns + 1, np.int64), np.zeros(len(tables))
        for span, rows in runner.run(field, tally, self.jobs, until=games, keep_games=True):
            np.add.at(lengths, rows["turns"], 1)
            np.add.at(squares, np.arange(span.start, span.stop) // size, rows["turns"] ** 2.0)
            unfinished += int((rows["winner"] == NOBODY).sum())
        sizes, turns, farkles = (
            by_bot[tables].sum(axis=1)
            for by_bot in (tally.seat_games[:, 0], tally.turns, tally.farkles)
        )
        figures: dict[str, Estimate] = {
            "turns": from_batches(mean, sizes, turns)._replace(at_least=unfinished > 0),
            "spread": UNKNOWN if unfinished else from_batches(deviation, sizes, turns, squares),
            "first_seat": Rate(int(tally.seat_wins[:, 0].sum()), games),
            "farkle_rate": from_batches(mean, turns, farkles),
        }
        return figures, np.trim_zeros(lengths, "b"), unfinished

    def _wins_of_first(
        self, table: list[Bot], purpose: str, scores: Sequence[int] = ()
    ) -> tuple[Rate, int]:
        """The first bot's win rate over balanced seats, and how many games were not finished."""
        games = self._games_at(table)
        wins = self._play(table, games, purpose, scores).wins[0]
        return Rate(int(wins[0]), games), games - int(wins.sum())

    def _play(
        self, table: list[Bot], games: int, purpose: str, scores: Sequence[int] = ()
    ) -> Tally:
        places, seed = np.arange(self.players)[np.newaxis], self._seed(purpose)
        return simulation.simulate(
            table, places, self.rules, games, seed, self.jobs, self.max_turns, scores
        )

    def _games_at(self, table: list[Bot]) -> int:
        """How many games to play: by their work and never the clock, so a seed fixes the result."""
        if self.games:
            return self.games
        turns = _PLAYER_CLASS_TURNS if self.bot.ready(self._own_rules).is_player else _TURNS
        games = min(turns // self._pilot_length, _MOST_GAMES)
        if solving := sum(table.count(bot) for bot in set(table) if self._solves_last_turns(bot)):
            games = min(games, _LAST_TURNS // (self.players * solving))
        return max(FEWEST_GAMES, round(games, 1 - len(str(games))))

    @cached_property
    def _pilot_length(self) -> int:
        tally = self._play([self.bot] * self.players, _PILOT_GAMES, "pilot")
        return math.ceil(int(tally.turns.sum()) / _PILOT_GAMES)

    def _solves_last_turns(self, bot: Bot) -> bool:
        if not solves_last_turns(self.rules) or self.players == 2:
            return False
        if bot is self._expert:
            return True
        ready = bot.ready(self._own_rules)
        return not ready.is_player and isinstance(
            ready.policy(self._own_rules, self.players), AllRivalsPolicy
        )

    def _announce_slow_skill(self, table: list[Bot]) -> None:
        if not solves_quickly(self._solved_rules):
            notice(
                f"{self.name}: skill needs these rules solved, which can take minutes unless they "
                "are in the cache; --no-skill leaves it out"
            )
        if self._solves_last_turns(self._expert):
            games = self._games_at(table)
            notice(
                f"{self.name}: playing {games:,} games for skill, which are slow, as all-rivals "
                "solves each last turn under these rules"
            )

    @cached_property
    def _expert(self) -> Bot:
        """The bot whose edge is skill, which for that has the same dice as the others."""
        return naming.Resolver().one("all-rivals") @ self.bot._loadout

    @property
    def _own_rules(self) -> Rules:
        return seat_rules(self.bot, self.rules, dice_to_mind(self.bot, self.rules, [self.bot]))

    @property
    def _solved_rules(self) -> Rules:
        return seat_rules(self.bot, self.rules, dice_to_mind(self._expert, self.rules, [self.bot]))

    @property
    def _behind(self) -> list[int]:
        step = step_of(self.rules)
        quarter, half = (self.rules.target // (parts * step) * step for parts in (4, 2))
        return [quarter] + [half] * (self.players - 1)

    def _seed(self, purpose: str) -> int:
        """The seed of one run, which does not depend on what the rules are compared with."""
        words = f"{self.seed} {purpose} {sorted(changes(self.rules).items())}"
        return int.from_bytes(hashlib.sha256(words.encode()).digest()[:8])


def wait_to_bank(bot: Bot, rules: Rules, players: int, turns: int, seed: int) -> Amount:
    """How many turns a player takes to get on the board, the turn of the first bank included.

    It is exact if the others make no difference to it, and else from about so many turns of play.
    The turns of a final round do not count, since nobody plays those to get on the board.
    """
    entrant = stepwise.entrant(bot, rules, players, turns, dice_to_mind(bot, rules, [bot]))
    exact = _exact_wait(entrant) if isinstance(entrant, Policy) else None
    return exact or _played_wait(entrant, bot, rules, players, turns, seed)


def _exact_wait(policy: Policy) -> Amount | None:
    """The wait from a chain of turns, or None if it depends on the others or on the clock.

    Off the board, a turn leads only to another farkle count, or to a penalty.
    """
    terms, counts = policy.terms, policy.terms.farkle_counts
    unseen = ABOUT_RIVALS | BEYOND_THE_GRID
    # Under a clock, the engine's help depends on the seat and the round, whatever the bot reads.
    if course.may_take(terms, 0) or terms.has_clock or policy.aspects & unseen:
        return None
    scores = np.unique([*range(0, terms.lowest, -terms.penalty or -1), terms.lowest])
    score, farkles = np.repeat(scores, counts), np.tile(np.arange(counts), len(scores))
    ends = results_in(policy, Situations.of_two(score, 0, farkles), 1)
    if policy.aspects & unseen:  # following its turns brought that to light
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


def _played_wait(
    entrant: stepwise.Entrant, bot: Bot, rules: Rules, players: int, turns: int, seed: int
) -> Amount:
    """The wait as turns off the board for each first bank, to allow for games that end early."""
    games: list[tuple[int, int]] = []
    with progress("getting on the board", turns, "turns") as advance:
        while turns > 0 or len(games) < _FEWEST_OPENINGS:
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
