"""How a run's games are numbered: round after round, and in each round table after table."""

from collections.abc import Iterator
from typing import Any, NamedTuple


class Round(NamedTuple):
    """At each table, the games from `first` up to `games`. A run of fixed length is one round."""

    tables: int
    games: int
    first: int = 0

    @property
    def start(self) -> int:
        return self.tables * self.first

    @property
    def stop(self) -> int:
        return self.tables * self.games

    def locate(self, number: Any) -> tuple[Any, Any]:
        """The table of one of its games, and the game's number there. Arrays will do too."""
        table, game = divmod(number - self.start, self.games - self.first)
        return table, self.first + game

    def tables_of(self, span: range) -> slice:
        return slice(self.locate(span.start)[0], self.locate(span.stop - 1)[0] + 1)

    def parts(self, span: range) -> Iterator[tuple[int, range]]:
        """Each table that a span touches, with its games there."""
        for table in range(self.tables)[self.tables_of(span)]:
            yield table, range(self.played(table, span.start), self.played(table, span.stop))

    def played(self, table: int, done: int) -> int:
        """How many games a table has had, once so many of the run are done."""
        each = self.games - self.first
        return self.first + min(max(done - self.start - table * each, 0), each)
