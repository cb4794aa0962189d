"""Rows of cells as aligned text, HTML and CSV, for the reports, the commands and the widgets."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

if TYPE_CHECKING:
    import pandas as pd

_Cells = Iterable[str | tuple[str, str]]
_TURNS_TEXT = ("LRO", "RLO", "LRE", "RLE", "LRI", "RLI", "FSI")  # Unicode's bidirectional classes


def one_line(text: str) -> str:
    r"""Text that cannot break a row, steer a terminal or reverse the digits after it.

    >>> one_line("a\nb\x1b[2J")
    'a b\\x1b[2J'
    """

    def shown(char: str) -> str:
        steers = unicodedata.bidirectional(char) in _TURNS_TEXT
        unprintable = unicodedata.category(char) in ("Cc", "Cs") or char in "\ufffe\uffff"
        return ascii(char)[1:-1] if steers or unprintable else char

    if text.isascii() and text.isprintable():
        return text
    return "".join(" " if char.isspace() else shown(char) for char in text)


def decimals_for(largest: float) -> int:
    """Four decimals below 1, fewer above, and more where three digits would not show.

    >>> [decimals_for(value) for value in (0.004, 0.04, 0.4, 4, 40, 4000)]
    [5, 4, 4, 3, 2, 0]
    """
    if not largest > 1e-12:
        return 4
    power = math.floor(math.log10(largest))
    return max(3 - power, 0) if largest > 1 else min(max(2 - power, 4), 8)


def column_widths(rows: Iterable[Iterable[object]]) -> list[int]:
    """The places that each column takes on a terminal, with two to part it from the next."""
    columns = zip(*rows, strict=True)
    return [max(cell_len(one_line(str(cell))) for cell in column) + 2 for column in columns]


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """A line for each row.

    >>> aligned([("中文", 1), ("a", 2)])
    ['中文  1', 'a     2']
    """
    widths = column_widths(rows)

    def padded(cell: object, width: int) -> str:
        text = one_line(str(cell))
        return text + " " * (width - cell_len(text))

    return ["".join(map(padded, row, widths)).rstrip() for row in rows]


def html_table(lines: Iterable[_Cells], classes: str = "") -> str:
    """A table that scrolls, headed by the first line. A cell is HTML, or HTML and a class."""

    def line(tag: str, cells: _Cells) -> str:
        pairs = (cell if isinstance(cell, tuple) else (cell, "") for cell in cells)
        return "".join(
            (f'<{tag} class="{kind}">' if kind else f"<{tag}>") + f"{html}</{tag}>"
            for html, kind in pairs
        )

    head, *rows = lines
    body = "".join(f"<tr>{line('td', cells)}</tr>" for cells in rows)
    return (
        f'<div class="gb-scroll"><table class="gb-table {classes}"><thead><tr>{line("th", head)}'
        f"</tr></thead><tbody>{body}</tbody></table></div>"
    )


def as_csv(frame: "pd.DataFrame") -> str:
    """Numbers keep all their digits. Text that would be a formula gets a leading apostrophe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].map(_inert)
    # With this line ending the csv module quotes a lone carriage return too.
    return safe.to_csv(index=False, lineterminator="\r\n")


def _inert(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
