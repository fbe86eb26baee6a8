"""A tournament's report in words and tables."""

from sim.base.prose import count, percent
from sim.pages.formatting import interval, rules_name
from sim.pages.page import Block, Finding, Table, listed
from sim.questions.tournament.figures import TournamentFigures

COMPARED_BOTS = 200
"""The pairs and cycles in a report and in JSON are those among so many of the best bots."""
_MATRIX_BOTS = 8
_CLOSE_CALLS = _CYCLES = 5
_BOTS_FOR_LUCKY_CYCLES = 20
"""Among more equal bots than this, luck makes a cycle in over one run of 30."""


def page(result: TournamentFigures, rows: int) -> list[Block]:
    """The report's blocks, whose tables list at most `rows` bots."""
    bots = len(result.standings)
    shown = f", the best {rows} of {bots:,}" if bots > rows else ""
    seats = [["share of games won", *map(percent, result.by_seat)]]
    return [
        Finding(_finding(result)),
        _about(result) + _starts(result),
        *listed("Left out", [f"{bot} {reason}" for bot, reason in result.left_out]),
        _standings(result, rows, shown),
        *_close_calls(result),
        _head_to_head(result),
        *_margin_of_pairs(result),
        *_cycles(result, rows),
        Table("Wins by seat", ["", *(f"seat {n + 1}" for n in range(result.players))], seats),
        *([] if result.exact else [_turns(result, rows, shown)]),
    ]


def _finding(result: TournamentFigures) -> str:
    (first, second), (rate, next_rate) = result._labels[:2], result.standings["win_rate"][:2]
    rates = f"{percent(rate)} and {percent(next_rate)} of their games"
    if not result.standings["win_rate"].any():
        return "No game was finished."
    if (groups := result._groups()) > 1:
        return (
            f"These tables split the bots into {groups:,} groups that never meet, so they cannot "
            "tell which bot is the strongest. Use more --tables."
        )
    if tuple(result._names[:2]) in result.too_close:
        return f"{first} and {second} are too close to call at the top: they win {rates}."
    if result.exact and abs(rate - next_rate) < 1e-9:
        return f"{first} and {second} are level at the top: they win {rates}."
    verdict = "comes first" if result._is_handicapped else "is the strongest"
    return (
        f"{first} {verdict}: it wins {percent(rate)} of its games, ahead of {second} "
        f"with {percent(next_rate)}."
    )


def _about(result: TournamentFigures) -> str:
    tables = f"{count(len(result._tally.tables), 'table')} of {result.players}"
    rules, margin = rules_name(result.rules), result._setup.precision
    if result.games is None:
        about = f"Exact chances at {tables}, under {rules}."
        if result.unfinished:
            about += f" {percent(result.unfinished)} of games never end."
        return about
    about = (
        f"{count(result.games, 'game')} at {tables}, under {rules}, with seed {result.seed}. "
        f"A game lasts {result.mean_turns:,.1f} turns on average."
    )
    if margin:
        about += f" Play went on until each interval was within ±{margin * 100:g}%."
    if result.unfinished:
        about += (
            f" {result.unfinished:,} reached {result._setup.max_turns:,} turns unfinished, and "
            "count as nobody's win."
        )
    return about


def _starts(result: TournamentFigures) -> str:
    if result._is_handicapped:
        return (
            " The bots start from different scores, so ratings and win rates measure a bot's play "
            "and its start together."
        )
    return f" Every bot starts from {result._setup.scores[0]:,}." if result._setup.scores else ""


def _standings(result: TournamentFigures, rows: int, shown: str) -> Table:
    header = ["bot", "rating", "win rate", "95% interval", "games"]
    digits = 4 if result.exact or (result._setup.precision or 1) < 0.0005 else 2
    cells = [
        [
            f"{rank}. {result._labels[rank - 1]}",
            f"{row['rating']:.0f}",
            percent(row["win_rate"], digits),
            interval(row["ci_low"], row["ci_high"], digits=digits),
            f"{row['games']:,}",
        ]
        for rank, row in enumerate(result.standings.head(rows).to_dict("records"), 1)
    ]
    columns = 3 if result.exact else 5
    return Table(f"Standings{shown}", header[:columns], [row[:columns] for row in cells])


