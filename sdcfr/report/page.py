"""The one HTML file around a report's parts."""

from html import escape
from pathlib import Path
from string import Template

from sdcfr.poker.charts.layout import GRID_FILES

_PAGE = Path(__file__).with_name("page.html")


def as_page(title: str, body: str) -> bytes:
    """`body` is HTML, and `title` is text."""
    page = Template(_PAGE.read_text(encoding="utf-8")).substitute(
        title=escape(title), body=body, style=_with_the_grid(".css"), script=_with_the_grid(".js")
    )
    return page.encode(errors="replace")


def _with_the_grid(kind: str) -> str:
    files = GRID_FILES[kind], _PAGE.with_suffix(kind)
    return "".join(file.read_text(encoding="utf-8") for file in files)
