"""Tables as LaTeX that needs only booktabs and graphicx, laid out to stay whole and legible.

Widths are in digits, and are those of the standard article class.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

from glebridge.analysis.latex_text import Formulas, escaped, prose, width_of, wrapped
from glebridge.analysis.text_table import Row, TableCell, TextTable, row_of, shared_notes
from glebridge.errors import OptionError

_ONE_COLUMN = 56  # a wider table spans both columns of a page that has two
_ARTICLE = 81
_LEGIBLE = 100  # what is scaled to no less than four fifths in an article
_WIDEST = 140  # a wider table is cut
_GAP = 1.4
_NAME_WIDTHS = (30, 20, 13)
_TEXT_WIDTH, _PROSE_WIDTH, _NARROW_WIDTH = 24, 45, 9
_HEADING_LINES = 3
_LINES_PER_PAGE = 52
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs}
\usepackage{graphicx}
\setlength{\belowcaptionskip}{6pt}
\begin{document}
"""


def as_document(tables: Sequence[TextTable]) -> str:
    floats = [each for table in tables for each in _floats([table], prose(table.title), None)]
    # LaTeX holds only so many floats that it has not yet placed.
    runs = ["\n".join(floats[start : start + 12]) for start in range(0, len(floats), 12)]
    return _PREAMBLE + "\n" + "\n\\clearpage\n".join(runs) + "\n\\end{document}\n"


def as_latex(
    parts: Sequence[TextTable],
    caption: str | None,
    label: str | None,
    *,
    escape: bool = True,
    notes: bool = True,
) -> str:
    """One table, in which several parts with the same columns stand under their titles."""
    if not isinstance(caption, str | None):
        raise OptionError(f"caption must be some text; got {caption!r}")
    if label is not None and not (
        isinstance(label, str) and re.fullmatch(r"(?a)[-\w:./+ ]+", label)
    ):
        raise OptionError(
            f"label may hold letters, digits and : - _ . / +, as in 'tab:results'; got {label!r}"
        )
    names = [part.title for part in parts]
    names += [cell.text for part in parts for row in part.rows for cell in row]
    formulas = Formulas(() if escape else names)
    parts = [part.with_texts(formulas.hidden) for part in parts]
    if caption is None or escape:
        caption = prose("; ".join(part.title for part in parts) if caption is None else caption)
    shown = [part if notes or not part.body else replace(part, notes=()) for part in parts]
    return formulas.restored("\n".join(_floats(shown, caption, label)))


@dataclass(frozen=True)
class _Layout:
    """A way to set the parts. A `narrow` one gives a result two lines."""

    parts: Sequence[TextTable]
    narrow: bool
    name_width: float

    def is_long(self, name: str) -> bool:
        """Whether a row's name stands above its row, across all columns."""
        return len(wrapped(name, self.name_width)) > 2

    def lines(self, cell: TableCell, column: int) -> list[TableCell]:
        if cell.suffix:
            return _in_two_lines(cell) if self.narrow else [cell]
        table = self.parts[0]
        if table.last_is_prose and column == len(table.header) - 1:
            width: float = _PROSE_WIDTH
        elif column == 0:
            return (
                []
                if self.is_long(cell.text)
                else list(row_of(*wrapped(cell.text, self.name_width)))
            )
        elif re.fullmatch(r"[-\d.,/]+", cell.text):
            width = math.inf
        else:
            width = _NARROW_WIDTH if self.narrow and table.columns_are else _TEXT_WIDTH
        return [replace(cell, text=line) for line in wrapped(cell.text, width)]

    @cached_property
    def _body_widths(self) -> list[float]:
        rows = [row for part in self.parts for row in part.rows[1:]]
        return [
            max((width_of(str(x)) for cell in cells for x in self.lines(cell, column)), default=0)
            for column, cells in enumerate(zip(*rows, strict=True))
        ]

    def heading(self, name: str, room: float) -> list[str]:
        return wrapped(name, max(room, _NARROW_WIDTH + 1 if self.narrow else _TEXT_WIDTH))

    @cached_property
    def _headings(self) -> list[tuple[str, float]]:
        names = (cell.text for cell in self.parts[0].header)
        return list(zip(names, self._body_widths, strict=True))

    @cached_property
    def keys(self) -> dict[str, str]:
        """What stands for each name that is too long to head a column."""
        long = [n for n, room in self._headings if len(self.heading(n, room)) > _HEADING_LINES]
        return {name: f"#{number}" for number, name in enumerate(long, start=1)}

    @cached_property
    def header(self) -> dict[str, list[str]]:
        return {n: self.heading(self.keys.get(n, n), room) for n, room in self._headings}

    @cached_property
    def widths(self) -> list[float]:
        return [max(room, *map(width_of, self.header[n])) + _GAP for n, room in self._headings]


def _in_two_lines(cell: TableCell) -> list[TableCell]:
    """The mean and rank above the spread and mark, or without a spread the mean above the rest."""
    if cell.spread:
        return [replace(cell, spread="", mark=""), TableCell(f"±{cell.spread}", mark=cell.mark)]
    return [TableCell(cell.text, cell.style), TableCell(cell.suffix)] if cell.rank else [cell]


def _best_layout(parts: Sequence[TextTable]) -> _Layout:
    """The plainest that is legible, with names in full if one allows it; or else the narrowest."""
    ways = [parts]
    if parts[0].columns_are and len({len(part.rows) for part in parts}) == 1:
        ways.append([part.turned() for part in parts])
    layouts = [
        _Layout(way, narrow, width)
        for way in ways
        for narrow in (False, True)
        for width in _NAME_WIDTHS
    ]
    for layout in layouts:
        if sum(layout.widths) <= _LEGIBLE and not layout.keys:
            return layout
    # Turning a table is worth it only for a clear gain.
    return min(
        layouts,
        key=lambda each: max(sum(each.widths), _LEGIBLE) * (1 if each.parts is parts else 1.1),
    )


