"""From logged games to the columns of `games`, `turns` and `decisions`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array, Ints
from sim.model import moves
from sim.model.classes import Detail, classes_of
from sim.model.course import terms_of
from sim.model.hands import throws_of
from sim.model.keeps import FACES
from sim.rulebook.dice import Loadout, spell
from sim.rulebook.ruleset import Rules
from sim.rulebook.scoring import scorer
from sim.simulator.throw_log import ThrowLog

FRAMES = "games", "turns", "decisions"
Columns = dict[str, Array]
"""A frame whose texts are still numbers."""
_ENDINGS = "bank", "farkle", "wipe", "six alike"
_ACTIONS = "roll", "bank", "take", "fresh"


class FrameMaker:
    """Makes the frames of one run. Each text is held once, and rows have its number."""

    def __init__(self, rules: Rules, names: Sequence[str]) -> None:
        self._rules, self._terms, self._names = rules, terms_of(rules), names
        self._dice_texts = {"": 0}
        self._known: dict[object, Ints] = {}

    def frame(self, columns: Columns) -> pd.DataFrame:
        texts = {"bot": self._names, "winner": self._names, "ending": _ENDINGS, "action": _ACTIONS}
        texts |= dict.fromkeys(("dice", "keep", "open_set"), tuple(self._dice_texts))
        made: dict[str, Any] = dict(columns)
        for name, column in columns.items():
            if words := self._names if name.startswith("bot_") else texts.get(name):
                made[name] = pd.Categorical.from_codes(column, pd.Index([*words]))
        if "throwing" in columns:
            made["throwing"] = pd.arrays.IntegerArray(columns["throwing"], ~columns["offered"])
        return pd.DataFrame(made, copy=False)

    def columns(
        self, log: ThrowLog, table: int, first: int, bots: Ints, loadouts: Sequence[Loadout]
    ) -> dict[str, Columns]:
        """The columns of each of `FRAMES`, for the games of a table from `first` on."""
        rows, step, players = log.games, self._terms.step, len(bots)
        games: Columns = {"table": np.full(len(rows), table + 1, np.int32)}
        games["game"] = first + 1 + np.arange(len(rows))
        games["winner"] = np.append(bots, -1)[rows["winner"]].astype(np.int16)
        games["turns"] = rows["turns"].copy()
        for seat, place in enumerate(rows["seats"].T[:players], 1):
            games[f"bot_{seat}"] = bots[place].astype(np.int16)
            games[f"score_{seat}"] = rows["scores"][np.arange(len(rows)), place] * step
        turns = {name: games[name][log.turns.game] for name in ("table", "game")}
        turns |= self._before_turns(log, bots)
        decisions = {name: column[log.decisions.turn] for name, column in turns.items()}
        decisions |= self._moves(log, loadouts)
        turns["ending"] = (log.turns.ending >> 1).astype(np.int8)
        turns["gain"] = (log.turns.gain * step).astype(np.int32)
        return {"games": games, "turns": turns, "decisions": decisions}

    def _before_turns(self, log: ThrowLog, bots: Ints) -> Columns:
        seen, step = log.turns.situations, self._terms.step
        columns: dict[str, Any] = {"turn": (seen.round - 1) * seen.players + seen.seat}
        columns |= {"round": seen.round, "seat": seen.seat, "bot": bots[log.turns.place]}
        columns |= {"score": seen.score * step, "rival": seen.rival * step}
        others = range(1, seen.players) if seen.players > 2 else ()
        columns |= {f"other_{n}": seen.scores[:, n] * step for n in others}
        if self._terms.farkle_counts > 1:
            columns |= {"farkles": seen.farkles, "rival_farkles": seen.rival_farkles}
            columns |= {f"other_{n}_farkles": seen.all_farkles[:, n] for n in others}
        columns["streak"] = seen.streak
        return {name: column.astype(np.int32) for name, column in columns.items()}

    def _moves(self, log: ThrowLog, loadouts: Sequence[Loadout]) -> Columns:
        _, total, throw, keep, move = log.decisions
        dice, kept, hand = np.zeros((3, len(move)), np.int32)
        is_offer = move < moves.FIRST_KEEP
        for place, loadout in enumerate(loadouts):
            own = log.made_by(place) if len(set(loadouts)) > 1 else np.arange(len(move))
            rules = self._rules.with_dice(loadout.kinds)
            hand[own], own = throws_of(rules).hand[throw[own]], own[~is_offer[own]]
            dice[own] = self._numbered(_throw_text, rules, loadout, throw[own])
            kept[own] = self._numbered(_keep_text, rules, loadout, keep[own])
            if len(set(loadouts)) == 1:
                break
        action = np.where(is_offer, 2 + (move == moves.DECLINE), move & moves.STOP).astype(np.int8)
        columns: Columns = {"total": (total * self._terms.step).astype(np.int32), "dice": dice}
        if self._rules.grow_sets:
            columns["open_set"] = self._open_sets(log, hand, loadouts)
        if self._terms.has_offers:
            left = throws_of(self._rules).hands.dice[hand].astype(np.int8)
            columns |= {"offered": is_offer, "throwing": left}
        return columns | {"keep": kept, "action": action}

    def _open_sets(self, log: ThrowLog, hand: Ints, loadouts: Sequence[Loadout]) -> Ints:
        texts = np.zeros(len(hand), np.int32)
        for place, loadout in enumerate(loadouts):
            own, rules = log.made_by(place), self._rules.with_dice(loadout.kinds)
            texts[own] = self._numbered(_open_set_text, rules, loadout, hand[own])
        return texts

    def _numbered(
        self,
        text_of: Callable[[Rules, Loadout, int], str],
        rules: Rules,
        loadout: Loadout,
        items: Ints,
    ) -> Ints:
        """The number of the text of each throw, keep or hand. A text is made when first met."""
        if (text_of, loadout) not in self._known:
            classes = classes_of(rules, Detail.FACES)
            most = max(len(classes.keeps.points), len(classes.chance))
            self._known[text_of, loadout] = np.full(most, -1, np.int32)
        known, texts = self._known[text_of, loadout], self._dice_texts
        new = np.unique(items[known[items] < 0]).tolist()
        known[new] = [
            texts.setdefault(t, len(texts)) for t in map(partial(text_of, rules, loadout), new)
        ]
        return np.asarray(known[items])


def _throw_text(rules: Rules, loadout: Loadout, throw: int) -> str:
    return spell(throws_of(rules).throw(throw, loadout).dice)


def _keep_text(rules: Rules, loadout: Loadout, keep: int) -> str:
    throws, keeps = throws_of(rules), classes_of(rules, Detail.FACES).keeps
    throw = int(np.searchsorted(keeps.first, keep, "right")) - 1
    alike = [
        k for k in throws.throw(throw, loadout).keeps if tuple(k.dice) == FACES[keeps.kept[keep]]
    ]
    return spell(next(k.dice for k in alike if throws.hand_after(throw, k) == keeps.hand[keep]))


def _open_set_text(rules: Rules, loadout: Loadout, hand: int) -> str:
    return spell(scorer(rules).hands[hand].open_set)
