"""The position that a bot is shown."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from sim.base import parse
from sim.base.errors import InputError
from sim.game.game import Game, hand_of
from sim.game.record import Offer
from sim.rulebook.dice import spell
from sim.rulebook.scoring import Hand, Scorer
from sim.rulebook.throws import Dice, Keep, face_counts

_DEFAULTS: dict[str, Any] = {
    "total": 50,
    "points": 50,
    "dice": 5,
    "farkle_chance": 600 / 6**5,
    "thrown": (0, 0, 2, 2, 1, 1, 0),
    "kept": (0, 0, 0, 0, 0, 1, 0),
    "score": 0,
    "rival": 0,
    "target": 10_000,
    "players": 2,
    "farkles": 0,
    "rival_farkles": 0,
    "can_bank": True,
    "last_turn": False,
    "scores": (0, 0),
    "seat": 1,
    "round": 1,
    "streak": 0,
}
FIELDS = tuple(_DEFAULTS)


def _field(name: str, doc: str) -> Any:
    return property(lambda turn: turn._columns[name][turn._row], doc=doc)


class Turn:
    """The position after a keep. To try a bot by hand, make one: `Turn(total=350, dice=2)`."""

    __slots__ = ("_columns", "_row")

    total: int = _field("total", "This turn's points, with the keep.")
    points: int = _field("points", "The keep's own points.")
    dice: int = _field("dice", "How many dice would be thrown next; all of them on hot dice.")
    farkle_chance: float = _field("farkle_chance", "The chance that the next throw farkles.")
    thrown: tuple[int, ...] = _field(
        "thrown", "How many dice show each face: `thrown[5]`; jokers at 0."
    )
    kept: tuple[int, ...] = _field("kept", "How many dice of each face are in the keep.")
    score: int = _field("score", "The bot's banked score.")
    rival: int = _field("rival", "The highest score among the others.")
    target: int = _field("target", "The score that wins.")
    players: int = _field("players", "How many sit at the table.")
    farkles: int = _field("farkles", "Farkles in a row that count towards a penalty.")
    rival_farkles: int = _field("rival_farkles", "The rival's farkles in a row.")
    can_bank: bool = _field("can_bank", "Whether banking is legal here.")
    last_turn: bool = _field("last_turn", "Whether the bot will have no turn after this one.")
    scores: tuple[int, ...] = _field("scores", "Every score, in playing order from the bot's own.")
    seat: int = _field("seat", "The bot's seat, from 1 for whoever started.")
    round: int = _field("round", "The round, from 1.")
    streak: int = _field("streak", "The bot's turns in a row that have ended in a farkle.")

    def __init__(self, **fields: Any) -> None:
        if unknown := [name for name in fields if name not in FIELDS]:
            raise InputError(_no_such_field(unknown[0]))
        if "scores" in fields:
            own, *others = fields["scores"]
            fields = {"score": own, "rival": max(others), "players": 1 + len(others)} | fields
        values = _DEFAULTS | fields
        if "scores" not in fields:
            values["scores"] = values["score"], *[values["rival"]] * (values["players"] - 1)
        self._columns: Mapping[str, Sequence[Any]] = {name: (v,) for name, v in values.items()}
        self._row = 0

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(_no_such_field(name))

    def __repr__(self) -> str:
        return f"Turn({', '.join(f'{name}={getattr(self, name)!r}' for name in FIELDS)})"


def _no_such_field(name: str) -> str:
    return f"turn has no field {name!r}; {parse.suggestion(name, FIELDS)}"


def turn_in(columns: Mapping[str, Sequence[Any]], row: int) -> Turn:
    """The turn in one row of some columns, of which it looks up only those that are read."""
    turn = Turn.__new__(Turn)
    turn._columns, turn._row = columns, row
    return turn


def turns_after_keeps(game: Game) -> list[Turn]:
    """What a bot is shown about each of the keeps of a game."""
    keeps, hand = game.keeps(), hand_of(game)
    of_keeps = _of_keeps.__wrapped__ if hand.kinds else _of_keeps  # loaded dice have too many
    columns = _GameColumns(game, of_keeps(game._scorer, hand, game.showing, keeps))
    columns["total"] = [game.total + keep.points for keep in keeps]
    columns["can_bank"] = list(map(game.can_bank, keeps))
    return [turn_in(columns, row) for row in range(len(keeps))]


def turn_offered(game: Game, offer: Offer) -> Turn:
    """What a bot is shown about an offer: its total and its dice, with nothing thrown or kept."""
    hand = Hand(offer.dice, offer.open_set)
    offered: dict[str, Any] = {
        "total": [offer.total],
        "points": [0],
        "dice": [offer.dice],
        "farkle_chance": [game._scorer.odds(hand).farkle],
        "thrown": [face_counts(())],
        "kept": [face_counts(())],
        "can_bank": [False],
    }
    return turn_in(_GameColumns(game, offered), 0)


@lru_cache(maxsize=8192)
def _of_keeps(scoring: Scorer, hand: Hand, dice: Dice, keeps: tuple[Keep, ...]) -> dict[str, Any]:
    """The fields that depend on the throw alone, with a value for each keep."""
    left = [scoring.after(hand, keep) for keep in keeps]
    return {
        "points": [keep.points for keep in keeps],
        "dice": [each.dice for each in left],
        "farkle_chance": [scoring.odds(each).farkle for each in left],
        "thrown": [face_counts(dice)] * len(keeps),
        "kept": [face_counts(keep.dice) for keep in keeps],
    }


class _GameColumns(dict[str, Sequence[Any]]):
    """The columns of some keeps, and for all of them the game's fields as they stand now."""

    def __init__(self, game: Game, of_keeps: dict[str, Any]) -> None:
        super().__init__(of_keeps)
        scores, farkles, player, rival = game.scores, game.farkles, game.player, game.rival
        self._of_game = {
            "score": scores[player],
            "rival": scores[rival],
            "target": game.rules.target,
            "players": game.players,
            "farkles": farkles[player],
            "rival_farkles": farkles[rival],
            "last_turn": game.last_turn,
            "scores": scores[player:] + scores[:player],
            "seat": game.seat,
            "round": game.round,
            "streak": game.streak,
        }

    def __missing__(self, name: str) -> Sequence[Any]:
        self[name] = column = [self._of_game[name]] * len(self["points"])
        return column


def position_in_words(turn: Turn) -> str:
    """A position as an error names it: on 500 against 0, keeping 5 of 2 3 5 for a total of 150."""

    def dice(counts: tuple[int, ...]) -> str:
        return spell(face for face, count in enumerate(counts) for _ in range(count))

    scores = f"on {turn.score:,} against {turn.rival:,}"
    if not any(turn.kept):
        return f"{scores}, offered {Offer(turn.total, turn.dice)}"
    return (
        f"{scores}, keeping {dice(turn.kept)} of {dice(turn.thrown)} for a total of {turn.total:,}"
    )
