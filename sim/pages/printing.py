"""A page of blocks as a PDF of exactly one sheet."""

import html
import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
from reportlab import platypus
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from sim.base.prose import printable
from sim.pages.page import Block, Finding, Listing, Table

SHEET = min(A4[0], LETTER[0]), min(A4[1], LETTER[1])
"""The largest page that fits on both A4 and Letter, so that neither has to scale it."""

_MARGIN, _GUTTER = 13 * mm, 6 * mm
_WIDTH = SHEET[0] - 2 * _MARGIN
_FONT, _BOLD = "DejaVuSans", "DejaVuSans-Bold"
_INK, _STRIPE = colors.HexColor("#0B4F7C"), colors.HexColor("#EDF2F6")
_SIZE = 8.5
_TEXT = ParagraphStyle("text", fontName=_FONT, fontSize=_SIZE, leading=_SIZE + 2.5)
_TITLE = ParagraphStyle("title", fontName=_BOLD, fontSize=18, leading=23, textColor=_INK)
_HEADING = ParagraphStyle(
    "heading", _TEXT, fontName=_BOLD, fontSize=10, leading=13, textColor=_INK, spaceBefore=7
)
_ITEM = ParagraphStyle("item", _TEXT, leftIndent=9, bulletFontName=_FONT, bulletFontSize=_SIZE)


def as_pdf(blocks: Sequence[Block]) -> bytes:
    """The blocks on one sheet, in smaller type if they need it. Listings stand two abreast."""
    _load_fonts()
    parts: list[platypus.Flowable] = []
    listings: list[Listing] = []
    for block in blocks:
        if isinstance(block, Listing):
            listings.append(block)
        else:
            parts += [*_abreast(listings), *_drawn(block)]
            listings = []
    parts += _abreast(listings)
    height, file = SHEET[1] - 2 * _MARGIN, io.BytesIO()
    canvas = Canvas(file, SHEET, invariant=True)
    canvas.setTitle(next(block.text for block in blocks if isinstance(block, Finding)))
    frame = platypus.Frame(_MARGIN, _MARGIN, _WIDTH, height, 0, 0, 0, 0)
    frame.addFromList([platypus.KeepInFrame(_WIDTH, height, parts, mode="shrink")], canvas)
    canvas.save()
    return file.getvalue()


@cache
def _load_fonts() -> None:
    """Register matplotlib's fonts, as those built into a PDF reader know only Western letters."""
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    for name in _FONT, _BOLD:
        pdfmetrics.registerFont(TTFont(name, folder / f"{name}.ttf"))


def _text(words: str, style: ParagraphStyle, bullet: str | None = None) -> platypus.Paragraph:
    return platypus.Paragraph(html.escape(printable(words)), style, bullet)


def _drawn(block: Finding | Table | str) -> list[platypus.Flowable]:
    if isinstance(block, Finding):
        return [_text(block.text, _TITLE)]
    if isinstance(block, str):
        return [platypus.Spacer(0, 3), _text(block, _TEXT)]
    numbers = len(block.header) - 1
    width = min(100 / (numbers + 4.5), 9)
    grid = platypus.Table(
        [[_text(row[0], _TEXT), *row[1:]] for row in [block.header, *block.rows]],
        [f"{100 - numbers * width}%", *[f"{width}%"] * numbers],
        spaceBefore=2,
    )
    grid.setStyle(
        [
            ("FONT", (0, 0), (-1, -1), _FONT, _SIZE, _SIZE + 2.5),
            ("FONT", (1, 0), (-1, 0), _BOLD, _SIZE, _SIZE + 2.5),
            ("ALIGN", (1, 0), (-1, -1), "RIGHT"),
            ("VALIGN", (0, 0), (-1, -1), "MIDDLE"),
            ("TOPPADDING", (0, 0), (-1, -1), 1),
            ("BOTTOMPADDING", (0, 0), (-1, -1), 1.5),
            ("LINEBELOW", (0, 0), (-1, 0), 0.7, _INK),
            ("ROWBACKGROUNDS", (0, 1), (-1, -1), [colors.white, _STRIPE]),
        ]
    )
    return [_text(block.title, _HEADING), grid]


def _abreast(listings: list[Listing]) -> list[platypus.Flowable]:
    if not listings:
        return []
    cells = [
        [_text(each.title, _HEADING), *(_text(item, _ITEM, "\N{BULLET}") for item in each.items)]
        for each in listings
    ]
    row = platypus.Table([cells], [f"{100 / len(cells)}%"] * len(cells), spaceBefore=7)
    row.setStyle(
        [
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            ("FONT", (0, 0), (-1, -1), _FONT),
            ("LEFTPADDING", (0, 0), (-1, -1), 0),
            ("RIGHTPADDING", (0, 0), (-2, -1), _GUTTER),
        ]
    )
    return [row]
