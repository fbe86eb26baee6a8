"""One game, step by step. This is the reference that the kernels are tested against."""

import html
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from sim.base import parse, prose
from sim.base.errors import IllegalMove, InputError
from sim.base.limits import MAX_PLAYERS
from sim.game.dice import DiceStream, branch, chosen_seed, thrown
from sim.game.legal import bar_to_banking, room_to_keep, starting_scores
from sim.game.record import Move, Noted, Offer, Overshoot, Step, moves_with, transcript
from sim.game.seats import seats_of
from sim.rulebook.dice import Placed, same_kinds, spell
from sim.rulebook.loadouts import LoadoutLike
from sim.rulebook.ruleset import Rules, RulesLike
from sim.rulebook.scoring import Hand, Scorer
from sim.rulebook.throws import Dice, Ending, Keep, Throw

_NO_THROW = Throw((), (), None)


class Game:
    """A game of 10000. Players are numbered from 0, clockwise.

    Call `throw`, then `play` one of `legal_moves` if there are any, until the game is `over`.
    Where there is an `offer`, `take` it before throwing, or throw to decline it.
    With no `first` player, a roll-off decides. `dice` replaces the seeded dice with a function
    from a number of dice to their faces. `loadouts` has each player's own dice, or None; such a
    function then gives the faces in the loadout's order. `scores` are those to start from.
    """

    def __init__(
        self,
        rules: RulesLike = None,
        players: int = 2,
        *,
        seed: int | None = None,
        first: int | None = None,
        dice: Callable[[int], Iterable[int]] | None = None,
        loadouts: Sequence[LoadoutLike] | None = None,
        scores: Iterable[int] | None = None,
    ) -> None:
        rules = Rules.load(rules)
        self.rules = rules.with_dice()
        self.players = parse.whole(players, "players", 2, MAX_PLAYERS)
        seats = seats_of(rules, self.players, loadouts)
        self.loadouts, self._scorers = seats.loadouts, seats.scorers
        self._banks_freely = seats.banks_freely
        self._has_offers = rules.piggyback and not rules.is_alone
        self._set_aside: list[int] = []
        self._dice = dice or DiceStream(chosen_seed(seed))
        self._plain_throws = seats.plain_throws if type(self._dice) is DiceStream else None
        self._shown = _NO_THROW
        self._scores = list(starting_scores(scores, seats.rules, "player"))
        self._farkles = [0] * self.players
        self._noted: list[Noted] = []
        self._steps: list[Step] = []
        self._leader: int | None = None
        self._last_turns = 0
        self._earlier_streak = 0
        self.roll_off: list[dict[int, int]] = []
        self.player = (
            self._roll_off() if first is None else parse.whole(first, "first", 0, self.players - 1)
        )
        self.turns = 0
        """How many turns have been completed."""
        self.total = 0
        """This turn's points, before the dice that are showing."""
        self.dice_left = self.rules.dice
        self.open_set: Dice = ()
        """The dice alike that were kept earlier in this turn, if more can be added to them."""
        self.offer: Offer | None = None
        """The last player's banked turn, while this one may take it over."""
        self.showing: Dice = ()
        """The dice that wait for a move; empty when it is time to throw."""
        self.winner: int | None = None

    @property
    def _scorer(self) -> Scorer:
        return self._scorers[self.player]

    @property
    def scores(self) -> tuple[int, ...]:
        return tuple(self._scores)

    @property
    def farkles(self) -> tuple[int, ...]:
        """Each player's farkles in a row that count towards a penalty."""
        return tuple(self._farkles)

    @property
    def history(self) -> tuple[Step, ...]:
        self._steps += (noted[0](*noted[1:]) for noted in self._noted[len(self._steps) :])
        return tuple(self._steps)

    @property
    def over(self) -> bool:
        return self.winner is not None

    @property
    def seat(self) -> int:
        """The mover's seat, counted from 1 for the player who started."""
        return self.turns % self.players + 1

    @property
    def round(self) -> int:
        """The round, counted from 1. A round is one turn for each seat."""
        return self.turns // self.players + 1

    @property
    def streak(self) -> int:
        """The mover's turns in a row that have ended in a farkle, under any rules."""
        count = 0
        for _, _, player, _, _, action, _, _ in reversed(self._noted):
            if player == self.player and action not in ("roll", "take"):
                if action not in ("farkle", "penalty"):
                    return count
                count += 1
        return count + self._earlier_streak

    @property
    def last_turn(self) -> bool:
        """Whether the mover will have no turn after this one."""
        return self._last_turns > 0 or (self.round == self.rules.rounds and not self.over)

    @property
    def rival(self) -> int:
        """The other player with the highest score; of several, the one who moves soonest."""
        if self.players == 2:
            return 1 - self.player
        others = self._scores[self.player + 1 :] + self._scores[: self.player]
        return (self.player + 1 + others.index(max(others))) % self.players

    def keeps(self) -> tuple[Keep, ...]:
        """What may be kept of the dice showing, most points first."""
        if self._shown.dice is self.showing:
            return self._shown.keeps
        return self._throw_of(self.showing).keeps if self.showing else ()

    def legal_moves(self) -> list[Move]:
        moves: list[Move] = []
        for keep in self.keeps():
            both = moves_with(keep.dice)
            moves += both if self._banks_freely or self.can_bank(keep) else both[:1]
        return moves

    def can_bank(self, keep: Keep) -> bool:
        return self._banks_freely or self._bar_to_banking(keep) is None

    def wins_at_once(self, keep: Keep) -> bool:
        """Whether this keep can be banked, and the game won by that."""
        score = self._scores[self.player] + self.total + keep.points
        if self._leader is not None or self._is_out_of_rounds():
            closes = self._last_turns == 1 or self._is_out_of_rounds()
            is_won = closes and score > self._scores[self.rival]
        else:
            is_won = score >= self.rules.target and not self._turns_after_target()
        return is_won and self.can_bank(keep)

    def take(self) -> None:
        """Take over the total and the dice that are on offer."""
        if self.offer is None:
            raise IllegalMove("nothing is on offer")
        (self.total, self.dice_left, self.open_set), self.offer = self.offer, None
        self._record((), (), "take")

    def throw(self) -> Dice:
        """Throw the dice in hand. If they allow no move, the turn ends here."""
        if self.winner is not None or self.showing:
            raise IllegalMove("the game is over" if self.over else "keep some dice before throwing")
        if self._plain_throws is not None:
            shown = self._plain_throws[self._dice.throw(self.dice_left)]  # type: ignore[attr-defined]
        elif self._scorer.fresh.kinds:
            shown = self._throw_of(thrown(self.loadouts[self.player], self._in_hand(), self._dice))
        else:
            shown = self._throw_of(self._draw(self.dice_left))
        self._shown, self.offer = shown, None
        dice = shown.dice
        if shown.ending is not None:
            self._end_by(shown.ending, dice)
        else:
            self.showing = dice
        return dice

    def _end_by(self, ending: Ending, dice: Dice) -> None:
        player, action = self.player, ending.value
        if ending is Ending.SIX_ALIKE:
            self.winner = player
        elif ending is Ending.WIPE:
            self._scores[player], self._farkles[player] = min(self._scores[player], 0), 0
        elif self.rules.farkle_penalty:
            self._farkles[player] = (self._farkles[player] + 1) % self.rules.penalty_after
            if self._farkles[player] == 0:
                fallen = self._scores[player] - self.rules.farkle_penalty
                self._scores[player], action = max(fallen, self.rules.lowest_score), "penalty"
        self.total, scores = 0, dice and self._scorer.throw(dice, self.open_set).keeps
        self._record(dice, (), action, Overshoot if scores else Step)
        self._end_turn()

    def play(self, move: Move) -> None:
        """Make a move. An illegal one raises `IllegalMove` and changes nothing."""
        keep = self._checked(move)
        dice, self.showing = self.showing, ()
        self.total += keep.points
        if self.rules.grow_sets:
            self.open_set = hand_after(self, keep).open_set
        self.dice_left = keep.left
        if isinstance(keep.dice, Placed):
            is_hot = keep.left == self.rules.dice
            self._set_aside = [] if is_hot else [*self._set_aside, *keep.dice.places]
        if move.bank:
            self._bank(dice, keep.dice)
        else:
            self._record(dice, keep.dice, "roll")

    def _bank(self, dice: Dice, keep: Dice) -> None:
        self._scores[self.player] += self.total
        self._farkles[self.player] = 0
        self._record(dice, keep, "bank")
        offer = Offer(self.total, self.dice_left, self.open_set) if self._has_offers else None
        self._end_turn()
        if offer and not self.over and (self._scores[self.player] > 0 or not self.rules.entry):
            self.offer = offer

    def _throw_of(self, dice: Dice) -> Throw:
        throw = self._scorers[self.player].throw(dice, self.open_set)
        if not self.rules.exact_target:
            return throw
        return throw.within(room_to_keep(self.rules, self._scores[self.player], self.total))

    def _checked(self, move: Move) -> Keep:
        if not isinstance(move, Move):
            raise IllegalMove(f"{move!r} is not a Move; choose one of game.legal_moves()")
        if not self.showing:
            raise IllegalMove("the game is over" if self.over else "throw the dice first")
        dice = move.keep
        for keep in self._keeps_like(dice) if type(dice) is Placed else self.keeps():
            if keep.dice == dice:
                break
        else:
            raise IllegalMove(self._why_no_keep(dice))
        if move.bank and not (self._banks_freely or self.can_bank(keep)):
            raise IllegalMove(self._bar_to_banking(keep))
        return keep

    def _bar_to_banking(self, keep: Keep) -> str | None:
        if keep.must_roll:
            return f"after keeping {spell(keep.dice)} you must throw on under these rules"
        score = self._scores[self.player]
        return bar_to_banking(self.rules, score, self.total + keep.points, keep.left)

    def _keeps_like(self, dice: Placed) -> list[Keep]:
        """The listed keeps with dice like these, made of just these if they are showing."""
        showing = self.showing.by_place() if isinstance(self.showing, Placed) else {}
        if not dice.by_place().items() <= showing.items():
            return []
        return [keep._replace(dice=dice) for keep in self.keeps() if same_kinds(keep.dice, dice)]

    def _why_no_keep(self, dice: Dice) -> str:
        kept, rules = spell(dice), self.rules
        if not dice:
            return "keep at least one scoring die"
        elsewhere = isinstance(dice, Placed) and any(k.dice == tuple(dice) for k in self.keeps())
        if elsewhere or Counter(dice) - Counter(self.showing):
            return f"{kept} is not among the dice thrown, {spell(self.showing)}"
        if any(keep.dice == dice for keep in self._scorer.throw(self.showing, self.open_set).keeps):
            why = f"{kept} would take you past {rules.target:,}"
        elif rules.must_keep:
            why = "you must keep the most points"
        elif rules.edit_keeps:
            why = f"{kept} is no keep here"
        else:
            why = f"not every die of {kept} scores"
        return f"{why}; you can keep {', '.join(spell(keep.dice) for keep in self.keeps())}"

    def _is_out_of_rounds(self) -> bool:
        """Whether this is the last turn that `rounds` allows."""
        return self.turns + 1 == self.rules.rounds * self.players

    def _turns_after_target(self) -> int:
        """How many turns are still played if the mover is the first to reach the target."""
        if self.rules.final_round:
            return self.players - 1
        return self.players - self.seat if self.rules.equal_turns else 0

    def _end_turn(self) -> None:
        rules, player = self.rules, self.player
        if self._scores[player] >= rules.target or self._leader is not None or rules.rounds:
            self._settle_lead()
        self.turns += 1
        self.total, self.dice_left, self.open_set = 0, rules.dice, ()
        self._set_aside = []
        self.player = (player + 1) % self.players

    def _settle_lead(self) -> None:
        """See who leads the last turns after this one, and whether they have won."""
        score = self._scores[self.player]
        if self._leader is not None:
            self._last_turns -= 1
            if score > self._scores[self._leader]:
                self._leader = self.player
        elif score >= self.rules.target:
            self._leader = self.player
            self._last_turns = self._turns_after_target()
        if self._is_out_of_rounds():
            self._last_turns = 0
            if self._leader is None:  # of those who tie, the rival has the earliest seat
                self._leader = self.player if score > self._scores[self.rival] else self.rival
        if self.winner is None and not self._last_turns:
            self.winner = self._leader

    def _roll_off(self) -> int:
        tied = list(range(self.players))
        while len(tied) > 1:
            faces = {player: self._draw(1)[0] for player in tied}
            self.roll_off.append(faces)
            tied = [player for player in tied if faces[player] == max(faces.values())]
        return tied[0]

    def _draw(self, dice: int) -> Dice:
        if isinstance(self._dice, DiceStream):
            return self._dice(dice)
        faces = parse.faces(self._dice(dice))
        if len(faces) != dice:
            raise InputError(f"{dice} dice are in hand, but {len(faces)} were thrown")
        return faces

    def _in_hand(self) -> list[int]:
        return [place for place in range(self.rules.dice) if place not in self._set_aside]

    def _record(self, dice: Dice, keep: Dice, action: str, kind: type[Step] = Step) -> None:
        score = self._scores[self.player]
        self._noted.append(
            (kind, self.turns + 1, self.player, dice, keep, action, self.total, score)
        )

    def __deepcopy__(self, memo: object = None) -> "Game":
        """Copy the game with dice of its own, so that looking ahead cannot show the real ones."""
        twin = object.__new__(type(self))
        vars(twin).update(
            {k: v.copy() if isinstance(v, list) else v for k, v in vars(self).items()}
        )
        if isinstance(self._dice, DiceStream):
            twin._dice = self._dice.fork()
        return twin

    __copy__ = __deepcopy__

    def __str__(self) -> str:
        scores = ", ".join(f"player {n}: {score:,}" for n, score in enumerate(self._scores))
        if self.over:
            return f"Scores: {scores}. Player {self.winner} has won."
        if self.offer:
            return f"Scores: {scores}. Player {self.player} is offered {self.offer}."
        dice = spell(self.showing) or f"{prose.count(self.dice_left, 'die', 'dice')} in hand"
        return f"Scores: {scores}. Player {self.player} has {self.total:,} this turn; {dice}."

    def _repr_html_(self) -> str:
        turns = transcript(self.history, [f"player {n}" for n in range(self.players)], self.rules)
        throws = html.escape("\n".join("\n  ".join([head, *lines]) for head, lines in turns))
        return f"<details><summary>{self}</summary><pre>{throws}</pre></details>"


def hand_after(game: Game, keep: Keep) -> Hand:
    """The hand that the mover would have after a keep."""
    return game._scorer.after(hand_of(game), keep)


def hand_of(game: Game) -> Hand:
    """The hand that the mover is to throw, or has just thrown."""
    if not game._scorer.fresh.kinds:
        return Hand(game.dice_left, game.open_set)
    kinds = sorted(game.loadouts[game.player][place].kind for place in game._in_hand())
    return Hand(game.dice_left, game.open_set, tuple(kinds))


def rules_of(game: Game) -> Rules:
    """The game's rules, with the dice of the player who is to move."""
    return cast(Rules, game._scorer.rules)


def luck_of(game: Game, key: int = 0) -> int:
    """The word behind a bot's chance in this decision. Where dice have no seed, `key` is one."""
    if isinstance(game._dice, DiceStream):
        return game._dice.luck(for_offer=game.offer is not None)
    return branch(key, 2 * len(game._noted) + (game.offer is not None))
