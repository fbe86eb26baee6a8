"""A result as a page of text and tables, drawn for the terminal or as HTML."""

from __future__ import annotations

import html
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from sim.base.prose import printable

if TYPE_CHECKING:
    from rich.console import Console

_PAGE_WIDTH = 100
_GAP = 2


class Finding(NamedTuple):
    """The answer in a sentence."""

    text: str


class Listing(NamedTuple):
    title: str
    items: Sequence[str]


class Table(NamedTuple):
    """A table whose first column names the rows. `words` are the text columns, which may wrap."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)


Block = Finding | Listing | Table | str


def listed(title: str, items: Sequence[str]) -> list[Block]:
    """A listing, or nothing if there are no items."""
    return [Listing(title, items)] if items else []


class Result(ABC):
    """What a command returns. It prints as a report, and draws itself in a notebook."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""

    @abstractmethod
    def _page(self) -> list[Block]: ...

    def __repr__(self) -> str:
        text = io.StringIO()
        show(self, text)
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        # The classes keep Jupyter from typesetting a name with dollar signs in it.
        return f'<div class="tex2jax_ignore mathjax_ignore">{as_html(self._page())}</div>'


def show(result: Result, stream: IO[str]) -> None:
    """Print a result: fitted to a terminal, and elsewhere as plain text of a fixed width."""
    from rich.console import Console, detect_legacy_windows

    options: dict[str, Any] = dict.fromkeys(
        ("markup", "emoji", "highlight", "force_jupyter"), False
    )
    # An old Windows console would show the escape codes of styles as they are.
    is_plain = not stream.isatty() or os.environ.get("NO_COLOR") or detect_legacy_windows()
    styles: Any = None if is_plain else "auto"
    console = Console(file=stream, color_system=styles, **options)
    console.width = min(console.width, _PAGE_WIDTH) if stream.isatty() else _PAGE_WIDTH
    with console.capture() as capture:
        for block in result._page():
            _draw(block, console)
            console.print()
    stream.write("\n".join(line.rstrip() for line in capture.get().rstrip().split("\n")) + "\n")


def _draw(block: Block, console: Console) -> None:
    from rich.padding import Padding

    if isinstance(block, str):
        console.print(printable(block))
        return
    console.print(printable(block[0]), style="bold")
    if isinstance(block, Listing):
        for item in block.items:
            console.print(Padding(printable(item), (0, 0, 0, _GAP)))
    elif isinstance(block, Table):
        for part, columns in enumerate(_fitting(block, console.width)):
            if part:
                console.print()
            console.print(_grid(block, columns))


def _fitting(table: Table, width: int) -> Iterator[list[int]]:
    """Split a table that is too wide into several, so that no number is ever broken."""
    from rich.cells import cell_len

    def least_width(column: int) -> int:
        widest = max(cell_len(printable(row[column])) for row in [table.header, *table.rows])
        return _GAP + (min(widest, width // 4) if column in table.words else widest)

    columns = [0]
    for column in range(1, len(table.header)):
        if len(columns) > 1 and sum(map(least_width, [*columns, column])) > width:
            yield columns
            columns = [0]
        columns.append(column)
    yield columns


def _grid(table: Table, columns: list[int]) -> Any:
    import rich.table

    grid = rich.table.Table(box=None, padding=(0, 0, 0, _GAP), header_style="dim")
    for column in columns:
        is_number = column not in table.words
        side: Any = "right" if is_number else "left"
        head = printable(table.header[column])
        grid.add_column(head, justify=side, no_wrap=is_number, overflow="fold")
    for row in table.rows:
        grid.add_row(*(printable(row[column]) for column in columns))
    return grid


def as_html(blocks: Sequence[Block]) -> str:
    return "\n".join(map(_block_html, blocks))


def _block_html(block: Block) -> str:
    def text(words: str) -> str:
        return html.escape(printable(words))

    if isinstance(block, str):
        return f"<p>{text(block)}</p>"
    if isinstance(block, Finding):
        return f'<p class="finding"><strong>{text(block.text)}</strong></p>'
    if isinstance(block, Listing):
        items = "".join(f"<li>{text(item)}</li>" for item in block.items)
        return f"<section><h4>{text(block.title)}</h4><ul>{items}</ul></section>"

    def row(cells: Sequence[str], tag: str) -> str:
        left = f'{tag} class="words" style="text-align:left"'
        parts = (
            f"<{left if n in block.words else tag}>{text(c)}</{tag}>" for n, c in enumerate(cells)
        )
        return f"<tr>{''.join(parts)}</tr>"

    body = "\n".join(row(cells, "td") for cells in block.rows)
    return (
        f'<section><h4>{text(block.title)}</h4><div class="scroll"><table>'
        f"<thead>{row(block.header, 'th')}</thead><tbody>{body}</tbody></table></div></section>"
    )
