"""Turning whatever a user gives for bots into bots with distinct names."""

import numbers
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, product
from pathlib import Path
from typing import Any

from sim.base import parse
from sim.base.errors import BotError, InputError
from sim.base.files import PathLike, as_path
from sim.base.limits import MAX_BOTS
from sim.base.progress import progress
from sim.bot import kinds
from sim.bot.kinds import Bot, as_bot
from sim.roster import loading, specs
from sim.rulebook.dice import Loadout
from sim.rulebook.loadouts import looks_like_dice

BotLike = Any
"""A bot, a player class, a bare function of the turn, a name, or the path of a file or folder."""


class Resolver:
    """Finds bots by their names. It runs each file once, however often it is named.

    `saved_dice` has the dice of the bots of a saved run or game, by bot. They stand in for a
    loadout that can no longer be read, as when its file has moved.
    """

    def __init__(self, saved_dice: Mapping[str, Loadout] | None = None) -> None:
        self._files: dict[Path, loading.Catalogue] = {}
        self._saved_dice = {spec_of(bot).loadout: dice for bot, dice in (saved_dice or {}).items()}

    def bots(self, given: BotLike | Iterable[BotLike]) -> list[Bot]:
        """The bots given, with ranges, files and folders expanded. A repeated name gets #2."""
        bots: list[Bot] = []
        with progress("loading the bots", None, "bots") as advance:
            for bot in chain.from_iterable(map(self._expand, as_list(given))):
                bots.append(bot)
                advance(1)
                if len(bots) > MAX_BOTS:
                    raise InputError(f"there are more bots than the limit of {MAX_BOTS:,}")
        seen: Counter[str] = Counter()
        for place, bot in enumerate(bots):
            seen[bot.label] += 1
            if seen[bot.label] > 1:
                bots[place] = bot.named(f"{bot.label}#{seen[bot.label]}")
        return bots

    def one(self, given: BotLike) -> Bot:
        bots = self.bots([given])
        if len(bots) != 1:
            raise InputError(
                f"{given} stands for {len(bots)} bots; name one, such as {bots[0].label}"
            )
        return bots[0]

    def base(self, spec: specs.Spec) -> Bot:
        """The bot that a name refers to, before its arguments."""
        return self._with_dice(self._without_dice(spec), spec)

    def _with_dice(self, bot: Bot, spec: specs.Spec) -> Bot:
        if spec.loadout == "":
            raise InputError(f"{spec.text} has no loadout after its @")
        try:
            return bot if spec.loadout is None else bot @ spec.loadout
        except InputError:
            if spec.loadout not in self._saved_dice:
                raise
            return bot @ self._saved_dice[spec.loadout]

    def _without_dice(self, spec: specs.Spec) -> Bot:
        if spec.file and is_learner(spec.file):
            if spec.name:
                raise InputError(f"{spec.file} is one bot, with no name or arguments to follow it")
            return loading.load_learner(as_path(spec.file))
        catalogue = self.catalogue(spec.file) if spec.file else loading.built_in_bots()
        is_file = os.path.isfile(f"{spec.name}.py")  # noqa: PTH113 (Path's raises on a long name)
        if not spec.file and is_file and not is_built_in(spec.name):
            raise InputError(f"unknown bot {spec.name!r}; did you mean {spec.name + '.py'!r}?")
        if not spec.file and spec.name != Path(spec.name).name and not spec.arguments:
            raise InputError(f"there is no folder {spec.text}, and a file of bots ends in .py")
        bot = catalogue[
            parse.choose(spec.name, catalogue, f"bot in {spec.file}" if spec.file else "bot")
        ]
        specs.check_commas(spec, len(bot.declared))
        return bot

    def catalogue(self, file: str) -> loading.Catalogue:
        path = as_path(file)
        if path not in self._files:
            self._files[path] = loading.load_file(path)
        if not self._files[path]:
            raise BotError(
                str(path),
                "defines no bots; put @strategy above a function of the turn, or start a helper's "
                "name with _",
            )
        return self._files[path]

    def _expand(self, given: BotLike) -> Iterator[Bot]:
        if not isinstance(given, str | os.PathLike):
            yield as_bot(given)
        elif is_folder(given):
            for file in files_of(given):
                yield from self._expand(file)
        else:
            spec = specs.parse(os.fspath(given))
            if spec.file and not spec.name and not is_learner(spec.file):
                named = loading.distinct(self.catalogue(spec.file)).items()
                for (name, bot), slip in product(named, spec.settings()):
                    made = with_arguments(self._with_dice(bot, spec), slip)
                    yield _named(made, spec._replace(name=name), slip)
            else:
                spec = self._with_text(spec)
                base, settings = self.base(spec), spec.settings()
                yield from (_named(with_arguments(base, each), spec, each) for each in settings)

    def _with_text(self, spec: specs.Spec) -> specs.Spec:
        """Read an @ as part of a last argument that may be text, unless dice seem to follow."""
        if spec.loadout is None or not spec.arguments or looks_like_dice(spec.loadout):
            return spec
        declared, last = self._without_dice(spec).declared, spec.arguments[-1]
        by_place = [*declared, ""][min(len(spec.arguments) - 1, len(declared))]
        named = {parse.fold(name): each for name, each in declared.items()}
        parameter = named.get(parse.fold(last.name or by_place))
        if parameter is None or isinstance(parameter.default, numbers.Real):
            return spec
        return specs.parse(spec.text, with_loadout=False)


