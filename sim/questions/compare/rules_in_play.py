"""What one rule set is like at a table: the figures that `compare` sets side by side."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sim.base.arrays import Ints
from sim.base.errors import InputError
from sim.base.progress import notice
from sim.bot.kinds import Bot
from sim.bot.seating import dice_to_mind, seat_rules
from sim.game.legal import starting_scores
from sim.questions.compare import first_bank
from sim.questions.compare.estimates import UNKNOWN, Estimate, Rate, deviation, from_batches, mean
from sim.questions.compare.figures import Measured
from sim.roster import naming
from sim.rulebook.ruleset import Rules, changes
from sim.rulebook.scoring import step_of
from sim.simulator import simulation
from sim.simulator.counts import NOBODY
from sim.simulator.dispatch import runner
from sim.simulator.field import Conditions, Field
from sim.simulator.tally import Tally
from sim.solver.duel.board import require_room
from sim.solver.duel.optimal import solves_quickly
from sim.solver.table.all_rivals import AllRivalsPolicy

FEWEST_GAMES = 100
_MOST_GAMES = 1_000_000
_TURNS, _PLAYER_CLASS_TURNS, _LAST_TURNS = 100_000_000, 40_000, 40_000
"""The work of one figure by default: from a second to half a minute."""
_PILOT_GAMES, _BATCHES = 10, 50
_FEWEST_OPENING_TURNS, _GAMES_PER_OPENING_TURN = 2_000, 100


@dataclass
class RulesInPlay:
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
                require_room(self._solved_rules, "solving them for skill")
            except InputError as error:
                raise InputError(f"{error}; or add --no-skill") from None
        starting_scores(self._behind, [own] * self.players)

    @property
    def runs(self) -> int:
        return 2 + self.with_skill

    def measured(self, advance: Callable[[int], object]) -> Measured:
        """`advance` counts the runs."""
        table = [self.bot] * self.players
        games = self._games_at(table)
        figures, lengths, unfinished = self._among_equals(games)
        advance(1)
        comeback, cut_short = self._wins_of_first(table, "comeback", self._behind)
        advance(1)
        opening = max(_FEWEST_OPENING_TURNS, (self.games or _MOST_GAMES) // _GAMES_PER_OPENING_TURN)
        wait = first_bank.wait(self.bot, self.rules, self.players, opening, self._seed("wait"))
        figures |= {"comeback": comeback, "wait": wait, "skill": UNKNOWN}
        cut = {"turns": unfinished, "comeback": cut_short, "skill": 0}
        if self.with_skill:
            table[0] = self._expert
            self._announce_slow_skill(table)
            figures["skill"], cut["skill"] = self._wins_of_first(table, "skill")
            advance(1)
        return Measured(figures, lengths, cut)

    def _among_equals(self, games: int) -> tuple[dict[str, Estimate], Ints, int]:
        """Each batch of games is a table with bots of its own, so that it is counted apart."""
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
        """Over balanced seats. Also gives how many games were not finished."""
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
        """By the work that they take and never by the clock, so that a seed fixes the result."""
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
        if not self.rules.final_round or self.players == 2:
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
                "solves each last turn of a final round"
            )

    @cached_property
    def _expert(self) -> Bot:
        """It has the same dice as the others, or its edge would not be skill."""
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
        """Every rule set has dice of its own, which do not depend on what it is compared with."""
        words = f"{self.seed} {purpose} {sorted(changes(self.rules).items())}"
        return int.from_bytes(hashlib.sha256(words.encode()).digest()[:8])
