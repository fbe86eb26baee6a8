"""The `advise` command."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from sim.base import options
from sim.base.columns import BadRow, Column, each
from sim.base.errors import InputError
from sim.base.options import Count
from sim.base.progress import notice, progress, waiting
from sim.bot.kinds import Bot
from sim.bot.seating import dice_of
from sim.model.course import may_bank, terms_of
from sim.model.hands import hands_of
from sim.policy.described import Faces
from sim.questions.advice.adviser import Adviser
from sim.questions.advice.asked import Asked, Words, read
from sim.questions.advice.choice import Choice, Options
from sim.questions.advice.goal import Goal
from sim.questions.advice.result import Advice, BotsMove, Position
from sim.roster import naming
from sim.rulebook import typed_dice
from sim.rulebook.dice import Loadout
from sim.rulebook.loadouts import LoadoutLike
from sim.rulebook.playable import why_no_table
from sim.rulebook.ruleset import Rules, RulesLike
from sim.solver.exactness import why_no_estimate

if TYPE_CHECKING:  # one position is answered without pandas, and without bots unless one is asked
    import pandas as pd

    from sim.questions.advice.bot_moves import BotMoves

_OPENING = (0, 0)
_POSITIONS_AT_ONCE = 200_000
_WITHIN = 0.0036
"""With its allowance, an estimate is then good to half a point."""

Throw = str | Iterable[int | str | None] | None


@overload
def advise(dice: pd.DataFrame, **options: Any) -> pd.DataFrame: ...
@overload
def advise(dice: Throw = None, **options: Any) -> Advice: ...
def advise(  # type: ignore[misc]
    dice: Throw | pd.DataFrame = None,
    *,
    throwing: Count | None = None,
    offered: bool = False,
    open_set: Faces | None = None,
    goal: str | None = "win",
    scores: Sequence[Count] | Count = _OPENING,
    total: Count = 0,
    farkles: Sequence[Count] | Count | None = None,
    seat: Count | None = None,
    round: Count | None = None,
    streak: Count | None = None,
    loadout: LoadoutLike = None,
    rival_loadout: LoadoutLike = None,
    all_moves: bool = False,
    bot: naming.BotLike = None,
    seed: Count | None = None,
    rules: RulesLike = None,
    jobs: Count | None = None,
    no_cache: bool = False,
) -> Advice | pd.DataFrame:
    """Every legal move of a throw, or with `throwing` so many dice left, and what it is worth.

    `goal` is "win", "points", "turns" or "reach:N". `scores` and `farkles` (in a row) are in
    playing order, from the mover; only winning needs the rivals'. `total` is the turn's total so
    far, so a throw of fewer than all the dice needs one. All three are 0 by default. Where no exact
    win chances are at hand, they are estimates with intervals.

    `seat` and `round` count from 1, and are required where the rules make them matter. Under
    `rounds`, one score alone asks for the chance of reaching the target in time.

    Under `piggyback`, `offered` says that `total` and `throwing` are an offer. Under `grow_sets`,
    `open_set` is the kept set that the dice can add to, such as "444".

    With a `loadout`, the throw is in its order, as in "1 x 5 3 x j", and `throwing` says which dice
    are left, as in "oxoxoo". Only winning needs the `rival_loadout`, which all rivals have.

    A `bot` is asked for its move too. `seed` is for any chance that it uses, and it needs the
    `seat`, the `round` or the `streak` if it reads them.

    In place of the throw, a DataFrame gives many positions, with these keywords as its columns.
    `score`, `rival` and `rival_farkles` are columns for a table of two. The answer is then a frame
    on the same index, with the best move and the bot's. With `goal=None`, only the bot is asked.
    Where the frame has the `keep` and the `action` that were chosen, the answer has their `cost`.
    With `all_moves`, it has a row for every legal move.
    """
    cores, rules = options.jobs(jobs), Rules.load(rules)
    is_frame = _is_of_pandas(dice, "DataFrame")
    if goal is None and not (is_frame and bot is not None):
        raise InputError("goal=None is for asking only a bot about a DataFrame of positions")
    if all_moves and not (is_frame and goal):
        raise InputError(
            "all_moves is for a DataFrame and a goal; a throw gets all its moves anyway"
        )
    aim = None if goal is None else Goal.read(goal)
    if bot is None:
        options.refuse("without --bot", seed=seed)
        if aim and aim.name == "reach":
            options.refuse(f"with --goal {aim}", farkles=farkles)
    mover = _Mover.of(rules, aim, bot, loadout, rival_loadout, seed)
    given: dict[str, Any] = {"throwing": throwing, "offered": bool(offered) or None}
    given |= {"open_set": open_set, "scores": None if scores is _OPENING else scores}
    given |= {"total": None if type(total) is int and not total else total, "farkles": farkles}
    given |= {"seat": seat, "round": round, "streak": streak}
    with options.working(cores, no_cache):
        try:
            if is_frame:
                return _many(mover, dice, given, all_moves=all_moves)
            return _one(mover, given | {"dice": dice})
        except BadRow as error:
            raise InputError((_about_row if is_frame else _about_throw)(dice, error)) from None


def _is_of_pandas(given: object, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(given, getattr(sys.modules["pandas"], kind))


def _about_throw(dice: object, error: BadRow) -> str:
    """A Series is not taken for many throws, as one of single dice could then mean either."""
    if not (_is_of_pandas(dice, "Series") and error.problem.startswith("a die ")):
        return str(error)
    return (
        f"{error}. A Series stands for one throw, with a die in each cell; for many throws give a "
        "DataFrame, such as series.to_frame('dice')"
    )


class _Mover(NamedTuple):
    """All that the positions have in common. `rules` hold both sides' dice."""

    rules: Rules
    goal: Goal | None
    own: Loadout
    rivals: Loadout
    bot: Bot | None
    seed: Count | None

    @classmethod
    def of(
        cls,
        rules: Rules,
        goal: Goal | None,
        named: naming.BotLike,
        loadout: LoadoutLike,
        rival_loadout: LoadoutLike,
        seed: Count | None,
    ) -> _Mover:
        bot = None if named is None else naming.Resolver().one(named)
        if not (_is_to_win(goal) or (bot and (bot._minds_rivals_dice or bot.is_player))):
            why = f"with --goal {goal}" if goal else "on this bot"
            options.refuse(why, rival_loadout=rival_loadout)
        own, rivals = (typed_dice.loadout(each, rules) for each in (loadout, rival_loadout))
        if bot and bot._loadout:
            if own and own.kinds != dice_of(bot, rules).kinds:
                raise InputError(f"{bot.label} has other dice than --loadout {own}; give only one")
            own = own or dice_of(bot, rules)
        rules = rules if rivals.kinds else rules.alone()
        return cls(rules.with_dice(own.kinds, rivals.kinds), goal, own, rivals, bot, seed)

    def read(self, words: Words, *, is_log: bool = False) -> list[Asked]:
        minds_table = _is_to_win(self.goal) or bool(self.bot)
        may_be_alone = self.rules.rounds > 0 and not self.bot and not self.rivals
        needs = {"needs_rival": minds_table and not may_be_alone, "needs_clock": minds_table}
        found = list(read(words, self.rules, self.own, **needs, takes_any=is_log or bool(self.bot)))
        for asked in sorted(found, key=lambda group: group.rows[0]):
            if _is_to_win(self.goal) and asked.situations.players > 1:
                self._require_a_table(asked.rows[0], asked.situations.players)
            elif self.rules.is_alone:
                offers = each(lambda held: held.is_offer, asked.in_hand).array(bool)
                if offers.any():
                    self._require_a_table(asked.rows[offers.argmax()], 2)
        return found

    def _require_a_table(self, row: int, players: int) -> None:
        """Refuse a position among rivals, if these dice cannot go with them."""
        if reason := why_no_table(self.rules) or why_no_estimate(self.rules, players):
            raise BadRow(row, reason)

    def adviser(self) -> Adviser:
        rules = self.rules if _is_to_win(self.goal) else self.rules.with_dice(self.own.kinds)
        return Adviser(rules, _WITHIN)

    def bot_moves(self) -> BotMoves | None:
        if not self.bot:
            return None
        from sim.questions.advice.bot_moves import BotMoves

        return BotMoves(self.bot, self.rules, self.own, self.rivals, self.seed)


