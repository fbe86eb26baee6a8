"""Results that can be written to a folder: CSV tables, plots and one HTML report."""

from __future__ import annotations

import base64
import io
import shlex
import sys
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mslex
import pandas as pd

from sim.base import parse, prose
from sim.base.files import PathLike, as_path, replacing, write_text
from sim.base.progress import waiting
from sim.base.version import __version__
from sim.results.formatting import settings_of
from sim.results.page import Block, Result, as_html
from sim.rulebook.ruleset import Rules, RulesFile, file_of, function_names, nearest_preset
from sim.rulebook.words import in_words
from sim.storage import claiming, manifest
from sim.storage.layout import REPORT, Layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Plot = Callable[["Axes"], "Axes"]
Pictures = dict[str, tuple[str, bytes]]
"""By name: the title and the PNG."""
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_DOTS_PER_INCH = 130


class Report(Result):
    rules: Rules
    command: str
    """The command that repeats the run, or a comment that says why there is none."""

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write what `--out` writes."""
        with claiming.holding(out), waiting("writing the report"):
            claiming.claim(as_path(out), self._layout(), force=force)
            self._write(as_path(out))

    @abstractmethod
    def _layout(self) -> Layout: ...

    @abstractmethod
    def _tables(self) -> dict[str, pd.DataFrame]: ...

    def _plots(self) -> dict[str, Plot]:
        return {name: getattr(self, f"plot_{name}") for name in self._layout().pictures}

    @abstractmethod
    def _page(self, *, full: bool = False) -> list[Block]:
        """The blocks to show. The `full` page, for the report, lists more than the terminal's."""

    def _sheet(self) -> list[Block]:
        """A page to print by itself."""
        return []

    def _manifest(self, out: Path) -> dict[str, Any]:
        """What the manifest adds. Any further files are written here and named under "files"."""
        return {"result": self.to_dict()}

    def _pictures(self) -> Pictures:
        with waiting("drawing the report's plots"):
            return {name: _drawn(plot) for name, plot in self._plots().items()}

    def _contents(self) -> tuple[dict[str, pd.DataFrame], Pictures | None]:
        """The tables, and the pictures if it pays to draw them meanwhile."""
        return self._tables(), None

    def _write(self, out: Path) -> None:
        with waiting("writing the tables"):
            frames, pictures = self._contents()
            tables = {f"{name}.csv": frame for name, frame in frames.items()}
            for name, frame in tables.items():
                write_text(out / name, _csv(frame))
            own = self._manifest(out)
        files = [*tables, *own.pop("files", [])]
        self._write_report(out, pictures)
        about = {
            "kind": self._layout().kind,
            "command": self.command,
            "rules": self.rules.to_dict(),
        }
        manifest.seal(out, about | own, files)

    def _write_report(self, out: Path, drawn: Pictures | None = None) -> None:
        import jinja2

        pictures = []
        for name, (title, png) in (drawn or self._pictures()).items():
            with replacing(out / f"{name}.png") as file:
                file.write(png)
            pictures.append((title, base64.b64encode(png).decode()))
        finding, *rest = self._page(full=True)
        template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
        page = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
            kind=self._layout().kind,
            finding=as_html([finding]),
            pictures=pictures,
            details=as_html(rest),
            sheet=as_html(self._sheet()),
            rules=in_words(self.rules),
            command=prose.printable(self.command),
            version=__version__,
        )
        write_text(out / REPORT, page)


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
            line += [f"--{flag.replace('_', '-')}", *map(str, values)]
    quoted = mslex.join(line) if sys.platform == "win32" else shlex.join(line)
    return f"python -m sim {quoted}"


def _csv(frame: pd.DataFrame) -> str:
    def as_text(cell: Any) -> Any:
        """The cell, after an apostrophe if a spreadsheet would read a formula or a number."""
        risky = isinstance(cell, str) and (
            cell.lstrip(" ").startswith(_FORMULA_STARTS) or parse.number(cell) is not None
        )
        return f"'{cell}" if risky else cell

    safe = frame.apply(lambda c: c if pd.api.types.is_numeric_dtype(c) else c.map(as_text))
    text = safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n")
    # Spreadsheets take a file for UTF-8 only if it starts with a byte-order mark.
    return text if text.isascii() else f"\ufeff{text}"


def _drawn(plot: Plot) -> tuple[str, bytes]:
    from matplotlib.figure import Figure

    from sim.plots.style import SIZE

    figure, png = Figure(SIZE, layout="constrained"), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        ax = plot(figure.subplots())
        figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    return ax.get_title("left"), png.getvalue()
