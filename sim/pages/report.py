"""Results that can be written to a folder: CSV tables, plots and one HTML report."""

from __future__ import annotations

import base64
import io
import json
import re
import shlex
import sys
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import mslex
import pandas as pd

from sim.base import parse, prose
from sim.base.files import PathLike, as_path, replacing, write_text
from sim.base.progress import counted, waiting
from sim.base.version import __version__
from sim.pages.formatting import settings_of
from sim.pages.page import Block, Finding, Listing, Result, Table, as_html
from sim.roster.naming import NameInPython
from sim.rulebook.ruleset import Rules, RulesFile, file_of, function_names, nearest_preset
from sim.rulebook.words import in_words
from sim.storage import claiming, manifest
from sim.storage.layout import REPORT, Layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Plot = Callable[["Axes"], "Axes"]
Pictures = dict[str, tuple[str, bytes]]
"""The title and the PNG of each plot, by its name."""
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "'")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_DOTS_PER_INCH = 130
_PAGES = "short", "full", "sheet"
_BLOCKS: dict[str, Callable[..., Block]] = {k.__name__: k for k in (Finding, Listing, Table)}


class Wording(NamedTuple):
    """All the words of a result, from which it can be shown again once it is saved."""

    kind: str
    short: list[Block]
    """The page for the terminal."""
    full: list[Block]
    sheet: list[Block]
    rules: list[str]
    command: str
    titles: dict[str, str]
    """The title of each plot, by its name."""

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {page: list(map(_packed, getattr(self, page))) for page in _PAGES}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Wording:
        pages: dict[str, Any] = {page: list(map(_unpacked, saved[page])) for page in _PAGES}
        return cls(**saved | pages)

    def html(self, pngs: dict[str, bytes]) -> bytes:
        """The report, with these pictures of the plots, by their names."""
        import jinja2

        pictures = [(self.titles[n], base64.b64encode(png).decode()) for n, png in pngs.items()]
        template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
        page: str = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
            kind=self.kind,
            finding=as_html(self.full[:1]),
            pictures=pictures,
            details=as_html(self.full[1:]),
            sheet=as_html(self.sheet),
            rules=self.rules,
            command=prose.printable(self.command),
            version=__version__,
        )
        return page.encode(errors="backslashreplace")


def _packed(block: Block) -> Any:
    """A block as JSON: a paragraph as it is, and any other as its kind and then its fields."""
    if isinstance(block, str):
        return block
    return [type(block).__name__, *json.loads(json.dumps(block, default=list))]


def _unpacked(saved: Any) -> Block:
    return saved if isinstance(saved, str) else _BLOCKS[saved[0]](*saved[1:])


class Report(Result):
    """A result that can be saved in a folder, as tables, plots and a page."""

    rules: Rules
    command: str
    """The command that repeats the run, or a comment that says why there is none."""

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write the tables, plots and report to a folder, as `--out` does."""
        with (
            claiming.staging(as_path(out), self._layout(), force=force) as stage,
            waiting("writing the report"),
        ):
            self._write(stage)

    @abstractmethod
    def _layout(self) -> Layout: ...

    @abstractmethod
    def _tables(self) -> dict[str, pd.DataFrame]: ...

    def _plots(self) -> dict[str, Plot]:
        """The plots to draw: each picture of the layout that has a method `plot_NAME` here."""
        methods = {name: getattr(self, f"plot_{name}", None) for name in self._layout().pictures}
        return {name: plot for name, plot in methods.items() if plot}

    def _documents(self) -> dict[str, bytes]:
        """The content of the layout's `documents` that this result has, by file name."""
        return {}

    @abstractmethod
    def _page(self, *, full: bool = False) -> list[Block]:
        """The blocks to show. The `full` page, for the report, lists more than the terminal's."""

    def _sheet(self) -> list[Block]:
        """A page to print by itself."""
        return []

    def _manifest(self, out: Path) -> dict[str, Any]:
        """This result's own fields of the manifest. Further files are written here, as "files"."""
        return {"result": self.to_dict()}

    def _pictures(self) -> Pictures:
        plots = counted("drawing the report's plots", self._plots().items(), "plots")
        return {name: _drawn(plot) for name, plot in plots}

    def _contents(self) -> tuple[dict[str, pd.DataFrame], Pictures | None]:
        """The tables to write, and the pictures too if it pays to draw them at the same time."""
        return self._tables(), None

    def _write(self, out: Path) -> None:
        with waiting("making the tables"):
            frames, pictures = self._contents()
            tables = {f"{name}.csv": frame for name, frame in frames.items()}
            for name, frame in counted("writing the tables", tables.items(), "tables"):
                write_text(out / name, _csv(frame))
            own = self._manifest(out)
        files = [*tables, *own.pop("files", [])]
        wording, pages = self._report_files(pictures)
        pages |= self._documents()
        for name, content in pages.items():
            with replacing(out / name) as file:
                file.write(content)
        about = {
            "kind": self._layout().kind,
            "command": self.command,
            "rules": self.rules.to_dict(),
        }
        if "result" in own:  # any other is worked out anew from its files when it is opened
            own["wording"] = wording.to_dict()
        manifest.seal(out, about | own, files, pages)

    def _report_files(self, drawn: Pictures | None = None) -> tuple[Wording, dict[str, bytes]]:
        """The report's words, and the content of the report and of its plots by file name."""
        drawn = drawn or self._pictures()
        pages = self._page(), self._page(full=True), self._sheet()
        titles = {name: title for name, (title, _) in drawn.items()}
        wording = Wording(self._layout().kind, *pages, in_words(self.rules), self.command, titles)
        pngs = {name: png for name, (_, png) in drawn.items()}
        files = {f"{name}.png": png for name, png in pngs.items()}
        return wording, files | {REPORT: wording.html(pngs)}


