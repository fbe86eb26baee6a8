"""The position that a bot is shown."""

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
}
FIELDS = tuple(_DEFAULTS)


def _field(name: str, doc: str) -> Any:
    place = FIELDS.index(name)

    def read(turn: "Turn") -> Any:
        turn._read.add(name)
        return turn._values[place]

    return property(read, doc=doc)


class Turn:
    """The position after a keep. To try a bot by hand, make one: `Turn(total=350, dice=2)`."""

    __slots__ = ("_read", "_values")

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
    last_turn: bool = _field("last_turn", "Whether this is the bot's turn of a final round.")

    def __init__(self, **fields: Any) -> None:
        if unknown := [name for name in fields if name not in FIELDS]:
            raise InputError(_no_such_field(unknown[0]))
        self._values = tuple((_DEFAULTS | fields).values())
        self._read: set[str] = set()

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(_no_such_field(name))

    def __repr__(self) -> str:
        return f"Turn({', '.join(f'{name}={getattr(self, name)!r}' for name in FIELDS)})"


def _no_such_field(name: str) -> str:
    return f"turn has no field {name!r}; {parse.suggestion(name, FIELDS)}"


def watched_turn(values: tuple[Any, ...], read: set[str]) -> Turn:
    """A turn of values in the order of `FIELDS`, which adds each field that is read to `read`."""
    turn = Turn.__new__(Turn)
    turn._values, turn._read = values, read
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