def _is_to_win(goal: Goal | None) -> bool:
    return goal is not None and goal.name == "win"


def _notes_hidden_bank(rules: Rules, legal: Options) -> bool:
    """Say so if a bank is missing only because the score was left at its default of 0.

    Returns whether it did.
    """
    terms, hands = terms_of(rules), hands_of(rules)
    on_nothing, on_the_board = (
        may_bank(terms, hands, score, legal.total, legal.hand) for score in (0, 1)
    )
    if is_hidden := bool((on_the_board & ~on_nothing & (legal.total < terms.entry)).any()):
        notice(
            f"your score is taken to be 0, where entry bars a bank of less than {rules.entry:,}; "
            "if you are on the board, give --scores"
        )
    return is_hidden


def _one(mover: _Mover, given: dict[str, Any]) -> Advice:
    assert mover.goal
    (asked,) = mover.read(Words._make(Column.filled(given[word], 1) for word in Words._fields))
    legal, said = Options.of(mover.rules, asked), None
    if given["scores"] is None:
        _notes_hidden_bank(mover.rules, legal)
    choice = Choice(asked.situations, legal.listed())
    if bot := mover.bot_moves():
        made = choice.options[bot.among(asked, legal)[0]][:2] if choice.options else None
        said = BotsMove(bot.name, made, bot.seed_used(), bot.is_player)
    rated = mover.adviser().by_goal(mover.goal, choice) if choice.options else []
    (hand, dice, places, is_offer), step = asked.in_hand.at(0), terms_of(mover.rules).step
    score, total = int(asked.situations.score[0]) * step, int(asked.total[0]) * step
    position = Position(
        mover.rules,
        score,
        total,
        hand,
        dice,
        is_offer,
        mover.own,
        mover.rivals,
        places,
        asked.situations.players == 1,
    )
    return Advice(position, rated, mover.goal, said)