def _named(bot: Bot, spec: specs.Spec, arguments: tuple[specs.Argument, ...]) -> Bot:
    """The bot under the name that was typed, with any dice that its file gave it."""
    dice = bot._dice_label() if spec.loadout is None else ""
    return bot.named(spec.label(arguments) + dice)


def spec_of(label: str) -> specs.Spec:
    """The parts of a bot's name in results. One that was chosen in Python may be all one part."""
    try:
        return specs.parse(label)
    except InputError:
        return specs.Spec(label, None, label, ())


def with_arguments(bot: Bot, arguments: Iterable[specs.Argument]) -> Bot:
    listed = list(arguments)
    by_name = [(each.name, each.text) for each in listed if each.name]
    return bot.bound([each.text for each in listed if not each.name], by_name)


def as_list(given: BotLike | Iterable[BotLike]) -> list[BotLike]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_many else [given]


def is_built_in(name: str) -> bool:
    return parse.fold(name) in map(parse.fold, loading.built_in_bots())


def is_learner(file: str) -> bool:
    return file.lower().endswith(".npz")


def is_folder(given: BotLike) -> bool:
    """Whether a name is that of a folder, which a loadout for all its bots may follow."""
    return isinstance(given, str | os.PathLike) and _is_folder(_folder_and_dice(given)[0])


def _folder_and_dice(given: PathLike) -> tuple[PathLike, str]:
    """Split FOLDER@LOADOUT, unless the @ is part of a folder's or a file's name."""
    if not isinstance(given, str) or _is_folder(given):
        return given, ""
    folder, at, loadout = given.rpartition("@")
    names_a_file = re.search(r"\.(py|npz)(:|$)", loadout, re.IGNORECASE)
    return (folder, at + loadout) if at and not names_a_file else (given, "")


def _is_folder(given: PathLike) -> bool:
    if not os.fspath(given).strip() or (isinstance(given, str) and is_built_in(given)):
        return False
    try:
        return as_path(given).is_dir()
    except OSError:  # a name too long for a path
        return False


def files_of(given: PathLike) -> list[str]:
    """The bot files in a folder, with paths that start as the folder was typed."""
    folder, dice = _folder_and_dice(given)
    return [f"{Path(folder) / file.name}{dice}" for file in loading.bot_files(as_path(folder))]


def built_in(name: str) -> Bot:
    """The built-in bot with this name and these arguments. No file is ever run."""
    spec = specs.parse(name, with_loadout=False)._replace(file=None)
    return with_arguments(Resolver().base(spec), spec.arguments)


def noisy(bot: BotLike, slip: float) -> Bot:
    """A copy of a bot that at each decision, with the chance `slip`, makes any legal move."""
    return kinds.noisy(Resolver().one(bot), slip)


def built_in_name(bot: Bot) -> str | None:
    """The name from which `built_in` makes this bot, but for its dice. None if there is none."""
    bare = bot.bound((), ()) @ None
    with suppress(InputError):
        if bot.built_in and built_in(bare.label).fingerprint() == bare.fingerprint():
            return bare.label
    return None


class NameInPython(str):
    """The name of a bot that was made in Python, by which no command can find it."""

    __slots__ = ()


def typed_name(given: BotLike) -> str:
    """The name that a command line would give this bot, or else a `NameInPython`."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    bot = as_bot(given)
    name = built_in_name(bot)
    is_found = name is not None and bot.label == name + bot._dice_label()
    return bot.label if is_found else NameInPython(bot.label)
