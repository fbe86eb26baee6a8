"""The `compare` command."""

from sim.base import options, parse
from sim.base.errors import InputError
from sim.base.files import PathLike
from sim.base.limits import DEFAULT_MAX_TURNS, MAX_GAMES, MAX_TURNS
from sim.base.options import Count
from sim.base.progress import progress
from sim.game.dice import chosen_seed
from sim.pages.report import command_line
from sim.questions.compare.figures import Measured, differences_of, game_lengths_of, rows_of
from sim.questions.compare.result import Comparison
from sim.questions.compare.rule_sets import RuleSets, Settings, Sources, rule_sets
from sim.questions.compare.rules_in_play import FEWEST_GAMES, RulesInPlay
from sim.roster import naming
from sim.rulebook.ruleset import Rules
from sim.storage import claiming, layout


def compare(
    rules: Sources = None,
    *,
    vary: Settings = None,
    set: Settings = None,
    players: Count = 2,
    bot: naming.BotLike = "casual",
    games: Count | None = None,
    no_skill: bool = False,
    max_turns: Count | None = None,
    seed: Count | None = None,
    jobs: Count | None = None,
    out: PathLike | None = None,
    force: bool = False,
    no_cache: bool = False,
) -> Comparison:
    """Rule sets side by side at a table of `bot`, with their differences from the first.

    `rules` are presets, files or `Rules`: a list, or a mapping that names them. Each is tried with
    every combination in `vary`, such as `{"entry": [0, 500]}`. `set` changes keys in all of them.
    """
    asked, chosen = rule_sets(rules, vary, set), naming.Resolver().one(bot)
    players, seed, jobs = options.players(players), chosen_seed(seed), options.jobs(jobs)
    if games is not None:
        games = parse.whole(games, "games", FEWEST_GAMES, MAX_GAMES)
    if max_turns is not None:
        max_turns = parse.whole(max_turns, "max_turns", 1, MAX_TURNS)
    longest = max_turns or DEFAULT_MAX_TURNS
    flags: dict[str, object] = {
        "players": None if players == 2 else players,
        "bot": None if chosen.label == "casual" else naming.typed_name(bot),
        "games": games,
        "no_skill": no_skill,
        "max_turns": max_turns,
        "seed": seed,
    }
    tables = [
        RulesInPlay(name, each, chosen, players, games, longest, seed, jobs, not no_skill)
        for name, each in asked.by_name.items()
    ]
    with claiming.reserved(out, layout.COMPARISON, force=force), options.working(jobs, no_cache):
        measured = _measured(tables)
        result = Comparison(
            rule_sets=asked.by_name,
            left_out=asked.left_out,
            bot=chosen.label,
            players=players,
            max_turns=longest,
            seed=seed,
            command=_command(asked, flags),
            rows=rows_of(measured),
            differences=differences_of(measured, asked.by_name),
            game_lengths=game_lengths_of(measured),
            _measured=measured,
            _shared=asked.shared,
        )
        if out is not None:
            result.save(out, force=force)
    return result


def _measured(tables: list[RulesInPlay]) -> dict[str, Measured]:
    """Measure every rule set, once all are checked. Equal ones are played once."""
    for table in tables:
        try:
            table.check()
        except InputError as error:
            raise InputError(f"{table.name}: {error}") from None
    found: dict[Rules, Measured] = {}
    runs = tables[0].runs * len({table.rules for table in tables})
    with progress("comparing", runs, "runs") as advance:
        for table in tables:
            if table.rules not in found:
                found[table.rules] = table.measured(advance)
    return {table.name: found[table.rules] for table in tables}


def _command(asked: RuleSets, flags: dict[str, object]) -> str:
    if asked.words is None:
        return "# No command repeats this run, as its rules were made in Python."
    return command_line("compare", asked.words, Rules(), **flags)
