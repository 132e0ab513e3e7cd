"""The one HTML file around a report's parts."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

_PAGE = Path(__file__).with_name("page.html")


def as_page(title: str, body: str, files: Sequence[Path] = ()) -> bytes:
    """`body` is HTML, and `title` is text. The files are the styles and scripts that it needs."""
    used = _PAGE.with_suffix(".css"), *dict.fromkeys(files)
    style, script = (
        "".join(file.read_text(encoding="utf-8") for file in used if file.suffix == kind)
        for kind in (".css", ".js")
    )
    page = Template(_PAGE.read_text(encoding="utf-8"))
    text = page.substitute(title=escape(title), body=body, style=style, script=script)
    return text.encode(errors="replace")