def _floats(parts: Sequence[TextTable], caption: str, label: str | None) -> list[str]:
    """One table environment, or as many as it takes for none to run off its page."""
    notes = shared = shared_notes(parts)
    for part in parts:
        about = f"{part.title}: " * (len(parts) > 1)
        notes = [*notes, *(about + note for note in part.notes if note not in shared)]
    if not parts[0].body:
        return [f"\\paragraph{{{caption}}}\n{_paragraph(notes)}\n"]
    layout = _best_layout(parts)
    legend = [[f"{key}: {name}"] for name, key in layout.keys.items()] + [notes] * bool(notes)
    text = "\n".join(map(_paragraph, legend))
    span = sum(layout.widths) > _ONE_COLUMN
    is_roomy = sum(layout.widths) + len(layout.widths) <= (_ARTICLE if span else _ONE_COLUMN)
    per_line = 80 if span else 52
    room = _LINES_PER_PAGE - len(caption) // per_line
    note_lines = sum(math.ceil(width_of(" ".join(each)) / per_line) for each in legend)
    notes_fit = note_lines <= room / 2

    pages: list[list[str]] = []
    used = math.inf
    for tabular, height in _tabulars(layout, room - note_lines * notes_fit):
        if (used := used + height) > room - note_lines * notes_fit:
            pages.append([])
            used = height
        pages[-1].append(tabular)

    floats, name = [], "table*" if span else "table"
    for number, page in enumerate(pages):
        lines = [rf"\begin{{{name}}}[!htbp]", r"\centering\footnotesize"]
        if number:
            lines.append(rf"\addtocounter{{table}}{{-1}}\caption[]{{{caption} (continued)}}")
        else:
            lines.append(rf"\caption{{{caption}}}" + (rf"\label{{{label}}}" if label else ""))
        lines += [rf"\smallskip\setlength{{\tabcolsep}}{{{5 if is_roomy else 3}pt}}"]
        lines.append("\n\\par\\medskip\n".join(page))
        if text and notes_fit:
            lines += [r"\par\smallskip", rf"\parbox{{\linewidth}}{{{text}}}"]
        floats.append("\n".join([*lines, rf"\end{{{name}}}", ""]))
    return floats if notes_fit else [*floats, f"{{\\footnotesize {text}}}\n"]


def _paragraph(sentences: Sequence[str]) -> str:
    return "{\\raggedright " + "\n".join(map(prose, sentences)) + "\\par}"


def _tabulars(layout: _Layout, room: float) -> Iterator[tuple[str, float]]:
    """Each with its height in lines. A part is divided only if it is longer than a page."""
    cut = (part.panels(_WIDEST, layout.widths) for part in layout.parts)
    for panel in zip(*cut, strict=True):
        names = [layout.header[cell.text] for cell in panel[0].header]
        depth = max(map(len, names))
        header = _rows([list(map(TableCell, [""] * (depth - len(n)) + n)) for n in names])
        lines: list[str] = []
        for part in panel:
            title = _across(layout, part.title, len(names), r"\itshape ") if panel[1:] else []
            body, footer = (
                [_row(layout, row) for row in rows] for rows in (part.body, part.footer)
            )
            if any(len(row) > 1 for row in body):
                body = [[r"\addlinespace[2pt]", *row] for row in body]
            if footer:
                rule = rf"\cmidrule{{1-{len(names)}}}" if title else r"\midrule"
                body[-1] += [rule, *(line for row in footer for line in row)]
            whole = [line for row in body for line in row]
            fits = _height([*header, *title, *whole]) <= room
            for place, block in enumerate([whole] if fits else body):
                opening = [] if place else [r"\midrule", *title]
                if lines and _height([*header, *lines, *opening, *block]) > room:
                    yield _tabular(len(names), [*header, *lines])
                    lines, opening = [], [r"\midrule", *title]
                lines += [*opening, *block]
        yield _tabular(len(names), [*header, *lines])


def _height(lines: Sequence[str]) -> float:
    rules = {r"\addlinespace[2pt]": 0.22, r"\midrule": 0.55}
    return 2 + sum(rules.get(line, 1) for line in lines)


def _tabular(columns: int, lines: Sequence[str]) -> tuple[str, float]:
    fitted = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    opening = [fitted, rf"\begin{{tabular}}{{{'l' * columns}}}", r"\toprule"]
    return "\n".join([*opening, *lines, r"\bottomrule", r"\end{tabular}}"]), _height(lines)


def _row(layout: _Layout, row: Row) -> list[str]:
    name = _across(layout, row[0].text, len(row)) if layout.is_long(row[0].text) else []
    return name + _rows([layout.lines(cell, column) for column, cell in enumerate(row)])


def _across(layout: _Layout, text: str, columns: int, font: str = "") -> list[str]:
    width = min(max(sum(layout.widths) - _GAP, _PROSE_WIDTH), _LEGIBLE)
    start = rf"\multicolumn{{{columns}}}{{l}}"
    return [rf"{start}{{{font}{escaped(line)}}} \\" for line in wrapped(text, width)]


def _rows(cells: Sequence[Sequence[TableCell]]) -> list[str]:
    """A row of the tabular for each line of the cells."""
    lines = zip_longest(*cells, fillvalue=TableCell(""))
    return [" & ".join(map(_cell, line)) + r" \\" for line in lines]


def _cell(cell: TableCell) -> str:
    form = {"plain": "{}", "best": r"\textbf{{{}}}", "gap": r"\textit{{{}}}"}[cell.style]
    return f"{form.format(escaped(cell.text))} {escaped(cell.suffix)}".strip()
