"""A table as it is to be read, in no format yet, and the numbers in it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from glebridge._tables import column_widths


@dataclass(frozen=True)
class TableCell:
    """`style` applies to `text`, and not to what follows a result."""

    text: str
    style: Literal["plain", "best", "gap"] = "plain"
    spread: str = ""
    rank: str = ""
    mark: str = ""

    @property
    def suffix(self) -> str:
        return " ".join(filter(None, [self.spread and f"± {self.spread}", self.rank, self.mark]))

    def __str__(self) -> str:
        return f"{self.text} {self.suffix}".strip()


Row = Sequence[TableCell]


@dataclass(frozen=True)
class TextTable:
    """The first column names the rows. A table without rows is a title with its notes.

    `columns_are` says what the other columns stand for, if the table may be turned on its side.
    """

    title: str
    header: Row = ()
    body: Sequence[Row] = ()
    footer: Sequence[Row] = ()
    notes: Sequence[str] = ()
    last_is_prose: bool = False
    columns_are: str = ""

    @property
    def rows(self) -> list[Row]:
        return [self.header, *self.body, *self.footer]

    @property
    def widths(self) -> list[int]:
        return column_widths(self.rows)

    def with_texts(self, change: Callable[[str], str]) -> "TextTable":
        """With its title, notes and cells changed."""
        header, *rows = [[replace(c, text=change(c.text)) for c in row] for row in self.rows]
        body, footer = rows[: len(self.body)], rows[len(self.body) :]
        title, notes = change(self.title), list(map(change, self.notes))
        return replace(self, title=title, header=header, body=body, footer=footer, notes=notes)

    def turned(self) -> "TextTable":
        """With its columns as rows."""
        header, *body = zip(*self.rows, strict=True)
        names = [TableCell(self.columns_are), *header[1:]]
        return replace(self, header=names, body=body, footer=(), columns_are=header[0].text)

    def panels(self, limit: float, widths: Sequence[float] = ()) -> list["TextTable"]:
        """Cut into the fewest even runs of columns that fit, each with the first column."""
        if self.last_is_prose:
            return [self]
        widths = widths or self.widths
        others = range(1, len(widths))
        for count in others:
            size = -(-len(others) // count)
            runs = [[0, *others[start : start + size]] for start in range(0, len(others), size)]
            if all(sum(widths[column] for column in run) <= limit for run in runs):
                break
        return [self._columns(run) for run in runs]

    def _columns(self, columns: Sequence[int]) -> "TextTable":
        header, *rows = [[row[column] for column in columns] for row in self.rows]
        end = len(self.body)
        return replace(self, header=header, body=rows[:end], footer=rows[end:])


def shared_notes(tables: Sequence[TextTable]) -> list[str]:
    """The notes that recur word for word under each of several tables."""
    counts = Counter(note for table in tables for note in dict.fromkeys(table.notes))
    return [note for note, count in counts.items() if count == len(tables) > 1]


def row_of(*texts: str) -> Row:
    return [TableCell(text) for text in texts]


def p_text(p_value: float, alpha: float) -> str:
    """A p-value, with as many digits as it takes to stay on its side of `alpha`.

    >>> p_text(0.03125, 0.05), p_text(0.050004, 0.05), p_text(1e-9, 0.05)
    ('0.0312', '0.050004', '1e-09')
    """
    texts = (f"{p_value:.{digits}g}" for digits in range(3, 18))
    return next(text for text in texts if (float(text) <= alpha) == (p_value <= alpha))
