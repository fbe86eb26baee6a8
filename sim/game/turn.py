"""The position that a bot is shown."""

from collections.abc import Mapping, Sequence
from typing import Any

from sim.base import parse
from sim.base.errors import InputError
from sim.game.game import Game, hand_after, rules_of
from sim.game.record import Offer
from sim.rulebook.dice import spell
from sim.rulebook.scoring import Hand, scorer
from sim.rulebook.throws import Keep, face_counts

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


def turn_after(game: Game, keep: Keep) -> Turn:
    """What a bot is shown about one of the keeps of a game."""
    return _turn(game, game.total + keep.points, hand_after(game, keep), keep)


def turn_offered(game: Game, offer: Offer) -> Turn:
    """What a bot is shown about an offer: its total and its dice, with nothing thrown or kept."""
    return _turn(game, offer.total, Hand(offer.dice, offer.open_set), Keep((), 0))


def _turn(game: Game, total: int, hand: Hand, keep: Keep) -> Turn:
    return Turn(
        total=total,
        points=keep.points,
        dice=hand.dice,
        farkle_chance=scorer(rules_of(game)).odds(hand).farkle,
        thrown=face_counts(game.showing),
        kept=face_counts(keep.dice),
        score=game.scores[game.player],
        rival=game.scores[game.rival],
        target=game.rules.target,
        players=game.players,
        farkles=game.farkles[game.player],
        rival_farkles=game.farkles[game.rival],
        can_bank=bool(keep.dice) and game.can_bank(keep),
        last_turn=game.last_turn,
        scores=game.scores[game.player :] + game.scores[: game.player],
        seat=game.seat,
        round=game.round,
        streak=game.streak,
    )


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