def _many(mover: _Mover, frame: Any, given: dict[str, Any], *, all_moves: bool) -> pd.DataFrame:
    import pandas as pd

    from sim.questions.advice import advice_frames

    with waiting("reading the positions"):
        words, logged = advice_frames.words_in(frame, given)
        is_log = all(given[name] is None for name in ("seat", "round", "streak"))
        groups = mover.read(words, is_log=is_log) or [Asked.nothing()]
    loaded, listed = {"with_loadout": bool(mover.own)}, []
    answers = advice_frames.AnswerColumns(frame.index, mover.rules, **loaded)
    adviser, bot = mover.adviser(), mover.bot_moves()
    may_hide_banks = words.scores.values == [None]
    for asked in _in_parts(groups):
        legal = Options.of(mover.rules, asked)
        if may_hide_banks and _notes_hidden_bank(mover.rules, legal):
            may_hide_banks = False
        made = {"": advice_frames.chosen_among(legal, asked, logged, mover.rules)} if logged else {}
        if bot:
            made["bot_"] = bot.among(asked, legal)
        if not mover.goal:
            answers.add_moves("bot_", asked, legal, made["bot_"])
            continue
        worth, best = adviser.in_bulk(mover.goal, asked, legal)
        if all_moves:
            figures: dict[str, Any] = {
                "value": worth,
                "cost": abs(worth[best[legal.position]] - worth),
            }
            for whose, chosen in made.items():
                figures[f"{whose}made"] = chosen[legal.position] == np.arange(len(worth))
            listed.append(advice_frames.every_move(asked, legal, mover.rules, figures, **loaded))
            continue
        worth = np.append(worth, np.nan)  # for positions with no move
        answers.add_moves("", asked, legal, best)
        answers.add("value", asked, worth[best])
        for whose, chosen in made.items():
            if whose:
                answers.add_moves(whose, asked, legal, chosen)
                answers.add(f"{whose}value", asked, worth[chosen])
            answers.add(f"{whose}cost", asked, abs(worth[best] - worth[chosen]))
    if all_moves:
        with_rows = [part for part in listed if len(part)]  # an empty one has other dtypes
        answer = pd.concat(with_rows or listed).sort_index(kind="stable")
        answer.index = frame.index[answer.index]
    else:
        answer = answers.frame()
    if bot and (seed := bot.seed_used()) is not None:
        answer.attrs["seed"] = seed
    return answer


def _in_parts(groups: list[Asked]) -> Iterator[Asked]:
    """The positions some at a time, with a count of those that have been dealt with."""
    with progress("advising", sum(len(asked.rows) for asked in groups), "positions") as advance:
        for asked in groups:
            for start in range(0, len(asked.rows) or 1, _POSITIONS_AT_ONCE):
                yield (part := asked.take(slice(start, start + _POSITIONS_AT_ONCE)))
                advance(len(part.rows))


def _about_row(frame: Any, error: BadRow) -> str:
    """The row goes by its label, and by its place too where labels repeat."""
    label, problem = frame.index[error.row : error.row + 1].tolist()[0], error.problem
    for column in Words._fields:  # which the command line has as flags
        problem = problem.replace(f"--{column.replace('_', '-')}", column)
    place = "" if frame.index.is_unique else f" (iloc {error.row})"
    return f"row {label!r}{place}: {problem}"