def command_line(name: str, words: Iterable[str], rules: Rules, **flags: Any) -> str:
    """A command as this system's shell takes it. Flags that are None or False are left out."""
    # Rules from a file are spelt out too, as the file may move or change. Functions cannot be.
    origin: str | RulesFile = nearest_preset(rules)
    line, source = [name, *words], str(origin)
    if functions := function_names(rules):
        if not ((file := file_of(rules)) and file.path):
            return (
                f"# No command repeats this run, as its rules got {' and '.join(functions)} in "
                "Python. Define them in a .py file, and give that as --rules."
            )
        origin, source = file, file.path
    if source != "classic":
        line += ["--rules", source]
    for setting in settings_of(rules, origin):
        line += ["--set", setting]
    for flag, value in flags.items():
        if value is not None and value is not False:
            values = [] if value is True else value if isinstance(value, list) else [value]
            line += [f"--{flag.replace('_', '-')}", *values]
    if bots := [word for word in line if isinstance(word, NameInPython)]:
        return (
            f"# No command repeats this run, as it was given {', '.join(dict.fromkeys(bots))} in "
            "Python. Define each bot in a .py file, and name it as FILE.py:NAME."
        )
    join = mslex.join if sys.platform == "win32" else shlex.join
    quoted = join(list(map(str, line)))
    return f"python -m sim {quoted}"


def _csv(frame: pd.DataFrame) -> str:
    def as_text(cell: Any) -> Any:
        """The cell with control characters spelled out, and marked if it would not stay text.

        An apostrophe keeps a spreadsheet from reading a formula or a number.
        """
        if not isinstance(cell, str):
            return cell
        text = _CONTROLS.sub(lambda found: prose.printable(found[0]), cell)
        risky = text.lstrip(" ").startswith(_FORMULA_STARTS) or parse.number(text) is not None
        return f"'{text}" if risky else text

    safe = frame.apply(lambda c: c if pd.api.types.is_numeric_dtype(c) else c.map(as_text))
    text = safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n")
    # Spreadsheets take a file for UTF-8 only if it starts with a byte-order mark.
    return text if text.isascii() else f"\ufeff{text}"


def read_csv(file: Path) -> pd.DataFrame:
    """A saved table, without the apostrophes that keep its text from a spreadsheet."""

    def as_typed(cell: Any) -> Any:
        return cell.removeprefix("'") if isinstance(cell, str) else cell

    frame = pd.read_csv(file, keep_default_na=False, na_values=[""])
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        frame[column] = frame[column].map(as_typed)
    return frame.rename(columns=as_typed)


def _drawn(plot: Plot) -> tuple[str, bytes]:
    from matplotlib.figure import Figure

    from sim.pages.style import SIZE

    figure, png = Figure(SIZE, layout="constrained"), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        ax = plot(figure.subplots())
        figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    return ax.get_title("left"), png.getvalue()
