"""Tables as plain text, Markdown, CSV, and HTML that loads nothing from elsewhere."""

import base64
import json
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from glebridge._figure_style import figure_bytes
from glebridge._tables import aligned, as_csv, one_line
from glebridge._wording import shared_docs
from glebridge.analysis.latex import as_latex
from glebridge.analysis.text_table import Row, TableCell, TextTable, shared_notes

if TYPE_CHECKING:
    from jinja2 import Environment
    from matplotlib.figure import Figure

    from glebridge.analysis.chart import Chart

_TERMINAL_WIDTH = 100
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@^]|:(?=//|\w+:)|(?<=www)\.")

latex_docs = shared_docs(
    float="""
    caption : str, default=None
        The caption. None is the table's title.
    label : str, default=None
        The name for LaTeX's `ref`, such as "tab:results".
    escape : bool, default=True
        Print all text as it is written. With False the caption is LaTeX, and what a name has
        between dollar signs is mathematics.
    notes : bool, default=True
        Print the notes that explain the table under it."""
)


class Printable(ABC):
    """What gives a result all its formats."""

    @abstractmethod
    def _text_tables(self) -> list[TextTable]: ...

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The numbers, unrounded."""

    def to_csv(self) -> str:
        """`to_frame()` as CSV, in which no name is taken for a formula.

        Returns
        -------
        str
        """
        return as_csv(self.to_frame())

    def to_json(self) -> str:
        """`to_frame()` as a JSON list with an object for each row. A missing number is null.

        Returns
        -------
        str
        """
        frame = self.to_frame()
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        return json.dumps(rows, indent=2, default=str)

    @latex_docs
    def to_latex(
        self,
        *,
        caption: str | None = None,
        label: str | None = None,
        escape: bool = True,
        notes: bool = True,
    ) -> str:
        """The table as LaTeX, for a document that loads booktabs and graphicx.

        Parameters
        ----------
        $float

        Returns
        -------
        str
        """
        return as_latex(self._text_tables(), caption, label, escape=escape, notes=notes)

    def to_markdown(self) -> str:
        """The table as GitHub-flavoured Markdown.

        Returns
        -------
        str
        """
        return as_markdown(self._text_tables())

    def to_html(self) -> str:
        """The table as a fragment of HTML, with its style.

        Returns
        -------
        str
        """
        return as_html(self._text_tables())

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return as_text(self._text_tables())


def as_text(tables: Sequence[TextTable]) -> str:
    """Notes that recur word for word under every table of numbers stand once, at the end."""
    shared = shared_notes([t for t in tables if t.body and t.notes and not t.last_is_prose])
    blocks = [
        _text_block(replace(table, notes=[note for note in table.notes if note not in shared]))
        for table in tables
    ]
    if shared:
        blocks.append(_text_block(TextTable("For all tables", notes=shared)))
    return "\n\n".join(blocks)


def _text_block(table: TextTable) -> str:
    lines = [one_line(table.title)]
    if table.body:
        lines.append("\n\n".join(map(_text_panel, table.panels(_TERMINAL_WIDTH + 2))))
    lines += [
        textwrap.fill(
            one_line(note), _TERMINAL_WIDTH, subsequent_indent="  ", break_on_hyphens=False
        )
        for note in table.notes
    ]
    return "\n".join(lines)


def _text_panel(table: TextTable) -> str:
    header, *lines = aligned(table.rows)
    rule, end = "-" * min(sum(table.widths) - 2, _TERMINAL_WIDTH), len(table.body)
    footer = [rule, *lines[end:]] if table.footer else []
    return "\n".join([header, rule, *lines[:end], *footer])


def _markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def as_markdown(tables: Sequence[TextTable]) -> str:
    blocks = []
    for table in tables:
        blocks.append(f"### {_markdown_text(table.title)}")
        if table.body:
            header, *rows = map(_markdown_row, table.rows)
            blocks.append("\n".join([header, "|" + " --- |" * len(table.header), *rows]))
        if table.notes:
            blocks.append("\n".join(map(_markdown_note, table.notes)))
    return "\n\n".join(blocks) + "\n"


def _markdown_note(text: str) -> str:
    """A line that starts no list, and does not underline the one above."""
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", _markdown_text(text).strip())


def _markdown_row(row: Row) -> str:
    return f"| {' | '.join(map(_markdown_cell, row))} |"


def _markdown_cell(cell: TableCell) -> str:
    stars = {"plain": "", "best": "**", "gap": "*"}[cell.style]
    return f"{stars}{_markdown_text(cell.text)}{stars} {_markdown_text(cell.suffix)}".strip()


class Picture(NamedTuple):
    caption: str
    source: str
    note: str = ""


class Section(NamedTuple):
    title: str
    tables: Sequence[TextTable]
    pictures: Sequence[Picture] = ()
    paragraph: str = ""
    bibtex: str = ""


def picture(caption: str, drawn: "Chart | Figure", note: str = "") -> Picture:
    """As SVG. Its text stays text, so the browser finds fonts for any script."""
    from glebridge.analysis.chart import Chart
    from glebridge.analysis.svg import as_svg

    svg = (
        as_svg(drawn).encode()
        if isinstance(drawn, Chart)
        else figure_bytes(drawn, "svg", salt="report")
    )
    data = base64.b64encode(svg).decode()
    return Picture(caption, f"data:image/svg+xml;base64,{data}", note)


def as_html(tables: Sequence[TextTable], width: int = 155, pictures: Sequence[Picture] = ()) -> str:
    """A fragment for a notebook, in its colours. Tables are cut to `width` characters."""
    template = _templates().get_template("fragment.html")
    return template.render(tables=tables, width=width, pictures=pictures)


def as_report(summary: str, sections: Sequence[Section]) -> str:
    return _templates().get_template("report.html").render(summary=summary, sections=sections)


@cache
def _templates() -> "Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("glebridge.analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["one_line"] = one_line
    return environment