def _close_calls(result: TournamentFigures) -> list[Block]:
    pairs = [f"{one} and {other}" for one, other in result.too_close]
    if len(pairs) > _CLOSE_CALLS:
        pairs[_CLOSE_CALLS:] = [
            f"and {count(len(pairs) - _CLOSE_CALLS, 'more pair')} of neighbours"
        ]
    return listed("Too close to call", pairs)


def _head_to_head(result: TournamentFigures) -> Table:
    matrix = result._matrix(_MATRIX_BOTS)
    rows = [
        [f"{rank}. {result._labels[rank - 1]}", *(percent(rate, 1) for rate in rates)]
        for rank, rates in enumerate(matrix.to_numpy(), 1)
    ]
    among = f" among the best {len(rows)}" if len(rows) < len(result.standings) else ""
    against = "against" if result.players == 2 else "at tables with"
    header = ["bot", *(f"v {rank}" for rank in range(1, len(rows) + 1))]
    return Table(f"Head to head{among}: each row's win rate {against} each column", header, rows)


def _margin_of_pairs(result: TournamentFigures) -> list[Block]:
    pairs = result._pairs(_MATRIX_BOTS)
    if result.exact or pairs.empty:
        return []
    margin = pairs[["ci_low", "ci_high"]].sub(pairs["win_rate"], axis=0).abs().to_numpy().max()
    return [f"The 95% interval of each of these reaches at most {percent(margin)} either way."]


def _cycles(result: TournamentFigures, rows: int) -> list[Block]:
    """The cycles, and the equilibrium if there are any: it then says more than the standings."""
    cycles, bots = result._cycles(COMPARED_BOTS), len(result.standings)
    if not cycles:
        return []
    label = dict(zip(result._names, result._labels, strict=True))
    lines = [
        f"{label[a]} beats {label[b]}, which beats {label[c]}, which beats {label[a]}"
        for a, b, c in cycles[:_CYCLES]
    ]
    if len(cycles) > _CYCLES:
        lines.append(f"and {count(len(cycles) - _CYCLES, 'more cycle')}")
    title = "Cycles, which no ranking can show"
    if bots > COMPARED_BOTS:
        title += f", among the best {COMPARED_BOTS}"
    blocks = listed(title, lines)
    if bots > _BOTS_FOR_LUCKY_CYCLES and not result.exact:
        blocks.append("Among so many bots, luck alone can make a few cycles of close ones.")
    if not result._is_round_robin or bots > COMPARED_BOTS:
        return blocks
    shares = result.equilibrium[result.equilibrium > 0]
    cells = [[label[str(bot)], percent(share, 1)] for bot, share in shares.nlargest(rows).items()]
    title = "Equilibrium: a mixture that no bot here beats"
    if len(shares) > rows:
        title += f", its largest {rows} shares of {len(shares)}"
    blocks.append(Table(title, ["bot", "share"], cells))
    if not result.exact:
        blocks.append(
            "These shares rest on simulated win rates. By the upper ends of their intervals, no "
            f"bot wins more than {percent(result.equilibrium_bound)} against the mixture."
        )
    return blocks


def _turns(result: TournamentFigures, rows: int, shown: str) -> Table:
    cells = [
        [
            row["bot"],
            f"{row['points_per_turn']:,.1f}",
            percent(row["farkle_rate"], 1),
            f"{row['throws_per_turn']:.2f}",
        ]
        for row in result.turn_stats.head(rows).to_dict("records")
    ]
    header = ["bot", "points per turn", "farkle rate", "throws per turn"]
    return Table(f"Turns{shown}", header, cells)
